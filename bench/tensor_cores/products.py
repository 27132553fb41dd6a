"""Triton kernels whose matrix layouts, swizzles and pipelines are all Triton's choice."""
# mypy: allow-untyped-decorators

import triton
import triton.language as tl


@triton.jit
def dot(a: tl.tensor, b: tl.tensor, c: tl.tensor, n: tl.constexpr, tile: tl.constexpr, b_by_rows: tl.constexpr) -> None:
    rows = tl.program_id(0) * tile + tl.arange(0, tile)
    columns = tl.program_id(1) * tile + tl.arange(0, tile)
    total = tl.zeros((tile, tile), c.dtype.element_ty)
    for first in range(0, n, tile):
        inner = first + tl.arange(0, tile)
        left = tl.load(a + rows[:, None] * n + inner[None, :])
        if b_by_rows:
            right = tl.load(b + inner[:, None] * n + columns[None, :])
        else:
            right = tl.load(b + inner[:, None] + columns[None, :] * n)
        total = tl.dot(left, right, total, out_dtype=c.dtype.element_ty)
    tl.store(c + rows[:, None] * n + columns[None, :], total)


@triton.jit
def dot_by_tensor_maps(a: tl.tensor, b: tl.tensor, c: tl.tensor, n: tl.constexpr, tile: tl.constexpr) -> None:
    left = tl.make_tensor_descriptor(a, [n, n], [n, 1], [tile, tile])
    right = tl.make_tensor_descriptor(b, [n, n], [n, 1], [tile, tile])
    result = tl.make_tensor_descriptor(c, [n, n], [n, 1], [tile, tile])
    row, column = tl.program_id(0) * tile, tl.program_id(1) * tile
    total = tl.zeros((tile, tile), tl.float32)
    for first in range(0, n, tile):
        total = tl.dot(left.load([row, first]), right.load([first, column]), total)
    result.store([row, column], total)


@triton.jit
def attention(q: tl.tensor, k: tl.tensor, v: tl.tensor, out: tl.tensor, n: tl.constexpr, tile: tl.constexpr) -> None:
    """Softmax(Q K^T / 8) V for n rows of `tile` numbers, a tile of keys at a time."""
    rows = tl.program_id(0) * tile + tl.arange(0, tile)
    features = tl.arange(0, tile)
    queries = tl.load(q + rows[:, None] * tile + features[None, :])
    top = tl.full((tile,), float("-inf"), tl.float32)
    weight = tl.zeros((tile,), tl.float32)
    total = tl.zeros((tile, tile), tl.float32)
    for first in range(0, n, tile):
        places = (first + tl.arange(0, tile))[:, None] * tile + features[None, :]
        scores = tl.dot(queries, tl.trans(tl.load(k + places))) / 8
        new_top = tl.maximum(top, tl.max(scores, 1))
        shares = tl.exp(scores - new_top[:, None])
        fade = tl.exp(top - new_top)
        weight = weight * fade + tl.sum(shares, 1)
        total = tl.dot(shares.to(tl.float16), tl.load(v + places), total * fade[:, None])
        top = new_top
    tl.store(out + rows[:, None] * tile + features[None, :], total / weight[:, None])
