"""The kernels of kernels.zig, optimized by Zig as IR text, and unoptimized as bitcode."""

import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
from launch import Launch


def build(folder, mode, emitted):
    folder.mkdir(parents=True, exist_ok=True)
    output = folder / f"kernels.{emitted}"
    command = [sys.executable, "-m", "ziglang", "build-obj", Path(__file__).with_name("kernels.zig"), "-O", mode]
    command += ["-target", "nvptx64-cuda", "-mcpu", "sm_90", "-fno-emit-bin", "-fstrip"]
    command += ["--cache-dir", folder / "cache", "--global-cache-dir", folder / "cache"]
    subprocess.run([*command, f"-femit-llvm-{emitted}={output}"], check=True)
    return output


def kernels():
    random = np.random.default_rng(3)
    x, y = random.normal(size=(2, 32)).astype(np.float32)
    yield "saxpy", {"x": x, "y": y}, [2.0, "x", "y", 32], y + 2 * x

    x = random.normal(size=32)
    lost = np.sign(x) * [float(Fraction(value) ** 2 - Fraction(value * value)) for value in x]
    rounded = np.floor(x * 10) + np.maximum(x, 0) / 4
    wanted = np.stack([lost, np.sqrt(np.abs(x)), rounded, np.fmod(np.trunc(x * 100), 7)], 1)
    yield "quad", {"x": x, "y": np.zeros(128)}, ["x", "y"], wanted.ravel()

    x, i = random.integers(0, 1 << 32, 32, dtype=np.uint32), np.arange(32)
    sums = (x & 31) + (x >> 5 & 63) + (x >> 11 & 31) + np.array([10, 200, 3000, 40000, 500000])[i % 5]
    masks = (np.arange(10, 221, 30) > (x >> 16 & 255)[:, None]) @ (1 << np.arange(8))
    wanted = np.stack([sums, 6 + 9 * (i % 3), masks], 1)
    yield "odd_types", {"x": x, "y": np.zeros(96, np.uint32)}, ["x", "y"], wanted.ravel()

    x = random.integers(0, 1 << 64, 32, dtype=np.uint64)
    wanted = np.array([int(value) ** 2 // 1_000_000_007 % (2**61 - 1) for value in x], np.uint64)
    yield "wide_integers", {"x": x, "y": x}, ["x", "y"], wanted

    x = random.integers(0, 1000, 128, dtype=np.uint32)
    yield "library", {"x": x, "y": x}, ["x", "y"], np.sort(np.where(x % 2, 0, x // 2).reshape(32, 4)).ravel()


def launches(folder):
    builds = {"": build(folder, "ReleaseFast", "ir").read_text(), "-bc": build(folder, "ReleaseSmall", "bc").read_bytes()}
    for suffix, ir in builds.items():
        for name, buffers, args, wanted in kernels():
            yield name + suffix, Launch(name, [ir], 2, 16, buffers, args, {"y": wanted})
