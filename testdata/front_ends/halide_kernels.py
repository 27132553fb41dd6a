"""Halide's kernels. It shows their IR only in its debugging output, so a child process compiles each."""

import os
import re
import subprocess
import sys

import halide as hl
import numpy as np

TARGET = "x86-64-linux-cuda-cuda_capability_86-no_runtime-no_asserts-no_bounds_query"
SIDE = 16
x, y, tile_x, tile_y, inner_x, inner_y = (hl.Var(name) for name in ("x", "y", "tx", "ty", "ix", "iy"))


def tiled(result):
    result.gpu_tile(x, y, tile_x, tile_y, inner_x, inner_y, 8, 8)


def blur(image, result):
    """The row sums of each tile go through shared memory."""
    rows = hl.Func("rows")
    rows[x, y] = image[x, y] + image[x + 1, y]
    result[x, y] = hl.sqrt(rows[x, y] + rows[x, y + 1])
    tiled(result)
    rows.compute_at(result, tile_x).gpu_threads(x, y)


def two_stages(image, result):
    """Two arrays of different types share the block's memory."""
    halved, squared = hl.Func("halved"), hl.Func("squared")
    halved[x, y] = image[x, y] / 2
    squared[x, y] = hl.i32(image[x, y]) * hl.i32(image[x, y])
    result[x, y] = hl.u8_sat(hl.i32(halved[x + 1, y] + halved[x, y + 1]) + (squared[x, y] - squared[x + 1, y + 1]) / 256)
    tiled(result)
    for stage in (halved, squared):
        stage.compute_at(result, tile_x).gpu_threads(x, y)


def gram(image, result):
    k = hl.RDom([(0, SIDE)])
    result[x, y] = hl.sum(image[k.x, x] * image[k.x, y]) + hl.pow(image[x, y], 1.5)
    tiled(result)


def compile_object(name, path):
    image = hl.ImageParam(hl.UInt(8) if name == "two_stages" else hl.Float(32), 2, "image")
    result = hl.Func("result")
    globals()[name](image, result)
    for buffer, side in ((image, SIDE + 1), (result.output_buffer(), SIDE)):
        buffer.dim(0).set_bounds(0, side)
        buffer.dim(1).set_bounds(0, side).set_stride(side)
    result.compile_to_object(path, [image], name, hl.Target(TARGET))


def launch(folder, name, image, wanted, block, shared, **tolerance):
    from launch import Launch

    folder.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, __file__, name, folder / f"{name}.o"]
    log = subprocess.run(command, env={**os.environ, "HL_DEBUG_CODEGEN": "2"}, capture_output=True, text=True, check=True)
    ir = re.search(r"In CodeGen_PTX_Dev::compile_to_src(.*)Done with CodeGen_PTX_Dev", log.stderr, re.S)[1]
    kernel = re.search(r'@(\w+), !"kernel"', ir)[1]
    buffers = {"image": image, "result": np.zeros((SIDE, SIDE), image.dtype)}
    return name, Launch(kernel, [ir], [2, 2], block, buffers, list(buffers), {"result": wanted}, shared, tolerance)


def launches(folder):
    random = np.random.default_rng(4)
    image = random.uniform(0, 4, (SIDE + 1, SIDE + 1)).astype(np.float32)
    rows = image[:, :-1] + image[:, 1:]
    yield launch(folder, "blur", image, np.sqrt(rows[:-1] + rows[1:]), [8, 9], 8 * 9 * 4, rtol=1e-6)

    pixels = random.integers(0, 256, (SIDE + 1, SIDE + 1), dtype=np.uint8)
    halved, squared = pixels // 2, pixels.astype(int) ** 2
    wanted = np.clip(halved[:-1, 1:] + halved[1:, :-1] + (squared[:-1, :-1] - squared[1:, 1:]) // 256, 0, 255)
    yield launch(folder, "two_stages", pixels, wanted, [9, 9], 9 * 9 * 5)

    square = image[:-1, :-1].astype(float)
    yield launch(folder, "gram", image, square @ square.T + square**1.5, [8, 8], 0, rtol=1e-5)


if __name__ == "__main__":
    compile_object(*sys.argv[1:])
