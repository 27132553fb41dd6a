#!/usr/bin/python3
"""Writes the expected values of `corpus` and `libraries`, with NumPy and none of kpipe's code.

A folder's function gets the pipeline file's `random` buffers, floats as f64, and returns its .npy files.
With `--check`, the files are compared instead of written.
"""

import argparse
import hashlib
import math
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Files = dict[str, Array]


def bf16_bits(values: Array) -> Array:
    return (to_bf16(values).astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)


def to_bf16(values: Array) -> Array:
    fraction, exponent = np.frexp(values)
    return np.asarray(np.ldexp(np.rint(fraction * 256), exponent - 8))


def dtype(name: str) -> str:
    return f"<{name[0]}{int(name[1:]) // 8}"


def splitmix64(seed: int, index: int) -> int:
    z = (seed + (index + 1) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def random_buffer(kind: str, length: int, spec: dict[str, Any]) -> Array:
    """Follows the definition of `random` in docs/pipeline-file.md."""
    draws = [splitmix64(spec["seed"], index) for index in range(length)]
    if kind[0] in "iu":
        limits = np.iinfo(dtype(kind))
        low, high = spec.get("min", limits.min), spec.get("max", limits.max)
        return np.array([low + (draw * (high - low + 1) >> 64) for draw in draws])
    share = np.array([(draw >> 11) / 2**53 for draw in draws])
    values = spec["min"] * (1 - share) + spec["max"] * share
    return to_bf16(values) if kind == "bf16" else np.asarray(values.astype(dtype(kind)), np.float64)


def matmul(a: Array, b: Array) -> Files:
    return {"c": a.reshape(40, 50) @ b.reshape(50, 36)}


def matmul_wmma(a: Array, b: Array, c: Array) -> Files:
    return {"c": 1.5 * a.reshape(32, 64) @ b.reshape(48, 64).T + 0.5 * c.reshape(32, 48)}


def matmul_mma(a: Array, b: Array) -> Files:
    return {"c": a.reshape(64, 64) @ b.reshape(32, 64).T}


def reduce(values: Array) -> Files:
    return {"total": values.sum(keepdims=True)}


def scan(x: Array) -> Files:
    rows = x.reshape(-1, 256)
    return {"y": rows.cumsum(axis=1) - rows}


def histogram(pixels: Array) -> Files:
    return {"counts": np.bincount(pixels, minlength=256)}


def transpose(x: Array) -> Files:
    return {"y": x.reshape(40, 70).T}


def stencil(x: Array) -> Files:
    padded = np.pad(x.reshape(8, 12, 20), 1, mode="edge")
    around = sum(np.roll(padded, by, axis) for axis in range(3) for by in (-1, 1))
    return {"y": (padded + 0.125 * (around - 6 * padded))[1:-1, 1:-1, 1:-1]}


def convolution(x: Array) -> Files:
    taps = np.array([1, 4, 6, 4, 1]) / 16
    across = np.array([np.convolve(row, taps, "same") for row in x.reshape(36, 44)])
    return {"y": np.array([np.convolve(column, taps, "same") for column in across.T]).T}


def softmax(x: Array) -> Files:
    powers = np.exp(x.reshape(10, 150))
    return {"y": powers / powers.sum(axis=1, keepdims=True)}


def layer_norm(x: Array, weight: Array, bias: Array) -> Files:
    rows = x.reshape(-1, 400)
    spread = np.sqrt(rows.var(axis=1, keepdims=True) + 1e-5)
    return {"y": (rows - rows.mean(axis=1, keepdims=True)) / spread * weight + bias}


def attention(q: Array, k: Array, v: Array) -> Files:
    q, k, v = (each.reshape(2, 64, 16) for each in (q, k, v))
    weights = np.tril(np.exp(q @ k.transpose(0, 2, 1) / 4))
    return {"y": weights / weights.sum(axis=2, keepdims=True) @ v}


def nbody(bodies: Array) -> Files:
    places, masses = bodies.reshape(-1, 4)[:, :3], bodies[3::4]
    gaps = places[None] - places[:, None]
    distances = np.sqrt((gaps**2).sum(axis=2) + 0.01)
    pulls = (gaps * (masses / distances**3)[..., None]).sum(axis=1)
    return {"forces": np.column_stack([pulls, -(masses / distances).sum(axis=1)])}


def spmv(columns: Array, values: Array, x: Array) -> Files:
    starts = np.cumsum([0] + [row * 7 % 29 for row in range(203)])
    products = values * x[columns]
    return {"starts": starts, "y": np.array([part.sum() for part in np.split(products, starts)[1:-1]])}


def sort(keys: Array) -> Files:
    return {"sorted": np.sort(keys.reshape(-1, 256))}


def sha1(messages: Array) -> Files:
    rows = messages.astype(np.uint8).reshape(-1, 32)
    return {"digests": np.array([list(hashlib.sha1(row.tobytes()).digest()) for row in rows])}


def black_scholes(spot: Array, strike: Array, years: Array) -> Files:
    cdf = np.vectorize(lambda x: (1 + math.erf(x / math.sqrt(2))) / 2)
    d1 = (np.log(spot / strike) + (0.02 + 0.3**2 / 2) * years) / (0.3 * np.sqrt(years))
    owed = strike * np.exp(-0.02 * years)
    call = spot * cdf(d1) - owed * cdf(d1 - 0.3 * np.sqrt(years))
    return {"prices": np.column_stack([call, call - spot + owed])}


def fft(x: Array) -> Files:
    return {"y": np.fft.fft(x.view(np.complex128).reshape(-1, 128)).view(np.float64)}


def kmeans(points: Array, centres: Array) -> Files:
    points, centres = points.reshape(-1, 4), centres.reshape(-1, 4)
    labels = np.linalg.norm(points[:, None] - centres[None], axis=2).argmin(axis=1)
    sums = np.array([points[labels == label].sum(axis=0) for label in range(len(centres))])
    return {"labels": labels, "sums": sums, "sizes": np.bincount(labels)}


def gelu(x: Array, bias: Array) -> Files:
    x = (x.reshape(-1, 100) + bias).astype(np.float16).astype(np.float64)
    return {"y": x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))}


def rms_norm(x: Array, weight: Array) -> Files:
    rows = x.reshape(-1, 200)
    return {"y": to_bf16(rows / np.sqrt((rows**2).mean(axis=1, keepdims=True) + 1e-6)) * weight}


def hash_table(keys: Array) -> Files:
    rows = keys.reshape(-1, 256)
    return {"repeats": (rows[:, :, None] == rows[:, None, :]).sum(axis=2)}


def compact(x: Array) -> Files:
    return {"kept": np.pad(x[x > 0], (0, int((x <= 0).sum())))}


def gemv_int8(matrix: Array, x: Array) -> Files:
    return {"y": np.rint(matrix.reshape(64, 640) @ x / 2048).clip(-128, 127)}


def block_reduce(x: Array) -> Files:
    return {"y": x.reshape(-1, 128).sum(axis=1)}


def tiled_partition(x: Array) -> Files:
    tiles = x.reshape(-1, 8)
    warps = (np.roll(tiles, -1, axis=1) + tiles.sum(axis=1, keepdims=True)).reshape(-1, 32)
    return {"y": warps - x.reshape(-1, 32).max(axis=1, keepdims=True)}


SAME_AS = {"bitonic_sort": "sort", "block_radix_sort": "sort", "block_scan": "scan"}


def files_of(pipeline: Path) -> Files:
    buffers = tomllib.loads(pipeline.read_text(encoding="utf-8"))["buffer"]
    inputs = {
        name: random_buffer(buffer["type"], buffer["len"], buffer["random"])
        for name, buffer in buffers.items()
        if "random" in buffer
    }
    reference: Callable[..., Files] = globals()[SAME_AS.get(pipeline.parent.name, pipeline.parent.name)]
    files = {}
    for name, values in reference(**inputs).items():
        kind = buffers[name]["type"]
        files[name] = (bf16_bits(values) if kind == "bf16" else values.astype(dtype(kind))).ravel()
    return files


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare the files instead of writing them")
    check = parser.parse_args().check
    root = Path(__file__).parent
    status = 0
    for pipeline in sorted([*root.glob("corpus/*/pipeline.toml"), *root.glob("libraries/*/pipeline.toml")]):
        for name, values in files_of(pipeline).items():
            path = pipeline.with_name(f"{name}.npy")
            # Floats get some slack, as maths libraries differ in the last place.
            slack = 4 * np.finfo(values.dtype).eps * np.abs(values).max() if values.dtype.kind == "f" else 0
            if not check:
                np.save(path, values)
            elif not np.allclose(np.load(path), values, rtol=0, atol=slack):
                print(f"{path} differs from the reference", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
