"""Arguments that no value of Python's or NumPy's stands for."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from . import _dtypes, _native
from ._device import Buffer
from ._dtypes import Dtype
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
class OverMemory(ABC):
    """A way to pass an array, a buffer or another library's tensor, other than by its address."""

    data: Any

    @abstractmethod
    def _lower(self, data: Buffer, image_axes: tuple[int, bool] | None) -> _native.Special:
        """`image_axes` are those of the parameter, if it is an image, and whether it has layers."""


@dataclass(frozen=True, eq=False)
class Image(OverMemory):
    """An OpenCL image. Its array has the slowest axis first, and the channels last unless there is only one.

    `order` and `type` take the words of a pipeline file. By default the array's shape and dtype decide them.
    """

    order: str | None = None
    type: str | None = None

    def _lower(self, data: Buffer, image_axes: tuple[int, bool] | None) -> _native.Special:
        axes, has_layers = image_axes or (min(len(data.shape), 2), False)
        extents, channels = data.shape[: axes + has_layers], math.prod(data.shape[axes + has_layers :])
        order = self.order or {1: "r", 2: "rg", 4: "rgba"}.get(channels)
        if order is None or len(extents) < axes + has_layers:
            raise refusal(f"an array of shape {data.shape} is no {axes}D image of 1, 2 or 4 channels")
        size, layers = extents[has_layers:][::-1], extents[0] if has_layers else None
        return _native.Special.image(data._memory, size, layers, order, self.type or _dtypes.element(data.dtype))


@dataclass(frozen=True, eq=False)
class TensorMap(OverMemory):
    """A tiled `CUtensorMap` of the array. `tile` is in the order of its shape, and `swizzle` in bytes."""

    tile: Sequence[int]
    swizzle: int = 0
    fill_with_nan: bool = False

    def _lower(self, data: Buffer, image_axes: tuple[int, bool] | None) -> _native.Special:
        shape, element = data.shape[::-1], _dtypes.element(data.dtype)
        tensor_map = {
            "element": {"i8": "u8", "i16": "u16"}.get(element, element),
            "shape": shape,
            "strides": [math.prod(shape[:axis]) * data.dtype.itemsize for axis in range(1, len(shape))],
            "tile": [int(extent) for extent in reversed(self.tile)],
            "steps": [1] * len(shape),
            "swizzle_bytes": self.swizzle,
            "fills_with_nan": self.fill_with_nan,
        }
        return _native.Special.view(data._memory, json.dumps({"tensor_map": tensor_map}))


def _texels(shape: tuple[int, ...], dtype: Dtype, channels: int, layout: str) -> dict[str, object]:
    if channels > 1 and shape[-1:] != (channels,):
        raise refusal(f"an array of shape {shape} does not end in {channels} channels")
    size = (shape[:-1] if channels > 1 else shape)[::-1]
    return {"channel": _dtypes.element(dtype), "channels": channels, "size": size, "layout": layout}


@dataclass(frozen=True, eq=False)
class Surface(OverMemory):
    """A CUDA surface object. Several `channels` are the array's last axis. `layout` is `array` or `layered`."""

    channels: int = 1
    layout: str = "array"

    def _lower(self, data: Buffer, image_axes: tuple[int, bool] | None) -> _native.Special:
        texels = _texels(data.shape, data.dtype, self.channels, self.layout)
        return _native.Special.view(data._memory, json.dumps({"surface": texels}))


@dataclass(frozen=True, eq=False)
class Texture(OverMemory):
    """A CUDA texture object. As `Surface`, and `layout` may also be `linear`, for `tex1Dfetch`.

    `addressing` is `clamp`, `wrap`, `mirror` or `border`, and `filter` is `point` or `linear`. `normalized` is about
    the coordinates, and `read_normalized` reads small integers as floats.
    """

    channels: int = 1
    layout: str = "array"
    addressing: str = "clamp"
    filter: str = "point"
    normalized: bool = False
    read_normalized: bool = False

    def _lower(self, data: Buffer, image_axes: tuple[int, bool] | None) -> _native.Special:
        if self.filter not in ("point", "linear"):
            raise ValueError(f"`filter` is `{self.filter}`, not one of point, linear")
        sampling = {
            "addressing": [self.addressing] * 3,
            "interpolates": self.filter == "linear",
            "normalized_coordinates": self.normalized,
            "normalized_values": self.read_normalized,
        }
        texels = _texels(data.shape, data.dtype, self.channels, self.layout)
        return _native.Special.view(data._memory, json.dumps({"texture": [texels, sampling]}))
