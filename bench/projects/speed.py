"""The time and memory that each compiler takes to cubins, and the resources of the kernels in them."""

import os
import re
import shutil
import statistics
from dataclasses import dataclass, replace
from pathlib import Path

import modules
from builds import Build, Compiler
from sources import Source

# A file of many kernels, and a change to the body of one of them.
EDITED = "candle/quantized"
EDIT = (r"(void quantize_q8_1\([^{]*\{)", r"\1 if (kx == -{round}) return;")


@dataclass
class Row:
    source: Source
    ours: list[Build]
    theirs: list[Build]


def cpu(builds: list[Build]) -> list[float]:
    return [build.cpu_seconds for build in builds]


def wall(builds: list[Build]) -> list[float]:
    return [build.wall_seconds for build in builds]


def show(times: list[float]) -> str:
    spread = f" ({min(times):.1f} to {max(times):.1f})" if len(times) > 1 else ""
    return f"{statistics.median(times):.1f}{spread}"


def compare(ours: list[float], theirs: list[float]) -> str:
    """Both times, and how many times as fast kpipe is."""
    overlap = max(min(ours), min(theirs)) <= min(max(ours), max(theirs))
    ratio = "a tie" if overlap else f"{statistics.median(theirs) / statistics.median(ours):.2f}"
    return f"{show(ours)} | {show(theirs)} | {ratio}"


def built(compiler: Compiler, source: Source) -> Build:
    build = compiler.build(source, "cubin")
    if not build.succeeded:
        raise SystemExit(f"{compiler.command[0]} failed on {source.name}:\n{build.log}")
    return build


def afresh(kpipe: Compiler, toolkit: Path) -> Compiler:
    """With no cached kernel and no precompiled header, but with the tools that `kpipe setup` fetched."""
    state = kpipe.folder / "state"
    shutil.rmtree(state, ignore_errors=True)
    state.mkdir(parents=True)
    wheels = toolkit.parents[1]
    (state / wheels.name).symlink_to(wheels)
    return replace(kpipe, environment={"KPIPE_DATA_DIR": str(state), "KPIPE_CACHE_DIR": str(state / "cache")})


def precompile(kpipe: Compiler, sources: list[Source]) -> list[Build]:
    """The toolkit's headers, by an empty file. A project's own count against the first file that includes them."""
    empty = kpipe.folder / "empty.cu"
    empty.write_text("")
    return [built(kpipe, source) for source in {replace(source, path=empty) for source in sources}]


def run(sources: list[Source], kpipe: Compiler, nvcc: Compiler, toolkit: Path, rounds: int) -> bool:
    rows = [Row(source, [], []) for source in sources if source.is_timed]
    preludes: list[list[Build]] = []
    for _ in range(rounds):
        preludes.append([])
        for project in dict.fromkeys(row.source.project for row in rows):
            own = [row for row in rows if row.source.project == project]
            ours = afresh(kpipe, toolkit)
            preludes[-1] += precompile(ours, [row.source for row in own])
            for row in own:
                row.theirs.append(built(nvcc, row.source))
                row.ours.append(built(ours, row.source))
    print_times(rows, preludes)
    print_resources(rows)
    for row in (row for row in rows if row.source.name == EDITED):
        print_rebuild(row, afresh(kpipe, toolkit), rounds)
    return True


def print_times(rows: list[Row], preludes: list[list[Build]]) -> None:
    print(f"\nSeconds to a cubin, on {len(os.sched_getaffinity(0))} cores.\n")
    print("| File | CPU | nvcc's | Ratio | Wall | nvcc's | Ratio | MiB | nvcc's |\n" + "|---" * 9 + "|")
    for row in rows:
        times = f"{compare(cpu(row.ours), cpu(row.theirs))} | {compare(wall(row.ours), wall(row.theirs))}"
        peaks = " | ".join(f"{max(build.peak_mib for build in builds):.0f}" for builds in (row.ours, row.theirs))
        print(f"| {row.source.name} | {times} | {peaks} |")
    once = [show([sum(of(turn)) for turn in preludes]) for of in (cpu, wall)]
    print(f"| The toolkit's headers, once for each project | {' | | | '.join(once)} | | | | |")
    ours = [[row.ours[turn] for row in rows] + prelude for turn, prelude in enumerate(preludes)]
    theirs = [[row.theirs[turn] for row in rows] for turn in range(len(preludes))]
    totals = [compare(*([sum(of(turn)) for turn in turns] for turns in (ours, theirs))) for of in (cpu, wall)]
    print(f"| All {len(rows)} | {' | '.join(totals)} | | |")


def print_resources(rows: list[Row]) -> None:
    pairs = []
    for row in rows:
        ours, theirs = modules.resources(row.ours[-1].output), modules.resources(row.theirs[-1].output)
        pairs += [(ours[name], used) for name, used in theirs.items() if name in ours and used.registers]
    registers = statistics.geometric_mean(own.registers / other.registers for own, other in pairs)
    only_ours = sum(bool(own.stack and not other.stack) for own, other in pairs)
    only_theirs = sum(bool(other.stack and not own.stack) for own, other in pairs)
    print(f"\nOver {len(pairs)} kernels, registers are {registers:.3f} times nvcc's (geometric mean).")
    print(f"{only_ours} have stack or spills only from kpipe, and {only_theirs} only from nvcc.")


def print_rebuild(row: Row, kpipe: Compiler, rounds: int) -> None:
    """`kpipe compile` keeps each kernel apart, so it builds only the one that changed. nvcc builds the whole file."""
    source, copy = row.source, kpipe.folder / row.source.path.name
    flags = [f"--arch={source.arch}", *source.flags, f"-I{source.path.parent}"]
    command = [kpipe.command[0], "compile", str(copy), *flags, "--out", str(kpipe.folder / "edited")]
    builds = []
    for turn in range(rounds + 1):
        text, count = re.subn(EDIT[0], EDIT[1].replace("{round}", str(turn + 1)), source.path.read_text())
        copy.write_text(text)
        builds.append(kpipe.measure(command, copy))
        if count != 1 or not builds[-1].succeeded:
            raise SystemExit(f"the edit of {EDITED} failed:\n{builds[-1].log}")
    print(f"\n| {EDITED} | CPU | nvcc's | Ratio | Wall | nvcc's | Ratio |\n" + "|---" * 7 + "|")
    for what, ours in (("Through `kpipe compile`", builds[:1]), ("Again, with one kernel edited", builds[1:])):
        print(f"| {what} | {compare(cpu(ours), cpu(row.theirs))} | {compare(wall(ours), wall(row.theirs))} |")
