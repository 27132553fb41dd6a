"""Keeps NVRTC loaded: LIBRARY ARCH INCLUDE... Each line of input, `ptx|cubin 0|1 FILE`, is answered `ok`."""

import ctypes
import sys
from pathlib import Path


def build(nvrtc: ctypes.CDLL, file: Path, flags: list[str], output: str) -> None:
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), file.read_bytes(), file.name.encode(), 0, None, None)
    options = (ctypes.c_char_p * len(flags))(*(flag.encode() for flag in flags))
    failed = nvrtc.nvrtcCompileProgram(program, len(flags), options)
    wanted = "ProgramLog" if failed else output.upper()
    getattr(nvrtc, f"nvrtcGet{wanted}Size")(program, ctypes.byref(size))
    result = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, f"nvrtcGet{wanted}")(program, result)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    if failed or not size.value:
        sys.exit(result.value.decode())


def main() -> None:
    library, arch, *folders = sys.argv[1:]
    nvrtc = ctypes.CDLL(library)
    for line in sys.stdin:
        output, precompiled, file = line.rstrip("\n").split(" ", 2)
        target = arch if output == "cubin" else arch.replace("sm_", "compute_")
        flags = [f"-arch={target}", *(f"-I{folder}" for folder in folders)]
        if precompiled == "1" and b"#include" in Path(file).read_bytes():
            flags += ["-pch", "-pch-messages=false"]
        build(nvrtc, Path(file), flags, output)
        print("ok", flush=True)


main()
