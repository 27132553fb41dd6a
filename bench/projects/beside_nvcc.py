#!/usr/bin/env python3
"""Builds real CUDA projects with kpipe and with nvcc, and compares what comes out and how long it takes."""

import argparse
import sys
from pathlib import Path

import builds
import decoded
import executed
import meaning
import results
import sources
import speed

ROOT = Path(__file__).resolve().parents[2]
PARTS = ["meaning", "results", "decoded", "executed", "speed"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="projects, or files such as ggml/norm [default: all]")
    parser.add_argument("--only", choices=PARTS, action="append", help="only this part; may be repeated")
    parser.add_argument("--rounds", type=int, default=3, help="timed builds of each file")
    parser.add_argument("--kpipe", type=Path, default=ROOT / "target/release/kpipe")
    parser.add_argument("--cache", type=Path, default=ROOT / "target/projects", help="for packages and outputs")
    options = parser.parse_args()

    program, cache, parts = options.kpipe.resolve(), options.cache.resolve(), options.only or PARTS
    toolkit = builds.toolkit(program)
    kpipe = builds.Compiler((str(program), "nvcc"), cache / "kpipe")
    nvcc = builds.Compiler((str(toolkit / "bin/nvcc"),), cache / "nvcc")
    chosen = sources.select(cache, options.names)
    passed = [
        "meaning" not in parts or meaning.run(chosen, kpipe, nvcc),
        "results" not in parts or results.run(chosen, kpipe, nvcc),
        "decoded" not in parts or decoded.run(chosen, kpipe, nvcc),
        "executed" not in parts or executed.run(kpipe, nvcc),
        "speed" not in parts or speed.run(chosen, kpipe, nvcc, toolkit, options.rounds),
    ]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
