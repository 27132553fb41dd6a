"""From source to the first result, with empty caches, on kpipe and on PoCL in turns."""

import dataclasses
import statistics
import tempfile
from pathlib import Path

from .common import Platform, Setup, Status, Suite, Verdict, one_by_one
from .pyopencl_tests import PACKAGES, python

SCRIPT = Path(__file__).resolve().parents[1] / "first_result.py"
ROUNDS, LEAST_RATIO = 3, 2


def run(setup: Setup, own: Platform, case: str) -> Verdict:
    times: list[list[float]] = [[], []]
    for _ in range(ROUNDS):
        for platform, seconds in zip((own, setup.pocl), times, strict=True):
            with tempfile.TemporaryDirectory() as caches:
                ended = dataclasses.replace(platform, caches=Path(caches)).run([python(setup.cache), SCRIPT, case], 600)
            if ended.status:
                return ended.failure()
            seconds.append(float(ended.text.split()[-1]))
    ours, theirs = map(statistics.median, times)
    figures = f"kpipe {ours:.2f} s, PoCL {theirs:.2f} s, ratio {theirs / ours:.1f}"
    return Verdict(Status.PASS if theirs >= LEAST_RATIO * ours else Status.FAIL, figures)


SUITE = Suite(PACKAGES, lambda _: ["scan", "reduction"], one_by_one(run), has_peer=False)
