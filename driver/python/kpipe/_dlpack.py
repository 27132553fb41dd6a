"""Takes other libraries' arrays on the GPU, in place."""

import math
from typing import Any

import numpy as np

from . import _native
from ._device import Buffer, Device
from ._errors import refusal

HOST_TYPES = (1, 3)  # Plain and pinned memory.
GPU_TYPES = (2, 13)  # Plain and managed memory.
LEGACY_DEFAULT_STREAM = 1
# NumPy's kind for each of DLPack's codes. It has no bfloat16 and no 8-bit floats, which go as unsigned integers.
KINDS = {0: "i", 1: "u", 2: "f", 4: "u", 5: "c", 6: "b"} | dict.fromkeys(range(7, 15), "u")


def is_on_host(tensor: Any) -> bool:
    return tensor.__dlpack_device__()[0] in HOST_TYPES


def borrow(tensor: Any, label: str) -> tuple[Buffer, object]:
    """A buffer in the tensor's own memory, and what keeps that alive."""
    device_type, index = tensor.__dlpack_device__()
    if device_type not in GPU_TYPES or index != 0:
        raise refusal(f"{label} is on another device than the first NVIDIA GPU", code="wrong-device")
    # The tensor's library has kpipe's stream wait for the work that makes it.
    capsule = tensor.__dlpack__(stream=LEGACY_DEFAULT_STREAM)
    address, (code, bits, lanes), shape, strides = _native.read_dlpack(capsule)
    if code not in KINDS or lanes != 1 or bits % 8:
        raise refusal(f"{label} has DLPack's type {code} of {lanes} x {bits} bits, which no kernel takes")
    dense = (math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    if strides and 0 not in shape and any(n > 1 and own != step for n, own, step in zip(shape, strides, dense)):
        raise refusal(f"{label} has gaps or another order than C's, and a kernel gets only its address")
    dtype, device = np.dtype(f"{KINDS[code]}{bits // 8}"), Device.of("cuda")
    memory = device._native.borrow_memory(address, math.prod(shape) * dtype.itemsize)
    return Buffer(device, memory, tuple(shape), dtype), capsule
