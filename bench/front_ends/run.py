#!/usr/bin/env python3
"""Has Zig, Triton, numba-cuda and Halide compile the kernels of testdata/front_ends, and runs their IR with kpipe."""

import argparse
import importlib
import os
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
FRONT_ENDS = ["zig", "triton", "numba", "halide"]


def python_with_front_ends(folder: Path) -> Path:
    python = folder / "bin" / "python"
    if not python.exists():
        venv.create(folder, with_pip=True)
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r"]
    subprocess.run([str(python), *install, str(HERE / "requirements.txt")], check=True)
    return python


def write_pipelines(front_end: str, folder: Path) -> None:
    sys.path.append(str(ROOT / "testdata" / "front_ends"))
    for name, launch in importlib.import_module(f"{front_end}_kernels").launches(folder):
        launch.write(folder / name)
        print(name)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("front_ends", nargs="*", metavar="FRONT_END", help=f"of {', '.join(FRONT_ENDS)} [default: all]")
    parser.add_argument("--kpipe", type=Path, default=TARGET / "release" / "kpipe")
    parser.add_argument("--cache", type=Path, default=TARGET / "front-ends", help="for packages and pipelines")
    parser.add_argument("--write", metavar="FRONT_END", help=argparse.SUPPRESS)
    flags = parser.parse_args()
    cache = flags.cache.resolve()
    if flags.write:
        write_pipelines(flags.write, cache / flags.write)
        return 0
    if unknown := set(flags.front_ends) - set(FRONT_ENDS):
        parser.error(f"no such front end: {', '.join(sorted(unknown))}")

    python = python_with_front_ends(cache / "packages")
    passed = failed = 0
    for front_end in flags.front_ends or FRONT_ENDS:
        # Each front end carries an LLVM of its own, so each gets a process of its own.
        command = [str(python), __file__, "--cache", str(cache), "--write", front_end]
        for name in subprocess.check_output(command, text=True).split():
            pipeline = cache / front_end / name / "pipeline.toml"
            done = subprocess.run([flags.kpipe, "run", pipeline], capture_output=True, text=True)
            print(f"{front_end:8}{name:16}{'FAILED' if done.returncode else 'right'}")
            if done.returncode:
                print(done.stderr)
            passed, failed = passed + (done.returncode == 0), failed + (done.returncode != 0)
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())
