"""Runs matrix kernels of Triton, CuTe and ggml on the simulator, under the race checker, from two compilers each.

Usage: run_products.py KPIPE [WORD...]. Only the cases whose names have every WORD run. NumPy gives the expected values.
"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cuda_products
import numpy as np
import products
import triton
from checked_launch import Array, Launch, run
from triton.backends.compiler import GPUTarget

Prepare = Callable[[Path], Launch]
SIDE, TILE = 192, 64
# Small whole numbers, whose products every type adds up exactly; and their bits in e4m3.
VALUES = np.array([-3, -2, -1, 0, 1, 2, 3])
E4M3 = np.array([0xC4, 0xC0, 0xB8, 0x00, 0x38, 0x40, 0x44], np.uint8)


def matrices(element: str) -> tuple[Array, Array, Array]:
    """A, B and their product."""
    a, b = np.random.default_rng(1).integers(len(VALUES), size=(2, SIDE, SIDE))
    table = E4M3 if element == "fp8e4nv" else VALUES.astype({"fp32": "f4", "fp16": "f2", "i8": "i1"}[element])
    return table[a], table[b], (VALUES[a] @ VALUES[b]).astype("i4" if element == "i8" else "f4")


def from_triton(kernel: Any, pointers: dict[str, str], constants: dict[str, int], arch: str, path: Path) -> str:
    """Writes Triton's PTX or, for a `.ll`, its IR, and gives a launch's keys but for `grid`."""
    constants = {"n": SIDE, "tile": TILE, **constants}
    signature = {name: f"*{element}" for name, element in pointers.items()} | dict.fromkeys(constants, "constexpr")
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(pointers))}
    source = triton.compiler.ASTSource(kernel, signature, constants, aligned)
    built = triton.compile(source, GPUTarget("cuda", int(arch[3:5]), 32), {"ptx_version": 87})
    path.write_text(built.asm["llir" if path.suffix == ".ll" else "ptx"])
    # Triton adds two pointers to scratch memory.
    args = json.dumps([*list(pointers)[:-1], "out", "scratch", "scratch"])
    return f'kernel = "{built.name}"\nblock = 128\nshared = {built.metadata.shared}\nargs = {args}\n'


def scratch() -> dict[str, Array]:
    return {"scratch": np.zeros(1 << 16, np.uint8)}


def dot(element: str, b_by_rows: bool, arch: str, path: Path) -> Launch:
    a, b, product = matrices(element)
    pointers = {"a": element, "b": element, "c": "i32" if element == "i8" else "fp32"}
    keys = from_triton(products.dot, pointers, {"b_by_rows": b_by_rows}, arch, path)
    inputs = {"a": a, "b": b if b_by_rows else b.T.copy(), **scratch()}
    return Launch(path, arch, keys + "grid = [3, 3]", inputs, product)


def dot_by_tensor_maps(arch: str, path: Path) -> Launch:
    a, b, product = matrices("fp16")
    keys = from_triton(products.dot_by_tensor_maps, {"a": "fp16", "b": "fp16", "c": "fp32"}, {}, arch, path)
    return Launch(path, arch, keys + "grid = [3, 3]", {"a": a, "b": b, **scratch()}, product)


def attention(arch: str, path: Path) -> Launch:
    q, k, v = np.random.default_rng(2).normal(size=(3, SIDE, TILE)).astype("f2")
    shares = np.exp(q.astype("f8") @ k.T.astype("f8") / 8)
    expected = (shares / shares.sum(1, keepdims=True) @ v.astype("f8")).astype("f4")
    keys = from_triton(products.attention, {"q": "fp16", "k": "fp16", "v": "fp16", "out": "fp32"}, {}, arch, path)
    return Launch(path, arch, keys + "grid = 3", {"q": q, "k": k, "v": v, **scratch()}, expected, 1e-3)


def triton_cases() -> Iterator[tuple[str, Prepare]]:
    for arch in ["sm_89", "sm_90a"]:
        for element in ["fp32", "fp16", "i8", "fp8e4nv"]:
            for layout in ["rows", "columns"]:
                yield f"dot-{element}-{layout}-{arch}", partial(dot, element, layout == "rows", arch)
        yield f"attention-{arch}", partial(attention, arch)
    yield "tensor-maps-sm_90a", partial(dot_by_tensor_maps, "sm_90a")


def cases(kpipe: str) -> Iterator[tuple[str, str, Prepare]]:
    """Each one's name, and that of its source."""
    for name, prepare in triton_cases():
        yield f"{name}-by-triton", "kernel.ptx", prepare
        yield f"{name}-by-kpipe", "kernel.ll", prepare
    for compiler in ["nvcc", "kpipe"]:
        yield f"ggml-by-{compiler}", "", partial(cuda_products.quantized_product, kpipe, compiler)
        for skips in ["NONE", "FOR_THE_COPY", "FOR_THE_READERS"]:
            fault = "" if skips == "NONE" else "-without-wait-" + skips.lower().replace("_", "-")
            yield f"cute{fault}-by-{compiler}", "", partial(cuda_products.hopper_gemm, kpipe, compiler, skips)


def main() -> int:
    kpipe, words = str(Path(sys.argv[1]).resolve()), sys.argv[2:]
    chosen = [case for case in cases(kpipe) if all(word in case[0] for word in words)]
    failed = 0
    for name, file, prepare in chosen:
        with tempfile.TemporaryDirectory() as folder:
            errors = run(kpipe, prepare(Path(folder) / file))
        print(f"{name}: {'; '.join(errors) or 'ok'}", flush=True)
        failed += bool(errors)
    print(f"{len(chosen) - failed} passed, {failed} failed")
    return int(failed > 0 or not chosen)


if __name__ == "__main__":
    sys.exit(main())
