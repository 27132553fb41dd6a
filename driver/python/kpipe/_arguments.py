"""Arguments that no value of Python's or NumPy's stands for."""

import math
from dataclasses import dataclass
from typing import Any

from . import _dtypes, _native
from ._device import Buffer
from ._errors import refusal


@dataclass(frozen=True)
class Local:
    """An OpenCL `local` pointer, to this many bytes."""

    nbytes: int


@dataclass(frozen=True)
class Sampler:
    """An OpenCL sampler, with the keys and the words of a pipeline file."""

    normalized: bool = False
    addressing: str = "clamp"
    filter: str = "nearest"

    def __post_init__(self) -> None:
        self._lower()
        if self.addressing.endswith("repeat") and not self.normalized:
            raise ValueError(f"`addressing` is `{self.addressing}`, which needs `normalized=True`")

    def _lower(self) -> _native.Special:
        return _native.Special.sampler(self.normalized, self.addressing, self.filter)


@dataclass(frozen=True, eq=False)
class Image:
    """An OpenCL image. Its array has the slowest axis first, and the channels last unless there is only one.

    `order` and `type` take the words of a pipeline file. By default the array's shape and dtype decide them.
    """

    data: Any
    order: str | None = None
    type: str | None = None

    def _lower(self, data: Buffer, image_axes: tuple[int, bool] | None) -> _native.Special:
        """`image_axes` are those of the parameter, if it is an image, and whether it has layers."""
        axes, has_layers = image_axes or (min(len(data.shape), 2), False)
        extents, channels = data.shape[: axes + has_layers], math.prod(data.shape[axes + has_layers :])
        order = self.order or {1: "r", 2: "rg", 4: "rgba"}.get(channels)
        if order is None or len(extents) < axes + has_layers:
            raise refusal(f"an array of shape {data.shape} is no {axes}D image of 1, 2 or 4 channels")
        size, layers = extents[has_layers:][::-1], extents[0] if has_layers else None
        return _native.Special.image(data._memory, size, layers, order, self.type or _dtypes.element(data.dtype))
