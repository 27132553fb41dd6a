"""Triton's kernels, compiled ahead of time for sm_90."""

import os
from math import erf

import numpy as np
import triton
import triton.language as tl
from launch import Launch
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def axpy(x, y, scale, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < n
    tl.store(y + at, scale * tl.load(x + at, mask=inside) + 0.1 * tl.load(y + at, mask=inside), mask=inside)


@triton.jit
def softmax(x, y, n, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at = tl.program_id(0) * n + columns
    row = tl.load(x + at, mask=columns < n, other=-float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(y + at, powers / tl.sum(powers), mask=columns < n)


@triton.jit
def normalize_half(x, y, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    row = tl.load(x + at).to(tl.float32)
    centred = row - tl.sum(row) / BLOCK
    scaled = centred * tl.rsqrt(tl.sum(centred * centred) / BLOCK + 1e-5)
    tl.store(y + at, scaled.to(tl.float16) * tl.full((BLOCK,), 0.3, tl.float16))


@triton.jit
def transpose(x, y, SIDE: tl.constexpr):
    at = tl.arange(0, SIDE)[:, None] * SIDE + tl.arange(0, SIDE)[None, :]
    tl.store(y + at, tl.trans(tl.load(x + at)))


@triton.jit
def scan_and_sort(x, sums, ordered, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    values = tl.load(x + at)
    tl.store(sums + at, tl.cumsum(values))
    tl.store(ordered + at, tl.sort(values))


@triton.jit
def histogram(x, counts, BLOCK: tl.constexpr):
    values = tl.load(x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK))
    tl.atomic_add(counts + values % 16, 1)


@triton.jit
def gelu(x, y, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    value = tl.load(x + at)
    tl.store(y + at, 0.5 * value * (1 + tl.erf(value * 0.7071067811865476)) + tl.log(tl.abs(value) + 1))


@triton.jit
def product(a, b, c, SIDE: tl.constexpr):
    at = tl.arange(0, SIDE)[:, None] * SIDE + tl.arange(0, SIDE)[None, :]
    tl.store(c + at, tl.dot(tl.load(a + at), tl.load(b + at), input_precision="ieee"))


TYPES = {"float16": "*fp16", "float32": "*fp32", "float64": "*fp64", "int32": "*i32"}


def launch(function, grid, buffers, scalars, constant, expect, **tolerance):
    types = [TYPES[array.dtype.name] for array in buffers.values()]
    types += ["i32" if isinstance(scalar, int) else "fp32" for scalar in scalars]
    signature = dict(zip(function.arg_names, [*types, "constexpr"]))
    source = ASTSource(function, signature, {function.arg_names[-1]: constant})
    built = triton.compile(source, target=GPUTarget("cuda", 90, 32))
    # Triton adds two pointers to scratch memory, which these kernels don't use.
    args = [*buffers, *scalars, None, None]
    name, threads, shared = function.__name__, 32 * built.metadata.num_warps, built.metadata.shared
    return name, Launch(name, [built.asm["llir"]], grid, threads, buffers, args, expect, shared, tolerance)


def launches(folder):
    os.environ["TRITON_CACHE_DIR"] = str(folder / "cache")
    os.environ["TRITON_DEFAULT_FP_FUSION"] = "1"
    random = np.random.default_rng(1)
    x, y = random.normal(size=(2, 1000)).astype(np.float32)
    yield launch(axpy, 4, {"x": x, "y": y}, [2.5, 1000], 256, {"y": 2.5 * x + 0.1 * y}, atol=1e-5)

    powers = np.exp(x.reshape(5, 200).astype(float))
    wanted = (powers / powers.sum(1, keepdims=True)).ravel()
    yield launch(softmax, 5, {"x": x, "y": y}, [200], 256, {"y": wanted}, rtol=1e-5)

    half = x[:768].astype(np.float16)
    rows = half.reshape(3, 256).astype(float)
    wanted = 0.3 * (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + 1e-5)
    yield launch(normalize_half, 3, {"x": half, "y": half}, [], 256, {"y": wanted.ravel()}, atol=3e-3)

    numbers = random.integers(0, 1000, 1024, dtype=np.int32)
    yield launch(transpose, 1, {"x": numbers, "y": numbers}, [], 32, {"y": numbers.reshape(32, 32).T.ravel()})

    some = numbers[:256]
    wanted = {"sums": some.cumsum(), "ordered": np.sort(some)}
    yield launch(scan_and_sort, 1, {"x": some, "sums": some, "ordered": some}, [], 256, wanted)

    buffers = {"x": numbers, "counts": np.zeros(16, np.int32)}
    yield launch(histogram, 4, buffers, [], 256, {"counts": np.bincount(numbers % 16)})

    wide = x[:256].astype(float)
    wanted = 0.5 * wide * (1 + np.vectorize(erf)(wide / np.sqrt(2))) + np.log(np.abs(wide) + 1)
    yield launch(gelu, 1, {"x": wide, "y": wide}, [], 256, {"y": wanted}, atol=1e-6)

    a, b = (numbers % 7).astype(np.float32), (numbers % 5).astype(np.float32)
    wanted = (a.reshape(32, 32) @ b.reshape(32, 32)).ravel()
    yield launch(product, 1, {"a": a, "b": b, "c": a}, [], 32, {"c": wanted})
