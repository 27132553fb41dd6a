"""numba-cuda's kernels, as the NVVM IR that it would hand to NVIDIA's compiler."""

import math
from unittest import mock

import numpy as np
from launch import Launch
from numba import cuda, typeof
from numba.cuda.cudadrv import nvvm

WEIGHTS = np.array([1, 2, 3, 2, 1], np.float32)


def saxpy(a, x, y):
    i = cuda.grid(1)
    if i < x.size:
        y[i] += a * x[i]


def warp_sums(x, sums):
    i = cuda.grid(1)
    total = x[i]
    for distance in (16, 8, 4, 2, 1):
        total += cuda.shfl_xor_sync(0xFFFFFFFF, total, distance)
    above = cuda.shfl_down_sync(0xFFFFFFFF, x[i], 1)
    below = cuda.shfl_up_sync(0xFFFFFFFF, x[i], 1)
    sums[i] = total + 2 * above + 3 * below + 5 * cuda.shfl_sync(0xFFFFFFFF, x[i], 3)


def votes(x, out):
    i = cuda.grid(1)
    is_odd = x[i] % 2 == 1
    out[0, i] = cuda.ballot_sync(0xFFFFFFFF, is_odd)
    out[1, i] = cuda.any_sync(0xFFFFFFFF, is_odd) + 2 * cuda.all_sync(0xFFFFFFFF, is_odd)
    out[2, i] = cuda.eq_sync(0xFFFFFFFF, is_odd)
    out[3, i] = cuda.match_any_sync(0xFFFFFFFF, x[i] % 3)
    out[4, i] = cuda.match_all_sync(0xFFFFFFFF, i // 32)[1]
    out[5, i] = cuda.syncthreads_count(np.int32(is_odd))


def tiled_product(a, b, c):
    left = cuda.shared.array((8, 8), np.float32)
    right = cuda.shared.array((8, 8), np.float32)
    column, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    total = np.float32(0)
    for start in range(0, a.shape[1], 8):
        left[y, x] = a[row, start + x]
        right[y, x] = b[start + y, column]
        cuda.syncthreads()
        for k in range(8):
            total += left[y, k] * right[k, x]
        cuda.syncthreads()
    c[row, column] = total


def atomics(x, counts, extremes):
    value = x[cuda.grid(1)]
    cuda.atomic.add(counts, int(abs(value) * 4) % 8, 1)
    cuda.atomic.max(extremes, 0, value)
    cuda.atomic.min(extremes, 1, value)
    cuda.atomic.add(extremes, 2, math.floor(value))
    cuda.threadfence()


def smooth(x, y):
    weights = cuda.const.array_like(WEIGHTS)
    window = cuda.local.array(5, np.float64)
    i = cuda.grid(1)
    for k in range(5):
        window[k] = x[(i + k - 2) % x.size] * weights[k]
    spiral = complex(math.cos(x[i]), math.sin(x[i])) ** 2
    y[i] = window[0] + window[1] + window[2] + window[3] + window[4] + spiral.real + math.exp(x[i]) ** 0.5


def reverse_dynamic(x):
    tile = cuda.shared.array(0, np.int32)
    i = cuda.threadIdx.x
    tile[i] = x[i]
    cuda.syncthreads()
    x[i] = tile[cuda.blockDim.x - 1 - i] + cuda.popc(x[i]) + cuda.clz(x[i])


def nvvm_ir(function, signature):
    with mock.patch.object(nvvm, "compile_ir", wraps=nvvm.compile_ir) as compile_ir:
        cuda.compile_ptx(function, signature, cc=(9, 0))
    return compile_ir.call_args.args[0]


def launch(function, grid, block, scalars, buffers, expect, shared=0, **tolerance):
    signature = tuple(typeof(value) for value in [*scalars, *buffers.values()])
    args = [scalar.item() for scalar in scalars]
    for name, array in buffers.items():
        # An array is two unused pointers, its counts, its data, its shape and its strides.
        args += [None, None, array.size, array.itemsize, name, *array.shape, *array.strides]
    name = function.__name__
    return name, Launch(name, nvvm_ir(function, signature), grid, block, buffers, args, expect, shared, tolerance)


def launches(folder):
    random = np.random.default_rng(2)
    x, y = random.normal(size=(2, 64))
    yield launch(saxpy, 3, 32, [np.float64(2)], {"x": x, "y": y}, {"y": y + 2 * x})

    numbers = random.integers(1, 1000, 64, dtype=np.int32)
    warps = numbers.reshape(2, 32)
    above, below = warps[:, [*range(1, 32), 31]], warps[:, [0, *range(31)]]
    wanted = warps.sum(1, keepdims=True) + 2 * above + 3 * below + 5 * warps[:, 3:4]
    yield launch(warp_sums, 1, 64, [], {"x": numbers, "sums": numbers}, {"sums": wanted.ravel()})

    mixed = np.concatenate([numbers[:32], numbers[32:] | 1])
    warps, bits = mixed.reshape(2, 32), 1 << np.arange(32)
    odd = warps % 2 == 1
    matches = ((warps[:, :, None] % 3 == warps[:, None, :] % 3) @ bits).ravel()
    by_warp = [odd @ bits, odd.any(1) + 2 * odd.all(1), odd.all(1) | ~odd.any(1)]
    wanted = np.array([*(row.repeat(32) for row in by_warp), matches, np.full(64, 1), np.full(64, odd.sum())])
    yield launch(votes, 1, 64, [], {"x": mixed, "out": np.zeros((6, 64), np.uint32)}, {"out": wanted})

    a, b = random.integers(-5, 5, (2, 16, 16)).astype(np.float32)
    yield launch(tiled_product, [2, 2], [8, 8], [], {"a": a, "b": b, "c": a}, {"c": a @ b})

    buffers = {"x": x, "counts": np.zeros(8, np.int32), "extremes": np.zeros(3)}
    counts = np.bincount((np.abs(x) * 4).astype(int) % 8, minlength=8)
    wanted = {"counts": counts, "extremes": np.array([x.max(), x.min(), np.floor(x).sum()])}
    yield launch(atomics, 2, 32, [], buffers, wanted)

    wanted = sum(np.roll(x, 2 - k) * WEIGHTS[k] for k in range(5)) + np.cos(2 * x) + np.exp(x / 2)
    yield launch(smooth, 2, 32, [], {"x": x, "y": y}, {"y": wanted}, atol=1e-12)

    counted = np.array([int(number).bit_count() + 32 - int(number).bit_length() for number in numbers])
    yield launch(reverse_dynamic, 1, 64, [], {"x": numbers}, {"x": numbers[::-1] + counted}, shared=256)
