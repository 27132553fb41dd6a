"""Platforms, verdicts, and what a suite is."""

import enum
import os
import re
import signal
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


class Status(enum.Enum):
    PASS = "passes"
    FAIL = "fails"
    SKIP = "skips"


@dataclass(frozen=True)
class Verdict:
    status: Status
    # The cause of a miss, or the figures of a pass.
    note: str = ""
    # Whether it passed only once its buffers were padded.
    is_padded: bool = False


@dataclass(frozen=True)
class Ended:
    status: int
    # Both streams, without colours.
    text: str

    def failure(self, pattern: str = "error") -> Verdict:
        """Blames kpipe's first diagnostic, else the first line that matches, else the last."""
        lines = [line.strip() for line in self.text.splitlines() if line.strip()]
        matching = [line for wanted in (r"error\[", pattern) for line in lines if re.search(wanted, line, re.I)]
        return Verdict(Status.FAIL, (matching or lines[-1:] or [f"exit status {self.status}"])[0][:200])


@dataclass(frozen=True)
class Platform:
    """Shows a program one OpenCL platform."""

    prefix: list[str]
    environment: dict[str, str]
    caches: Path

    def run(self, command: Sequence[str | Path], seconds: int, folder: Path | None = None, **more: str) -> Ended:
        caches = {name: str(self.caches / name) for name in ("KPIPE_CACHE_DIR", "POCL_CACHE_DIR", "XDG_CACHE_HOME")}
        with subprocess.Popen(
            [*self.prefix, *command],
            cwd=folder,
            env=os.environ | self.environment | caches | more,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            try:
                output = process.communicate(timeout=seconds)[0]
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                return Ended(1, f"no end after {seconds} seconds")
        return Ended(process.returncode, re.sub(r"\x1b\[[0-9;]*m", "", output.decode(errors="replace")))


@dataclass(frozen=True)
class Setup:
    program: Path
    cache: Path
    piglit: Path | None
    kpipe: Platform
    pocl: Platform

    @staticmethod
    def create(program: Path, cache: Path, piglit: Path | None) -> "Setup":
        vendors = cache / "pocl-alone"
        vendors.mkdir(parents=True, exist_ok=True)
        (vendors / "pocl.icd").write_text("libpocl.so.2\n")
        kpipe = Platform([str(program), "exec", "--"], {}, cache / "kpipe")
        return Setup(program, cache, piglit, kpipe, Platform([], {"OCL_ICD_VENDORS": str(vendors)}, cache / "pocl"))


Run = Callable[[Setup, Platform, list[str]], dict[str, Verdict]]


@dataclass(frozen=True)
class Suite:
    # Debian's.
    packages: Sequence[str]
    cases: Callable[[Setup], list[str]]
    run: Run
    # What CI runs.
    sample: Sequence[str] = ()
    # Of the cases that PoCL passes, how many kpipe must.
    share: float = 1
    has_peer: bool = True
    # Whether a case skips only for a feature that the device does not advertise.
    skips_are_optional: bool = False


def one_by_one(run: Callable[[Setup, Platform, str], Verdict]) -> Run:
    return lambda setup, platform, cases: {case: run(setup, platform, case) for case in cases}
