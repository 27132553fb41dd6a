"""NumPy's dtypes, as the library knows them."""

import functools
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import refusal

Array: TypeAlias = NDArray[Any]
Dtype: TypeAlias = "np.dtype[Any]"


def element(dtype: Dtype) -> str:
    """The name in kpipe of a dtype that is one number, such as `f32`."""
    bits = dtype.itemsize * 8
    if not dtype.isnative:
        raise refusal(f"an array of `{dtype}` is not in the device's byte order")
    if dtype.name == "bfloat16":
        return "bf16"
    if dtype.kind == "b" or dtype.name.startswith("float8"):
        return "u8"
    if dtype.kind in "iuf" and bits <= 64:
        return f"{dtype.kind}{bits}"
    raise refusal(f"no kernel takes an array of `{dtype}`")


def _numbers(dtype: Dtype, offset: int) -> Iterator[tuple[int, str]]:
    if dtype.fields is not None:
        for field, start, *_ in dtype.fields.values():
            yield from _numbers(field, offset + start)
    elif dtype.subdtype is not None:
        for start in range(0, dtype.itemsize, dtype.base.itemsize):
            yield from _numbers(dtype.base, offset + start)
    elif dtype.kind == "c":
        yield from _numbers(np.dtype((f"{dtype.byteorder}f{dtype.itemsize // 2}", 2)), offset)
    elif dtype.kind == "S" or dtype.type is np.void:
        yield from ((offset + start, "u8") for start in range(dtype.itemsize))
    else:
        yield offset, element(dtype)


@functools.lru_cache(maxsize=256)
def native(dtype: Dtype) -> _native.Dtype:
    return _native.Dtype(str(dtype), dtype.itemsize, [*_numbers(dtype, 0)])


def as_bytes(array: Array) -> NDArray[np.uint8]:
    """The memory of a contiguous array."""
    return np.asarray(array).reshape(-1).view(np.uint8)
