"""Kernels and their launches."""

import numbers
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, SupportsIndex, TypeAlias

import numpy as np

from . import _dlpack, _host, _native
from ._arguments import Image, Local, OverMemory, Sampler
from ._device import Buffer, Device
from ._errors import Diagnostic, refusal

Sizes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
ImageAxes: TypeAlias = tuple[int, bool] | None


class Parameter(NamedTuple):
    name: str
    type: str


class LaunchResult(NamedTuple):
    device: str
    """`sim` or `cuda`."""
    stdout: str
    """What the kernel printed."""
    warnings: list[Diagnostic]


class Kernel:
    """ptxas runs when a kernel's cubin, its resources or a launch first need it."""

    def __init__(self, native: _native.Kernel) -> None:
        self._native = native
        described = native.parameters()
        self.name = native.name
        self.entry = native.entry
        self.arch = native.arch
        self.parameters = [Parameter(name, spelling) for name, spelling, _ in described]
        self._places = [(name or str(index + 1), axes) for index, (name, _, axes) in enumerate(described)]

    @property
    def ptx(self) -> str:
        """A whole PTX module, in which the kernel is `entry`."""
        return self._native.ptx

    @property
    def cubin(self) -> bytes:
        return self._native.cubin()

    @property
    def registers(self) -> int:
        return self._native.resources()[0]

    @property
    def spill_bytes(self) -> int:
        return self._native.resources()[1]

    @property
    def shared_bytes(self) -> int:
        """Of static shared memory."""
        return self._native.resources()[2]

    @property
    def stack_bytes(self) -> int:
        return self._native.resources()[3]

    def __repr__(self) -> str:
        return f"<kpipe.Kernel {self.name} for {self.arch}>"

    def launch(
        self,
        *args: object,
        grid: Sizes | None = None,
        block: Sizes | None = None,
        global_size: Sizes | None = None,
        local_size: Sizes | None = None,
        global_offset: Sizes | None = None,
        shared: int = 0,
        device: Device | str | None = None,
        check: str | None = None,
        stack: int | None = None,
        cluster: Sizes | None = None,
        cooperative: bool = False,
        step_limit: int | None = None,
        capture_output: bool = True,
    ) -> LaunchResult:
        """Runs the kernel to its end. NumPy arrays then hold its writes, unless it failed.

        Give `grid` and `block`, or `global_size`. The device is by default that of the arguments' buffers, else the
        simulator if there is a `check`, else the GPU if there is one. A GPU prints to the process's standard output,
        which `capture_output` redirects while a kernel that prints runs.
        """
        staging = _Staging()
        if len(args) == len(self._places):
            staged = [staging.collect(arg, *place) for arg, place in zip(args, self._places)]
        else:
            # The library refuses the count.
            staged = [None] * len(args)
        if device is None or device == "auto":
            device = staging.device or ("sim" if check else "auto")
        device = Device.of(device)
        spans = _host.upload(device, staging.arrays)
        shape = _sizes(grid), _sizes(block), _sizes(global_size), _sizes(local_size), _sizes(global_offset)
        blocks = _sizes(cluster)
        lowered = [_lower(arg) for arg in staged]
        try:
            result = self._native.launch(
                lowered,
                device._native,
                shape,
                shared,
                stack,
                blocks and blocks + [1] * (3 - len(blocks)),
                cooperative,
                check,
                step_limit,
                capture_output,
            )
            for span in spans:
                span.copy_back()
        finally:
            # An exception's traceback would keep the copies alive.
            for span in spans:
                span.memory.free()
        return LaunchResult(*result)


def _sizes(sizes: Any) -> list[int] | None:
    if sizes is None:
        return None
    all_sizes = [sizes] if type(sizes) is int else [operator.index(size) for size in np.ravel(sizes)]
    if all_sizes and min(all_sizes) < 0:
        raise refusal(f"a launch's size can't be negative, as {sizes} is", code="launch-shape")
    return all_sizes


@dataclass
class _Wrapped:
    wrapper: OverMemory
    data: _host.HostArray | Buffer
    image_axes: ImageAxes


class _Staging:
    """Finds the memory among a launch's arguments, which must all be known before any is copied."""

    def __init__(self) -> None:
        self.arrays: list[_host.HostArray] = []
        self.device: Device | None = None
        self.capsules: list[object] = []

    def collect(self, value: Any, path: str, image_axes: ImageAxes = None) -> object:
        if value is None or isinstance(value, int | float | bytes) and not isinstance(value, np.bytes_):
            return value
        if isinstance(value, np.ndarray | Buffer) or hasattr(value, "__dlpack__"):
            memory = self.memory(value, path)
            return _Wrapped(Image(value), memory, image_axes) if image_axes else memory
        if isinstance(value, tuple | list):
            return [self.collect(item, f"{path}[{index}]") for index, item in enumerate(value)]
        if isinstance(value, np.generic | complex):
            return _plain(value)
        if isinstance(value, OverMemory):
            return _Wrapped(value, self.memory(value.data, path), image_axes)
        if isinstance(value, Local):
            return _native.Special.local(value.nbytes)
        if isinstance(value, Sampler):
            return value._lower()
        raise refusal(f"argument `{path}` is a `{type(value).__name__}`, which no kernel takes")

    def memory(self, value: Any, path: str) -> _host.HostArray | Buffer:
        label = f"argument `{path}`"
        if not isinstance(value, np.ndarray | Buffer):
            if not hasattr(value, "__dlpack__"):
                raise refusal(f"{label} needs an array or a buffer, not a `{type(value).__name__}`")
            if _dlpack.is_on_host(value):
                value = np.from_dlpack(value)
            else:
                value, capsule = _dlpack.borrow(value, label)
                self.capsules.append(capsule)
        if isinstance(value, Buffer):
            self.device = self.device or value.device
            return value
        self.arrays.append(_host.HostArray(value, label))
        return self.arrays[-1]


def _plain(value: Any) -> object:
    """A NumPy scalar or a structured value, as numbers and lists."""
    if isinstance(value, np.ndarray):
        return [_plain(part) for part in value]
    if isinstance(value, np.void) and value.dtype.names is not None:
        return [_plain(value[name]) for name in value.dtype.names]
    if isinstance(value, np.bool_ | numbers.Integral):
        return value.item() if isinstance(value, np.generic) else value
    if isinstance(value, complex | np.complexfloating):
        return [float(value.real), float(value.imag)]
    if isinstance(value, np.void | np.bytes_):
        return value.tobytes()
    if isinstance(value, np.str_ | np.datetime64):
        raise refusal(f"no kernel takes a value of `{value.dtype}`")
    return float(value)


def _buffer(memory: _host.HostArray | Buffer) -> Buffer:
    return memory if isinstance(memory, Buffer) else memory.buffer


def _lower(staged: object) -> object:
    if isinstance(staged, _host.HostArray | Buffer):
        return _buffer(staged)._memory
    if isinstance(staged, list):
        return [_lower(item) for item in staged]
    if isinstance(staged, _Wrapped):
        return staged.wrapper._lower(_buffer(staged.data), staged.image_axes)
    return staged
