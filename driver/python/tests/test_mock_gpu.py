"""The GPU's path, against the mock driver. No GPU takes part.

A process loads its driver once, so each scenario runs in one of its own.
"""

import ctypes
import os
import signal
import struct
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

import kpipe

SOURCE = """
extern "C" __global__ void twice(float *x) { x[threadIdx.x] *= 2; printf("%d\\n", threadIdx.x); }
extern "C" __global__ void endless() {}
"""


def built(name: str) -> kpipe.Kernel:
    """The mock runs the PTX that lies beside a cubin."""
    kernel = kpipe.compile(SOURCE, language="cuda")[name]
    Path(f"{name}.cubin").write_bytes(kernel.cubin)
    Path(f"{name}.ptx").write_text(kernel.ptx)
    return kernel


class Foreign:
    """Another library's array of four numbers on the GPU, of which it offers the last three."""

    def __init__(self, code: int = 2, stride: int = 1) -> None:
        self.driver, self.address, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_uint64(), ctypes.c_void_p()
        assert self.driver.cuInit(0) == self.driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
        assert self.driver.cuCtxSetCurrent(context) == 0
        assert self.driver.cuMemAlloc_v2(ctypes.byref(self.address), ctypes.c_size_t(16)) == 0
        assert self.driver.cuMemcpyHtoD_v2(self.address, struct.pack("4f", 1, 2, 3, 4), ctypes.c_size_t(16)) == 0
        self.sizes = (ctypes.c_int64 * 2)(3, stride)
        sizes = ctypes.addressof(self.sizes)
        fields = self.address.value, 2, 0, 1, code, 32, 1, sizes, sizes + 8, 4, 0, 0
        self.managed_tensor = ctypes.create_string_buffer(struct.pack("QiiiBBHPPQPP", *fields))

    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, 0

    def __dlpack__(self, stream: int) -> object:
        assert stream == 1
        new = ctypes.pythonapi.PyCapsule_New
        new.restype = ctypes.py_object
        return new(self.managed_tensor, b"dltensor", None)

    def values(self) -> tuple[float, ...]:
        into = ctypes.create_string_buffer(16)
        assert self.driver.cuMemcpyDtoH_v2(into, self.address, ctypes.c_size_t(16)) == 0
        return struct.unpack("4f", into.raw)


def anothers_array_is_used_in_place() -> None:
    twice, tensor = built("twice"), Foreign()
    assert twice.launch(tensor, grid=1, block=3).device == "cuda"
    assert tensor.values() == (1, 4, 6, 8)
    for wrong, device, words in (
        (Foreign(code=0), None, "int32"),
        (Foreign(stride=2), None, "gaps"),
        (tensor, "sim", "another device"),
    ):
        with pytest.raises(kpipe.LaunchError, match=words):
            twice.launch(wrong, grid=1, block=3, device=device)


def any_thread_launches_and_all_is_freed() -> None:
    twice, x = built("twice"), np.ones(2, np.float32)
    assert twice.launch(x, grid=1, block=2)[:2] == ("cuda", "0\n1\n")
    thread = threading.Thread(target=twice.launch, args=[x], kwargs={"grid": 1, "block": 2})
    thread.start()
    thread.join()
    assert x.tolist() == [4, 4]
    del twice
    calls = Path("calls").read_text().split()
    assert [calls.count(call) for call in ("cuMemAlloc", "cuMemFree", "cuModuleUnload")] == [2, 2, 1]


def ctrl_c_ends_the_wait_for_a_kernel() -> None:
    endless = built("endless")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        endless.launch(grid=1, block=1)


@pytest.mark.parametrize(
    "scenario",
    [anothers_array_is_used_in_place, any_thread_launches_and_all_is_freed, ctrl_c_ends_the_wait_for_a_kernel],
)
def test_on_the_mock(scenario: Callable[[], None], tmp_path: Path) -> None:
    if "KPIPE_MOCK_CUDA" not in os.environ:
        pytest.skip("KPIPE_MOCK_CUDA does not name the mock driver")
    (tmp_path / "libcuda.so.1").symlink_to(os.environ["KPIPE_MOCK_CUDA"])
    settings = {"BUILT_FOLDER": str(tmp_path), "LOG": "calls", "HANG": "endless"}
    environment = {f"KPIPE_MOCK_CUDA_{key}": value for key, value in settings.items()}
    environment |= {**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}
    command = [sys.executable, __file__, scenario.__name__]
    assert subprocess.check_output(command, cwd=tmp_path, env=environment, timeout=120) == b""


if __name__ == "__main__":
    globals()[sys.argv[1]]()
