#!/usr/bin/env python3
"""Translates candle's kernels to OpenCL C, has stock clang read them, runs some on both sides, and prints a table."""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sources

ROOT = Path(__file__).resolve().parents[2]
CLANG = ["clang-22", "-x", "cl", "-cl-std=CL1.2", "--target=spir64", "-fsyntax-only", "-w"]

# All other kernels count as `f32` or integer ones, the quantized ones too.
OTHER_TYPES = re.compile(r"f16|f64|f8|fp8|half|bfloat|double")
LEAST_SHARE, LEAST_AGREEING = 0.8, 20

TYPE = "(f32|u8|u32|i16|i32|i64)"
# A matrix of 8 by 16 that is stored by columns, so that the kernels take their strided path.
STRIDED = "128, 2, 'strided'"
# By file: the names to launch, with groups for their types; the grid and block; and the arguments.
LAUNCHES: dict[str, list[tuple[str, str, str]]] = {
    "affine": [(f"affine_{TYPE}", "2 64", STRIDED + ", 'x_{0}', 'out_{0}', 3, 2")],
    "binary": [
        (f"b[a-z]+_{TYPE}", "2 64", STRIDED + ", 'x_{0}', 'y_{0}', 'out_{0}'"),
        (f"(?:eq|ne|lt|le|gt|ge)_{TYPE}", "2 64", STRIDED + ", 'x_{0}', 'y_{0}', 'out_u8'"),
    ],
    "cast": [(f"cast_{TYPE}_{TYPE}", "2 64", STRIDED + ", 'x_{0}', 'out_{1}'")],
    "conv": [(f"(?:avg|max)_pool2d_{TYPE}", "1 64", "128, 2, 2, 2, 2, 'image', 'x_{0}', 'out_{0}'")],
    "fill": [(f"fill_{TYPE}", "2 64", "'out_{0}', 7, 100")],
    "indexing": [(f"is_(u8|u32|i64)_{TYPE}", "2 64", "128, 2, 'dense', 'x_{0}', 'x_{1}', 'out_{1}', 1, 64, 64, 2")],
    "quantized": [
        ("quantize_q8_1", "1 128", "'x_f32', 'out_u8', 128, 128"),
        ("dequantize_block_q[458]_[01]_f32", "1 32", "'blocks', 'out_f32', 8"),
        ("dequantize_block_q[2356]_K_f32", "1 64", "'blocks', 'out_f32'"),
        ("mul_mat_vec_q._._q8_1_cuda1", "2 [32,4]", "'blocks', 'blocks', 'out_f32', 256, 2, 256, 2"),
    ],
    "reduce": [
        (f"fast_(?:min|max|sum)_{TYPE}", "8 16", "128, 16, 2, 'strided', 'x_{0}', 'out_{0}'"),
        (f"fast_arg(?:min|max)_{TYPE}", "8 16", "128, 16, 2, 'strided', 'x_{0}', 'out_u32'"),
        ("softmax_f32", "2 [1,32]", "'x_f32', 'out_f32', 64"),
        ("rmsnorm_f32", "2 64", "'x_f32', 'out_f32', 'y_f32', 64, 64, 1e-5"),
        ("layernorm_f32", "2 64", "'x_f32', 'out_f32', 'y_f32', 'y_f32', 64, 64, 1e-5"),
    ],
    "sort": [(f"asort_(?:asc|desc)_{TYPE}", "2 64", "'x_{0}', 'out_u32', 60, 64")],
    "ternary": [(f"where_(u8|u32|i64)_{TYPE}", "2 64", STRIDED + ", 'flags_{0}', 'x_{1}', 'y_{1}', 'out_{1}'")],
    "unary": [
        ("u(?:elu|powf)_(f32)", "2 64", STRIDED + ", 1.5, 'x_{0}', 'out_{0}'"),
        (f"u[a-z_]+_{TYPE}", "2 64", STRIDED + ", 'x_{0}', 'out_{0}'"),
    ],
}

# The first contents of each buffer, by how its name starts. Any half made of `blocks` is a small number.
CONTENTS = {
    "x": "len = 128\nrandom = { seed = 1, min = 1, max = 9 }",
    "y": "len = 128\nrandom = { seed = 2, min = 1, max = 9 }",
    "flags": "len = 128\nrandom = { seed = 3, min = 0, max = 1 }",
    "out": "len = 256",
    "blocks": "type = 'u8'\nlen = 1024\nrandom = { seed = 4, min = 0, max = 60 }",
    "dense": "type = 'u64'\ndata = [64, 2, 2, 1]",
    "strided": "type = 'u64'\ndata = [8, 16, 1, 8, 16, 1, 1, 8]",
    "image": "type = 'u64'\ndata = [1, 2, 8, 8, 128, 64, 8, 1]",
}


@dataclass
class Kernel:
    name: str
    # Why it has no translation that stock clang takes.
    miss: str | None
    status: str

    @property
    def counts(self) -> bool:
        return not OTHER_TYPES.search(self.name)


def translate(kpipe: Path, arguments: list[str], out: Path) -> list[dict[str, Any]]:
    command = [str(kpipe), "translate", *arguments, "--to", "opencl", "--out", str(out), "--json"]
    done = subprocess.run(command, capture_output=True, check=False)
    report = json.loads(done.stdout)
    if done.returncode > 1 or (done.returncode == 1 and not report["translation"]):
        raise SystemExit(f"{' '.join(command)}: {report['diagnostics'][0]['message']}")
    kernels: list[dict[str, Any]] = report["translation"]
    return kernels


def launch(stem: str, name: str, buffers: dict[str, str]) -> str | None:
    """A kernel's table in a pipeline file, if this script knows its arguments. Each has an output of its own."""
    for pattern, shape, arguments in LAUNCHES.get(stem, []):
        if found := re.fullmatch(pattern, name):
            arguments = arguments.format(*found.groups()).replace("'out_", f"'out_{name}_")
            for buffer in re.findall(r"'(\w+)'", arguments):
                words = buffer.split("_")
                buffers[buffer] = (f"type = '{words[-1]}'\n" if len(words) > 1 else "") + CONTENTS[words[0]]
            grid, block = shape.split()
            return f"[[launch]]\nkernel = '{name}'\ngrid = {grid}\nblock = {block}\nshared = 256\nargs = [{arguments}]\n"
    return None


def run_both(kpipe: Path, source: sources.Source, kernels: list[Kernel], out: Path) -> None:
    buffers: dict[str, str] = {}
    launches = {it.name: launch(source.path.stem, it.name, buffers) for it in kernels if it.counts and not it.miss}
    tables = {name: table for name, table in launches.items() if table}
    if not tables:
        return
    head = f"[[source]]\npath = {json.dumps(str(source.path))}\nflags = {json.dumps(source.flags)}\n"
    head += "".join(f"[buffer.{name}]\n{contents}\n" for name, contents in buffers.items())
    (out / "pipeline.toml").write_text(head + "".join(tables.values()), encoding="utf-8")
    arguments = [str(out), f"--arch={source.arch}", *(f"--kernel={name}" for name in tables)]
    statuses = {it["name"]: it["status"] for it in translate(kpipe, arguments, out / "launched")}
    for kernel in kernels:
        kernel.status = statuses.get(kernel.name, kernel.status)


def measure(kpipe: Path, source: sources.Source, out: Path) -> list[Kernel]:
    reported = translate(kpipe, [str(source.path), f"--arch={source.arch}", *source.flags], out)
    is_valid = not reported or subprocess.run([*CLANG, out / f"{source.path.stem}.cl"], check=False).returncode == 0
    otherwise = None if is_valid else "stock clang refuses the file"
    kernels = [Kernel(it["name"], it.get("reason", otherwise), it["status"]) for it in reported]
    run_both(kpipe, source, kernels, out)
    return kernels


def row(title: str, kernels: list[Kernel]) -> str:
    counted = [it for it in kernels if it.counts]
    statuses = Counter(it.status for it in counted)
    translated = [sum(not it.miss for it in group) for group in (kernels, counted)]
    cells = [len(kernels), translated[0], len(counted), translated[1]]
    cells += [statuses[status] for status in ("identical", "close", "differs")]
    return f"| {title} | {' | '.join(map(str, cells))} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="files such as candle/unary, or another project [default: candle]")
    parser.add_argument("--kpipe", type=Path, default=ROOT / "target/release/kpipe")
    parser.add_argument("--cache", type=Path, default=ROOT / "target/projects", help="for packages and outputs")
    options = parser.parse_args()

    cache = options.cache.resolve()
    kernels: list[Kernel] = []
    # The goal is for `src/*.cu`. The folders below hold matrix products, most of them for tensor cores.
    general: list[Kernel] = []
    print("| File | Kernels | Translated | `f32` or integer | Translated | Identical | Close | Different |")
    print("|---" * 8 + "|")
    for source in sources.select(cache, options.names or ["candle"]):
        found = measure(options.kpipe.resolve(), source, cache / "opencl" / source.name)
        print(row(source.path.stem, found), flush=True)
        kernels += found
        general += found if source.path.parent.name == "src" else []
    print(row("`src/*.cu`", general))
    print(row("All", kernels))

    print("\n| Cause of a miss | Kernels | `f32` or integer |\n|---|---|---|")
    for cause, count in Counter(it.miss for it in kernels if it.miss).most_common():
        print(f"| {cause} | {count} | {sum(it.counts for it in kernels if it.miss == cause)} |")
    counted = [it for it in general if it.counts]
    share = sum(not it.miss for it in counted) / max(len(counted), 1)
    agreeing = sum(it.status in ("identical", "close") for it in counted)
    differing = [it.name for it in kernels if it.status == "differs"]
    print(f"\n{share:.1%} of the `f32` and integer kernels of `src/*.cu` translate, and {agreeing} agree.")
    if differing:
        print(f"These differ: {', '.join(differing)}")
    is_enough = bool(options.names) or (share >= LEAST_SHARE and agreeing >= LEAST_AGREEING)
    return int(bool(differing) or not is_enough)


if __name__ == "__main__":
    sys.exit(main())
