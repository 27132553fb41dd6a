"""Programs that are built by nvcc and by `kpipe nvcc`: CUTLASS's examples, Thrust and CUB, and the cost of a launch."""

import re
import statistics
import subprocess
import sys
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from outcomes import HERE, Miss, Outcome, Rows, Setup, Words

WHEELS = ["nvidia-cutlass==4.2.0.0", "nvidia-cublas==13.0.2.14", "nvidia-curand==10.4.5.76"]
ALGORITHMS = [f"{library}-{job}" for library in ("thrust", "cub") for job in ("sort", "scan", "reduce", "select")]

MOST_LAUNCH_RATIO = 1.2
MOST_EXTRA_MB = 100
# Blocks of 256 threads in a launch, and how many launches are timed.
LAUNCHES = [(1, 20_000), (256, 200)]
TURNS = 5


def attempt(row: str, name: str, work: Callable[[], object]) -> Outcome:
    try:
        work()
        outcome = Outcome(name, "passed")
    except Miss as miss:
        outcome = Outcome(name, "failed", str(miss))
    print(f"{row}: {name} {outcome.state} {outcome.cause}", flush=True)
    return outcome


def build(setup: Setup, compiler: str, source: Path, arch: str, flags: Words = ()) -> Path:
    program = setup.cache / f"{source.stem}-{compiler}"
    command: list[str | Path] = [setup.kpipe, "nvcc"]
    inputs = [source, setup.kpipe]
    if compiler == "nvcc":
        command = [setup.toolkit / "bin/nvcc", "-cudart=shared"]
        inputs = [source]
    if not program.exists() or any(program.stat().st_mtime < path.stat().st_mtime for path in inputs):
        target = f"-gencode=arch=compute_{arch},code=[sm_{arch},compute_{arch}]"
        setup.run([*command, "-std=c++17", target, *flags, source, "-o", program])
    return program


def cutlass(setup: Setup) -> Rows:
    wheels = setup.cache / "wheels"
    if not wheels.is_dir():
        install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps", "--target"]
        subprocess.run([sys.executable, *install, str(wheels), *WHEELS], check=True)
    root = wheels / "cutlass_library/source"
    folders = [root / "include", root / "tools/util/include", root / "examples/common", wheels / "nvidia/cu13/include"]
    flags = ["-DNDEBUG", "--expt-relaxed-constexpr", "-lcuda", *(f"-I{folder}" for folder in folders)]

    def run(compiler: str, path: str, example: dict[str, Any]) -> None:
        program = build(setup, compiler, root / "examples" / path, example["arch"], flags)
        options = [f"--arch=sm_{example['arch']}", *(["--check=races"] if example.get("checked") else [])]
        printed = setup.run([setup.kpipe, "exec", *options, "--", program, *example["arguments"].split()])
        if example["passes"] not in printed:
            raise Miss(f"it did not print `{example['passes']}`")

    listed = tomllib.loads((HERE / "cutlass.toml").read_text())
    examples = {path: example for path, example in listed.items() if re.search(setup.only, path)}
    return {
        (row := f"CUTLASS, {compiler}"): [
            attempt(row, Path(path).stem, partial(run, compiler, path, example)) for path, example in examples.items()
        ]
        for compiler in setup.compilers
    }


def thrust(setup: Setup) -> Rows:
    def run(compiler: str, algorithm: str) -> None:
        setup.run([setup.kpipe, "exec", "--", build(setup, compiler, HERE / "algorithms.cu", "90"), algorithm])

    return {
        (row := f"Thrust, CUB, {compiler}"): [attempt(row, name, partial(run, compiler, name)) for name in ALGORITHMS]
        for compiler in setup.compilers
    }


def cost(setup: Setup) -> Rows:
    program = build(setup, "kpipe", HERE / "cost.cu", "90", ["-O2"])
    library = [setup.kpipe.with_name("library-launches"), HERE / "cost_kernel.cuh"]

    def launches(blocks: int, count: int) -> None:
        sizes = [str(blocks), str(count)]
        commands: list[Words] = [[setup.kpipe, "exec", "--", program, "launch", *sizes], [*library, *sizes]]
        turns = [[float(setup.run(command)) for command in commands] for _ in range(TURNS)]
        driver, direct = (statistics.median(times) for times in zip(*turns))
        print(f"{blocks} x 256 threads: {driver:.1f} us through the driver, {direct:.1f} through the library")
        if driver > MOST_LAUNCH_RATIO * direct:
            raise Miss(f"{driver / direct:.2f} times the library's")

    def memory(allocated: int) -> None:
        extra = float(setup.run([setup.kpipe, "exec", "--", program, "memory", str(allocated)])) - allocated
        print(f"Peak memory of the program and kpipe, beyond {allocated} MB of allocations: {extra:.0f} MB")
        if extra > MOST_EXTRA_MB:
            raise Miss(f"{extra:.0f} MB beyond the allocations")

    timed = [attempt("Cost", f"{blocks} blocks", partial(launches, blocks, count)) for blocks, count in LAUNCHES]
    return {"Cost": [*timed, attempt("Cost", "memory", partial(memory, 1000))]}
