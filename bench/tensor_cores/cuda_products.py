"""Matrix products in CUDA, over CuTe's and ggml's headers."""

import json
import struct
from dataclasses import replace
from pathlib import Path

import builds
import numpy as np
import sources
from checked_launch import Launch

HERE = Path(__file__).resolve().parent
CACHE = HERE.parents[1] / "target/projects"


def build(kpipe: str, compiler: str, like: str, file: str, folder: Path, *flags: str) -> Path:
    """With the flags of the project's file `like`."""
    [model] = sources.select(CACHE, [like])
    command = (kpipe, "nvcc") if compiler == "kpipe" else (str(builds.toolkit(Path(kpipe)) / "bin/nvcc"),)
    source = replace(model, path=HERE / file)
    built = builds.Compiler(command, folder).build(source, "ptx", f"-I{model.path.parent}", *flags)
    if not built.succeeded:
        raise SystemExit(built.log)
    return built.output


def hopper_gemm(kpipe: str, compiler: str, skips: str, folder: Path) -> Launch:
    ptx = build(kpipe, compiler, "cutlass/wgmma_tma_sm90", "hopper_gemm.cu", folder, f"-DSKIPS={skips}")
    a, b = np.random.default_rng(3).integers(-3, 4, size=(2, 256, 256))
    maps = [f'{{ tensor_map = "{name}", shape = [256, 256], box = [64, {rows}], swizzle = 128 }}'
            for name, rows in (("a", 32), ("b", 64))]  # fmt: skip
    keys = f'kernel = "product"\ngrid = [4, 4]\nblock = 128\nargs = [{", ".join(maps)}, "out"]'
    inputs = {"a": a.astype("f2"), "b": b.astype("f2")}
    return Launch(ptx, "sm_90a", keys, inputs, (a @ b.T).astype("f4"), finding=None if skips == "NONE" else "race")


def divisor(number: int) -> list[int]:
    """As ggml passes one: the bytes of a multiplier, a shift, and itself."""
    shift = (number - 1).bit_length()
    return list(struct.pack("<3I", (1 << 32) * ((1 << shift) - number) // number + 1, shift, number))


def quantized_product(kpipe: str, compiler: str, folder: Path) -> Launch:
    ptx = build(kpipe, compiler, "ggml/mmq", "quantized_product.cu", folder)
    rows, columns, blocks, random = 256, 64, 16, np.random.default_rng(4)
    x = np.zeros((rows, blocks), [("scale", "f2"), ("values", "i1", 32)])
    # Four blocks of a column lie together. The kernel reads a little past the last.
    y = np.zeros((blocks // 4 + 1, columns), [("scale", "f4", 4), ("values", "i1", (4, 32))])
    for matrix in (x, y):
        matrix["scale"] = random.choice([0.5, 1, 2], matrix["scale"].shape)
        matrix["values"] = random.integers(-20, 21, matrix["values"].shape)
    left = (x["values"] * x["scale"].astype("f8")[..., None]).reshape(rows, -1)
    right = (y["values"] * y["scale"].astype("f8")[..., None])[:-1].swapaxes(0, 1).reshape(columns, -1)
    one_channel = [divisor(1), divisor(1), 0, 0, 0]
    shape = [divisor(blocks), rows, columns, blocks, columns, rows, *one_channel, *one_channel, divisor(columns // 32)]
    args = json.dumps(["x", "y", None, None, "out", None, None, *shape]).replace("null", "{ null = true }")
    keys = f'kernel = "mul_mat_q"\ngrid = 4\nblock = [32, 8]\nshared = 48000\nargs = {args}'
    return Launch(ptx, "sm_90a", keys, {"x": x.view("u1"), "y": y.view("u1")}, (right @ left.T).astype("f4"))
