#!/usr/bin/python3
"""Writes pipelines that hold the maths functions to their limits in ulp, into the folder named.

The limits are those of the CUDA programming guide and of the OpenCL C specification. The expected values are
NumPy's in `long double`, rounded once.
"""

import sys
from pathlib import Path

import numpy as np

COUNT = 256

# The arguments' range, then the limits: CUDA's float and double, OpenCL's float and double.
FUNCTIONS = {
    "acos": (-1, 1, 2, 2, 4, 4),
    "acosh": (1, 1e4, 4, 3, 4, 4),
    "asin": (-1, 1, 2, 2, 4, 4),
    "asinh": (-50, 50, 3, 3, 4, 4),
    "atan": (-20, 20, 2, 2, 5, 5),
    "atan2": (-20, 20, 3, 2, 6, 6),
    "atanh": (-1, 1, 3, 2, 5, 5),
    "cbrt": (-1e6, 1e6, 1, 1, 2, 2),
    "cos": (-2e5, 2e5, 2, 2, 4, 4),
    "cosh": (-80, 80, 2, 1, 4, 4),
    "exp": (-80, 80, 2, 1, 3, 3),
    "exp2": (-120, 120, 2, 1, 3, 3),
    "expm1": (-2, 2, 1, 1, 3, 3),
    "hypot": (-1e6, 1e6, 3, 2, 4, 4),
    "log": (0, 4, 1, 1, 3, 3),
    "log10": (0, 1e4, 2, 1, 3, 3),
    "log1p": (-1, 4, 1, 1, 2, 2),
    "log2": (0, 4, 1, 1, 3, 3),
    "pow": (0, 20, 4, 2, 16, 16),
    "rsqrt": (0, 1e4, 2, 1, 2, 2),
    "sin": (-2e5, 2e5, 2, 2, 4, 4),
    "sinh": (-80, 80, 3, 2, 4, 4),
    "sqrt": (0, 1e4, 0, 0, 3, 0),
    "tan": (-100, 100, 4, 2, 5, 5),
    "tanh": (-10, 10, 2, 1, 5, 5),
}
BINARY = {"atan2", "hypot", "pow"}

KERNELS = {
    "cu": "__global__ void of_{name}(const {real} *x, const {real} *y, {real} *out) {{ int i = threadIdx.x; ",
    "cl": "kernel void of_{name}(global {real} *x, global {real} *y, global {real} *out) {{ int i = get_local_id(0); ",
}


def write(folder: Path, extension: str, real: str, column: int) -> None:
    folder.mkdir(parents=True)
    dtype = np.dtype(np.float32 if real == "float" else np.float64)
    element = f"f{dtype.itemsize * 8}"
    random = np.random.default_rng(1)
    source = ""
    buffers = f'source = [{{ path = "maths.{extension}" }}]\nbuffer.out = {{ type = "{element}", len = {COUNT} }}\n'
    launches = ""
    for name, (low, high, *limits) in FUNCTIONS.items():
        x, y = random.uniform(low, high, (2, COUNT)).astype(dtype)
        wide = [values.astype(np.longdouble) for values in ((x, y) if name in BINARY else (x,))]
        numpy_name = "power" if name == "pow" else "arc" + name[1:] if name.startswith("a") else name
        exact = 1 / np.sqrt(wide[0]) if name == "rsqrt" else getattr(np, numpy_name)(*wide)
        for suffix, values in ("x", x), ("y", y), ("wanted", exact.astype(dtype)):
            np.save(folder / f"{name}_{suffix}.npy", values)
        for suffix in "xy":
            buffers += f'buffer.{name}_{suffix} = {{ type = "{element}", file = "{name}_{suffix}.npy" }}\n'
        call = name + "f" if (extension, real) == ("cu", "float") else name
        arguments = "x[i], y[i]" if name in BINARY else "x[i]"
        source += KERNELS[extension].format(name=name, real=real) + f"out[i] = {call}({arguments}); }}\n"
        launches += (
            f'[[launch]]\nkernel = "of_{name}"\ngrid = 1\nblock = {COUNT}\nargs = ["{name}_x", "{name}_y", "out"]\n'
            f'expect.out = {{ file = "{name}_wanted.npy", ulp = {limits[column]} }}\n'
        )
    (folder / f"maths.{extension}").write_text(source)
    (folder / "pipeline.toml").write_text(buffers + launches)


if __name__ == "__main__":
    for column, (extension, real) in enumerate((e, r) for e in KERNELS for r in ("float", "double")):
        write(Path(sys.argv[1]) / f"maths-{extension}-{real}", extension, real, column)
