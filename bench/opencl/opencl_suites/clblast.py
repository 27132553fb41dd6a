"""CLBlast's tests, which compare a routine in each precision with the CPU's BLAS."""

import re

from .common import Platform, Setup, Status, Suite, Verdict, one_by_one

# Of levels 1, 2 and 3.
ROUTINES = ["xaxpy", "xdot", "xgemv", "xger", "xgemm", "xsyrk"]


def run(_: Setup, platform: Platform, routine: str) -> Verdict:
    ended = platform.run([f"clblast_test_{routine}"], 1800)
    passed, failed = ([int(n) for n in re.findall(rf"(\d+) test\(s\) {end}", ended.text)] for end in ("passed", "failed"))
    # It counts a kernel that does not build as skipped.
    is_unbuilt = re.search(r"^ +[:.X/o-]*\\[\\:.X/o-]*$", ended.text, re.M)
    if ended.status or any(failed) or not any(passed) or is_unbuilt:
        return ended.failure(r"compiler error|[1-9]\d* test\(s\) failed")
    return Verdict(Status.PASS, f"{sum(passed)} tests pass")


SUITE = Suite(["clblast-tests"], lambda _: ROUTINES, one_by_one(run))
