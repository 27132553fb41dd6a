"""What the suites share: their settings, their outcomes, and ways to run and to install."""

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

HERE = Path(__file__).resolve().parent

Words = Sequence[str | Path]


@dataclass(frozen=True)
class Outcome:
    name: str
    state: str
    cause: str = ""


Rows = dict[str, list[Outcome]]


class Miss(Exception):
    """Its text is the cause."""


@dataclass(frozen=True)
class Setup:
    kpipe: Path
    cache: Path
    every: int
    only: str
    compilers: list[str]
    seconds: int

    @cached_property
    def toolkit(self) -> Path:
        report = json.loads(subprocess.run([self.kpipe, "setup", "--json"], capture_output=True, check=True).stdout)
        return next(Path(tool["path"]).parent for tool in report["tools"] if tool["name"] == "cuda-headers")

    def run(self, command: Words, env: dict[str, str] | None = None) -> str:
        """What it printed on standard output."""
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=self.seconds, env=env)
        except subprocess.TimeoutExpired:
            raise Miss(f"`{Path(command[0]).name}` ran out of time") from None
        if done.returncode != 0:
            lines = (done.stdout + done.stderr).strip().splitlines() or [f"exit status {done.returncode}"]
            raise Miss(next((line for line in lines if "error" in line), lines[-1])[:200])
        return done.stdout

    def environment(self, name: str, requirements: list[str]) -> Path:
        """The `python` of a virtual environment that has these packages."""
        python = self.cache / name / "bin/python"
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", self.cache / name], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "--disable-pip-version-check", *requirements], check=True)
        return python
