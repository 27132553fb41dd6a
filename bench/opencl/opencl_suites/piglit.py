"""piglit's own programs: its tests of the API, and its program tester on each of its kernels."""

import functools
import re
import subprocess
from pathlib import Path

from .common import Platform, Setup, Status, Suite, Verdict, one_by_one

TESTER = "cl-program-tester"
PADDING = "1024"
# Its library of helpers is linked with this.
PACKAGES = ["libegl1"]


@functools.cache
def unpacked(kpipe: Path) -> Path:
    return Path(subprocess.check_output([kpipe.with_name("piglit"), "--fetch"], text=True).strip())


def root(setup: Setup) -> Path:
    return setup.piglit or unpacked(setup.program)


def run(setup: Setup, platform: Platform, case: str) -> Verdict:
    """Some of its kernels overrun their buffers, which kpipe rightly refuses. They get a second try."""
    verdict = attempt(setup, platform, case, "0")
    if "error[out-of-bounds]" not in verdict.note:
        return verdict
    padded = attempt(setup, platform, case, PADDING)
    return Verdict(Status.PASS, verdict.note, is_padded=True) if padded.status == Status.PASS else padded


def attempt(setup: Setup, platform: Platform, case: str, padding: str) -> Verdict:
    folder = root(setup)
    command = [folder / "bin" / case] if case.startswith("cl-") else [folder / "bin" / TESTER, folder / case]
    ended = platform.run(command, 300, LD_LIBRARY_PATH=str(folder / "lib"), KPIPE_OPENCL_PADDING=padding)
    results = re.findall(r'PIGLIT: \{"result": "(\w+)"', ended.text)
    if results == ["pass"]:
        return Verdict(Status.PASS)
    if results == ["skip"]:
        return Verdict(Status.SKIP, ended.failure("skipping").note)
    return ended.failure("error at|fail")


def api_tests(setup: Setup) -> list[str]:
    return sorted(path.name for path in root(setup).glob("bin/cl-*") if path.name != TESTER)


def programs(setup: Setup) -> list[str]:
    folder = root(setup)
    paths = [path for part in ("tests/cl/program", "generated_tests/cl") for path in (folder / part).rglob("*")]
    return sorted(str(path.relative_to(folder)) for path in paths if path.suffix in (".cl", ".program_test"))


API_SAMPLE = [
    "cl-api-build-program",
    "cl-api-compile-program",
    "cl-api-create-buffer",
    "cl-api-create-image",
    "cl-api-create-program-with-binary",
    "cl-api-enqueue-copy-buffer-rect",
    "cl-api-enqueue-fill-image",
    "cl-api-enqueue-map-buffer",
    "cl-api-get-kernel-arg-info",
    "cl-api-get-mem-object-info",
    "cl-api-link-program",
    "cl-api-set-kernel-arg",
    "cl-program-predefined-macros",
]
PROGRAM_SAMPLE = [
    "tests/cl/program/build/fail/increment-float.cl",
    "tests/cl/program/execute/global-offset.cl",
    "tests/cl/program/execute/image-read-2d.cl",
    "tests/cl/program/execute/local-memory.cl",
]
API = Suite(PACKAGES, api_tests, one_by_one(run), API_SAMPLE, share=0.99)
PROGRAMS = Suite(PACKAGES, programs, one_by_one(run), PROGRAM_SAMPLE, share=0.99)
