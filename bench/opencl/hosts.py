#!/usr/bin/env python3
"""Runs unchanged OpenCL programs on kpipe's platform and on PoCL, and lists each miss with its cause."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from opencl_suites import clblast, clinfo, darktable, piglit, pyopencl_tests, speed
from opencl_suites.common import Setup, Status, Suite

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
SUITES = {
    "clinfo": clinfo.SUITE,
    "piglit-api": piglit.API,
    "piglit-programs": piglit.PROGRAMS,
    "pyopencl": pyopencl_tests.SUITE,
    "clblast": clblast.SUITE,
    "darktable": darktable.SUITE,
    "speed": speed.SUITE,
}


def judge(name: str, suite: Suite, setup: Setup, flags: argparse.Namespace) -> bool:
    """Prints the suite's misses and its score, and says whether that is enough."""
    cases = list(suite.sample) if flags.sample else suite.cases(setup)
    cases = [case for case in cases if flags.only in case]
    own = suite.run(setup, setup.kpipe, cases)
    unpassed = [case for case in cases if own[case].status != Status.PASS]
    peers = {}
    if suite.has_peer and not flags.sample:
        peers = suite.run(setup, setup.pocl, unpassed if flags.peer_on_misses else cases)

    def counts(case: str) -> bool:
        is_optional = own[case].status == Status.SKIP and suite.skips_are_optional
        return not is_optional and (case not in peers or peers[case].status == Status.PASS)

    for case in cases:
        if case in unpassed:
            peer = f", PoCL {peers[case].status.value}" if case in peers else ""
            label = "MISS" if counts(case) else "left out"
            print(f"  {label}: {case} (kpipe {own[case].status.value}{peer}): {own[case].note}")
        elif own[case].is_padded:
            print(f"  only with padding: {case}: {own[case].note}")
        elif own[case].note:
            print(f"  {case}: {own[case].note}")
    counted = [case for case in cases if counts(case)]
    passed = len(set(counted) - set(unpassed))
    padded = sum(own[case].is_padded for case in counted)
    is_enough = bool(counted) and passed >= (1 if flags.sample else suite.share) * len(counted)
    print(
        f"{name}: {passed} of {len(counted)} that count; {len(cases) - len(unpassed)} of all {len(cases)}"
        + (f"; {padded} of those that count only with padded buffers" if padded else "")
        + ("" if is_enough else f"; SHORT of {suite.share:.0%}"),
        flush=True,
    )
    return is_enough


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)} [default: all]")
    parser.add_argument("--sample", action="store_true", help="run what CI runs, without PoCL")
    parser.add_argument("--only", default="", metavar="TEXT", help="run only the cases whose name has this")
    parser.add_argument("--peer-on-misses", action="store_true", help="run PoCL only where kpipe does not pass")
    parser.add_argument("--kpipe", type=Path, default=TARGET / "release" / "kpipe")
    parser.add_argument("--cache", type=Path, default=TARGET / "opencl-hosts", help="for packages and kernels")
    parser.add_argument("--piglit", type=Path, metavar="DIR", help="an installed piglit [default: unpack Debian's]")
    flags = parser.parse_args()
    if unknown := set(flags.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")

    suites = {name: SUITES[name] for name in flags.suites or SUITES if SUITES[name].sample or not flags.sample}
    packages = {package for suite in suites.values() for package in suite.packages}
    packages |= {"ocl-icd-libopencl1"} if flags.sample else {"ocl-icd-libopencl1", "pocl-opencl-icd"}
    subprocess.run([ROOT / "scripts" / "install.sh", *sorted(packages)], check=True)
    setup = Setup.create(flags.kpipe.resolve(), flags.cache.resolve(), flags.piglit)
    verdicts = [judge(name, suite, setup, flags) for name, suite in suites.items()]
    return int(not verdicts or not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
