"""Devices, and arrays that stay on them."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _dtypes, _native
from ._dtypes import Array, Dtype
from ._errors import refusal

# A copy goes in pieces, so that it needs little memory beside the array, and Ctrl-C can stop it.
PIECE = 1 << 22


def write(memory: _native.Buffer, source: NDArray[np.uint8]) -> None:
    for start in range(0, source.size, PIECE):
        memory.write(start, source[start : start + PIECE].tobytes())


def read(memory: _native.Buffer, into: NDArray[np.uint8]) -> None:
    for start in range(0, into.size, PIECE):
        into[start : start + PIECE] = np.frombuffer(memory.read(start, min(PIECE, into.size - start)), np.uint8)


class Device:
    """`Device("cuda")` is the first GPU, `Device("sim")` the simulator, and `Device()` the GPU if there is one.

    A device runs one launch at a time. With `threads`, it is a new simulator, which runs beside the others.
    """

    def __init__(self, name: str = "auto", *, threads: int | None = None) -> None:
        if threads is not None and name != "sim":
            raise ValueError('`threads` is for the device "sim"')
        self._native = _native.Device(name) if threads is None else _native.Device.new_simulator(threads)

    @staticmethod
    def of(device: Device | str) -> Device:
        return device if isinstance(device, Device) else _named(device)

    @property
    def kind(self) -> str:
        """`sim` or `cuda`."""
        return self._native.kind

    @property
    def arch(self) -> str | None:
        """What to compile for. The simulator runs any architecture's code."""
        return self._native.arch

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self._native == other._native

    def __hash__(self) -> int:
        return hash(self.kind)

    def __repr__(self) -> str:
        return f"<kpipe.Device {self._native.description}>"

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Buffer:
        buffer = self._allocate(np.broadcast_shapes(shape), np.dtype(dtype))
        buffer._memory.clear()
        return buffer

    def upload(self, array: ArrayLike) -> Buffer:
        """A buffer that holds a copy of the array."""
        array = np.asarray(array)
        buffer = self._allocate(array.shape, array.dtype)
        buffer.write(array)
        return buffer

    def _allocate(self, shape: tuple[int, ...], dtype: Dtype) -> Buffer:
        size = math.prod(shape) * dtype.itemsize
        return Buffer(self, self._native.allocate(f"a buffer of {dtype}", size), shape, dtype)


_named = functools.cache(Device)


class Buffer:
    """An array that stays on its device between launches. `buffer[4:]` points into it.

    Its memory is freed with the last buffer that refers to it, by `free`, or at the end of a `with`.
    """

    def __init__(self, device: Device, memory: _native.Buffer, shape: tuple[int, ...], dtype: Dtype) -> None:
        self.device = device
        self.shape = shape
        self.dtype = dtype
        self._memory = memory.part(0, memory.size, _dtypes.native(dtype))

    @property
    def nbytes(self) -> int:
        return self._memory.size

    @property
    def address(self) -> int:
        """On the device, for a table of pointers that you fill yourself."""
        return self._memory.address

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a buffer of one value has no length")
        return self.shape[0]

    def __getitem__(self, index: int | slice) -> Buffer:
        """A row, or a run of rows, in the same memory."""
        row_bytes = math.prod(self.shape[1:]) * self.dtype.itemsize
        if isinstance(index, slice):
            rows = range(len(self))[index]
            if rows.step != 1:
                raise IndexError("a part of a buffer has no gaps, so its step is 1")
            start, shape = rows.start, (len(rows), *self.shape[1:])
        else:
            start, shape = range(len(self))[index], self.shape[1:]
        size = math.prod(shape) * self.dtype.itemsize
        part = self._memory.part(start * row_bytes, size, _dtypes.native(self.dtype))
        return Buffer(self.device, part, shape, self.dtype)

    def view(self, dtype: DTypeLike) -> Buffer:
        """The same memory, as a flat array of another type."""
        dtype = np.dtype(dtype)
        if self.nbytes % dtype.itemsize:
            raise refusal(f"{self.nbytes} bytes are no whole number of `{dtype}`", code="wrong-length")
        return Buffer(self.device, self._memory, (self.nbytes // dtype.itemsize,), dtype)

    def read(self) -> Array:
        """A copy on the host."""
        array = np.empty(self.shape, self.dtype)
        read(self._memory, _dtypes.as_bytes(array))
        return array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a buffer is on its device, so an array of it is a copy")
        return np.asarray(self.read(), dtype)

    def write(self, values: ArrayLike) -> None:
        """Overwrites all of it. An array must have its dtype and its number of elements."""
        array = values if isinstance(values, np.ndarray) else np.asarray(values, self.dtype)
        if array.dtype != self.dtype:
            raise refusal(f"the buffer holds `{self.dtype}`, not `{array.dtype}`")
        if array.nbytes != self.nbytes:
            raise refusal(f"an array of {array.shape} can't fill a buffer of {self.shape}", code="wrong-length")
        write(self._memory, _dtypes.as_bytes(np.ascontiguousarray(array)))

    def free(self) -> None:
        """Frees the whole allocation now. Any later use of a buffer that refers to it is an error."""
        self._memory.free()

    def __enter__(self) -> Buffer:
        return self

    def __exit__(self, *exception: Any) -> None:
        self.free()

    def __repr__(self) -> str:
        return f"<kpipe.Buffer {self.dtype}{list(self.shape)} on {self.device.kind}>"
