"""Runs Triton's matrix kernels on the simulator, under the race checker.

Usage: run_products.py KPIPE [WORD...]. Only the cases whose names have every WORD run. NumPy gives the expected values.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import products
import triton
from triton.backends.compiler import GPUTarget

Array = npt.NDArray[Any]
SIDE, TILE = 192, 64
# Small whole numbers, whose products every type adds up exactly; and their bits in e4m3.
VALUES = np.array([-3, -2, -1, 0, 1, 2, 3])
E4M3 = np.array([0xC4, 0xC0, 0xB8, 0x00, 0x38, 0x40, 0x44], np.uint8)


@dataclass
class Launch:
    """The buffer `out` starts as zeros, and must come to hold `expected`."""

    source: Path
    arch: str
    keys: str
    inputs: dict[str, Array]
    expected: Array
    tolerance: float = 0


def run(kpipe: str, launch: Launch) -> list[str]:
    """Gives the launch's errors."""
    folder = launch.source.parent
    text = f'[target]\narch = "{launch.arch}"\n[[source]]\npath = "{launch.source.name}"\n'
    for name, array in {**launch.inputs, "out": np.zeros_like(launch.expected)}.items():
        np.save(folder / f"{name}.npy", array)
        text += f'[buffer.{name}]\nfile = "{name}.npy"\n'
    (folder / "pipeline.toml").write_text(f'{text}[[launch]]\n{launch.keys}\nsave.out = "got.npy"\n')
    done = subprocess.run([kpipe, "run", "--json", "--check", "races"], cwd=folder, capture_output=True, text=True)
    diagnostics = json.loads(done.stdout)["diagnostics"]
    if done.returncode:
        return [f"{found['code']}: {found['message']}" for found in diagnostics if found["severity"] == "error"]
    error = np.abs(np.load(folder / "got.npy") - launch.expected.ravel()).max()
    return [] if error <= launch.tolerance else [f"wrong by {error}"]


def matrices(element: str) -> tuple[Array, Array, Array]:
    """A, B and their product."""
    a, b = np.random.default_rng(1).integers(len(VALUES), size=(2, SIDE, SIDE))
    table = E4M3 if element == "fp8e4nv" else VALUES.astype({"fp32": "f4", "fp16": "f2", "i8": "i1"}[element])
    return table[a], table[b], (VALUES[a] @ VALUES[b]).astype("i4" if element == "i8" else "f4")


def from_triton(kernel: Any, pointers: dict[str, str], constants: dict[str, int], arch: str, path: Path) -> str:
    """Writes Triton's PTX, and gives a launch's keys but for `grid`."""
    constants = {"n": SIDE, "tile": TILE, **constants}
    signature = {name: f"*{element}" for name, element in pointers.items()} | dict.fromkeys(constants, "constexpr")
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(pointers))}
    source = triton.compiler.ASTSource(kernel, signature, constants, aligned)
    built = triton.compile(source, GPUTarget("cuda", int(arch[3:5]), 32), {"ptx_version": 87})
    path.write_text(built.asm["ptx"])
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


def cases() -> Iterator[tuple[str, Callable[[Path], Launch]]]:
    for arch in ["sm_89", "sm_90a"]:
        for element in ["fp32", "fp16", "i8", "fp8e4nv"]:
            for layout in ["rows", "columns"]:
                yield f"dot-{element}-{layout}-{arch}", partial(dot, element, layout == "rows", arch)
        yield f"attention-{arch}", partial(attention, arch)
    yield "tensor-maps-sm_90a", partial(dot_by_tensor_maps, "sm_90a")


def main() -> int:
    kpipe, words = str(Path(sys.argv[1]).resolve()), sys.argv[2:]
    chosen = [(name, prepare) for name, prepare in cases() if all(word in name for word in words)]
    failed = 0
    for name, prepare in chosen:
        with tempfile.TemporaryDirectory() as folder:
            errors = run(kpipe, prepare(Path(folder) / "kernel.ptx"))
        print(f"{name}: {'; '.join(errors) or 'ok'}", flush=True)
        failed += bool(errors)
    print(f"{len(chosen) - failed} passed, {failed} failed")
    return int(failed > 0 or not chosen)


if __name__ == "__main__":
    sys.exit(main())
