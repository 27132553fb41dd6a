"""The Python package beside its peers. `scripts/bench-python.sh` runs it.

Peers take turns in one process, so that a busy machine slows both alike, and each figure is a median.
"""

import argparse
import ctypes
import itertools
import os
import statistics
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import kpipe

# Each compile gets a new SALT, so that nothing comes from a cache.
KERNELS = {
    "saxpy": """__global__ void k(int n, float a, const float *x, float *y) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = a * x[i] + y[i] + SALT;
    }""",
    "reduce": """__global__ void k(const float *x, float *sums) {
      __shared__ float part[256];
      part[threadIdx.x] = x[blockIdx.x * 256 + threadIdx.x] + SALT;
      for (int half = 128; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
      }
      if (threadIdx.x == 0) sums[blockIdx.x] = part[0];
    }""",
    "gelu": """__global__ void k(float *x) {
      float v = x[threadIdx.x];
      x[threadIdx.x] = 0.5f * v * (SALT + tanhf(0.79788456f * (v + 0.044715f * v * v * v)));
    }""",
}
SALTS = itertools.count(1)


def salted(source: str) -> str:
    return source.replace("SALT", str(next(SALTS)))


def compare(label: str, ours: Callable[[], object], peer: str, theirs: Callable[[], object], rounds: int) -> None:
    times: tuple[list[float], list[float]] = [], []
    for _ in range(rounds + 3):
        for work, taken in zip((ours, theirs), times):
            start = time.perf_counter()
            work()
            taken.append(time.perf_counter() - start)
    own, other = (statistics.median(taken[3:]) * 1e6 for taken in times)
    print(f"{label:<24} kpipe {own:8.1f} us   {peer} {other:8.1f} us   ratio {own / other:.2f}")


def compile_to_ptx(rounds: int) -> None:
    libraries = Path(sysconfig.get_path("platlib"), "nvidia/cu13/lib")
    # NVRTC opens its builtins by name alone, which finds them once they are loaded.
    ctypes.CDLL(f"{libraries}/libnvrtc-builtins.so.13.0")
    nvrtc = ctypes.CDLL(f"{libraries}/libnvrtc.so.13")

    def with_nvrtc(source: str) -> None:
        program, size = ctypes.c_void_p(), ctypes.c_size_t()
        nvrtc.nvrtcCreateProgram(ctypes.byref(program), salted(source).encode(), b"k.cu", 0, None, None)
        if nvrtc.nvrtcCompileProgram(program, 1, (ctypes.c_char_p * 1)(b"-arch=compute_80")):
            raise RuntimeError("NVRTC refused a kernel")
        nvrtc.nvrtcGetPTXSize(program, ctypes.byref(size))
        nvrtc.nvrtcGetPTX(program, ctypes.create_string_buffer(size.value))
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))

    for name, source in KERNELS.items():
        compare(
            f"{name} to PTX",
            lambda: kpipe.compile(salted(source), language="cuda", arch="sm_80")["k"].ptx,
            "NVRTC",
            lambda: with_nvrtc(source),
            rounds // 200,
        )


def launch(rounds: int) -> None:
    import pyopencl as cl

    source = "kernel void none() {} kernel void one(global int *x) {}"
    (platform,) = (platform for platform in cl.get_platforms() if "Portable" in platform.name)
    context = cl.Context(platform.get_devices())
    queue, program = cl.CommandQueue(context), cl.Program(context, source).build()
    module, device = kpipe.compile(source, language="opencl"), kpipe.Device("sim")
    buffers = device.zeros(1, np.int32), cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
    for name, label, count in ("none", "empty launch", 0), ("one", "the same, with a buffer", 1):
        ours, theirs = module[name], cl.Kernel(program, name)
        compare(
            label,
            lambda: ours.launch(*buffers[:count], global_size=1, device=device),
            "PoCL",
            lambda: theirs(queue, (1,), None, *buffers[1 : 1 + count]).wait(),
            rounds,
        )


def resident_mib() -> tuple[float, float]:
    """Of this process, and of its children."""
    own = children = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        own += int(fields[21]) * (stat.parent.name == str(os.getpid()))
        children += int(fields[21]) * (fields[1] == str(os.getpid()))
    page = os.sysconf("SC_PAGE_SIZE") / 2**20
    return own * page, children * page


def memory(rounds: int) -> None:
    x = np.ones(1 << 14, np.float32)
    for done in range(1, rounds + 1):
        salt = next(SALTS)
        kernel = kpipe.compile(KERNELS["saxpy"].replace("SALT", str(salt)), language="cuda")["k"]
        with kpipe.Device("sim").zeros(x.size, np.float32) as y:
            kernel.launch(64, 2.0, x, y, grid=2, block=32)
            if y[63].read() != 2 + salt:
                raise RuntimeError(f"round {done} gave a wrong result")
        if done % (rounds // 10) == 0:
            print("after {:>6} rounds: Python {:6.1f} MiB, workers {:6.1f} MiB".format(done, *resident_mib()))


def main() -> None:
    parts = {"compile": compile_to_ptx, "launch": launch, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts), default=[*parts])
    parser.add_argument("--rounds", type=int, default=10_000, help="at least 200")
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options.rounds)


if __name__ == "__main__":
    main()
