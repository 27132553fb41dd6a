"""Runs other people's CUDA programs and test suites, unchanged, under `kpipe exec`, and lists each miss by cause."""

import argparse
import os
from collections import Counter, defaultdict
from pathlib import Path

import compiled_suites
import python_suites
from outcomes import Outcome, Setup

SUITES = {
    "cutlass": compiled_suites.cutlass,
    "thrust": compiled_suites.thrust,
    "cost": compiled_suites.cost,
    "numba": python_suites.numba,
    "pycuda": python_suites.pycuda,
    "tinygrad": python_suites.tinygrad,
}


def show(results: dict[str, list[Outcome]]) -> None:
    print(f"\n{'Suite':<24}{'Passed':>8}{'Failed':>8}{'Left out':>10}{'Share':>8}")
    for row, outcomes in results.items():
        count = Counter(outcome.state for outcome in outcomes)
        share = count["passed"] / max(count["passed"] + count["failed"], 1)
        print(f"{row:<24}{count['passed']:>8}{count['failed']:>8}{count['skipped']:>10}{share:>8.1%}")
    for row, outcomes in results.items():
        misses = defaultdict(list)
        for outcome in outcomes:
            if outcome.state == "failed":
                misses[outcome.cause].append(outcome.name)
        for cause, names in sorted(misses.items(), key=lambda miss: -len(miss[1])):
            print(f"\n{row}: {cause}", *names, sep="\n    ")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kpipe", type=Path)
    parser.add_argument("cache", type=Path, help="where packages are installed and programs are built")
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(SUITES)}; by default all")
    parser.add_argument("--every", type=int, default=1, help="run a fixed sample of 1 in so many Python tests")
    parser.add_argument("--only", default="", help="a regular expression for the paths of CUTLASS's examples")
    parser.add_argument("--compiler", choices=["nvcc", "kpipe"], action="append", help="by default both")
    parser.add_argument("--seconds", type=int, default=600, help="the limit for one program or test")
    args = parser.parse_intermixed_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")

    args.cache.mkdir(parents=True, exist_ok=True)
    compilers = args.compiler or ["nvcc", "kpipe"]
    setup = Setup(args.kpipe.resolve(), args.cache.resolve(), args.every, args.only, compilers, args.seconds)
    os.chdir(setup.cache)
    results: dict[str, list[Outcome]] = {}
    for name in args.suites or SUITES:
        results |= SUITES[name](setup)
    show(results)
    ran = [outcome.state for outcomes in results.values() for outcome in outcomes if outcome.state != "skipped"]
    return 0 if set(ran) == {"passed"} else 1


if __name__ == "__main__":
    raise SystemExit(main())
