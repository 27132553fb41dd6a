"""clinfo, which makes every query of the platform and the device."""

import re

from .common import Platform, Setup, Status, Suite, Verdict, one_by_one

# How it shows a query that failed, or whose answer has the wrong size.
COMPLAINT = r"<.*(error|mismatch).*>"


def run(_: Setup, platform: Platform, case: str) -> Verdict:
    ended = platform.run(case.split(), 60)
    is_alone = re.search(r"^(Number of platforms|#PLATFORMS) +1$", ended.text, re.M)
    if ended.status or re.search(COMPLAINT, ended.text) or not is_alone:
        return ended.failure(COMPLAINT)
    return Verdict(Status.PASS)


CASES = ["clinfo", "clinfo --raw"]
SUITE = Suite(["clinfo"], lambda _: CASES, one_by_one(run), sample=CASES)
