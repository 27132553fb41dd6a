"""pyopencl's test suite, from its source archive, run against its wheel."""

import functools
import re
import subprocess
import tarfile
import tempfile
import venv
from pathlib import Path
from xml.etree import ElementTree

from .common import Platform, Setup, Status, Suite, Verdict

REQUIREMENTS = Path(__file__).resolve().parents[1] / "requirements.txt"
PACKAGES = ["python3-venv"]
PYTEST = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "-W", "ignore", "--rootdir", "."]
# The tests' names have the device's in them.
DEVICE = re.compile(r"<[^\[\]]*>")


@functools.cache
def python(cache: Path) -> Path:
    program = cache / "packages" / "bin" / "python"
    if not program.exists():
        venv.create(cache / "packages", with_pip=True)
    pip(program, "install", "-r", str(REQUIREMENTS))
    return program


def pip(program: Path, *arguments: str) -> None:
    subprocess.run([program, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments], check=True)


def tests(cache: Path) -> Path:
    pin = next(line for line in REQUIREMENTS.read_text().split() if line.startswith("pyopencl=="))
    name = pin.replace("==", "-")
    if not (cache / name).exists():
        pip(python(cache), "download", "--no-deps", "--no-binary", "pyopencl", "--dest", str(cache), pin)
        with tarfile.open(cache / f"{name}.tar.gz") as archive:
            archive.extractall(cache, [file for file in archive if file.name.startswith(f"{name}/test/")])
    return cache / name / "test"


def collect(setup: Setup, platform: Platform) -> dict[str, str]:
    """Each test's name for pytest, by its name on any device."""
    listing = platform.run([python(setup.cache), *PYTEST, "--collect-only"], 300, tests(setup.cache))
    return {DEVICE.sub("", line): line for line in listing.text.splitlines() if "::" in line}


def run_together(setup: Setup, platform: Platform, names: list[str]) -> dict[str, Verdict]:
    with tempfile.NamedTemporaryFile(suffix=".xml") as report:
        command: list[str | Path] = [python(setup.cache), *PYTEST, f"--junitxml={report.name}", *names]
        ended = platform.run(command, 3600, tests(setup.cache))
        text = Path(report.name).read_text()
    if not text:
        return {DEVICE.sub("", name): ended.failure() for name in names}
    verdicts = {}
    for case in ElementTree.fromstring(text).iter("testcase"):
        name = DEVICE.sub("", f"{case.get('classname')}.py::{case.get('name')}")
        verdicts[name] = Verdict(Status.PASS)
        for tag, status in (("skipped", Status.SKIP), ("failure", Status.FAIL), ("error", Status.FAIL)):
            if (found := case.find(tag)) is not None:
                verdicts[name] = Verdict(status, " ".join(found.get("message", "").split())[:200])
    return verdicts


def run(setup: Setup, platform: Platform, cases: list[str]) -> dict[str, Verdict]:
    known = collect(setup, platform)
    verdicts = dict.fromkeys(cases, Verdict(Status.FAIL, "pytest did not run it"))
    # A file at a time, so that a crash costs no more than that.
    for file in sorted({case.split("::")[0] for case in cases if case in known}):
        verdicts |= run_together(setup, platform, [known[c] for c in cases if c in known and c.startswith(file)])
    return verdicts


SUITE = Suite(PACKAGES, lambda setup: list(collect(setup, setup.kpipe)), run, share=0.98, skips_are_optional=True)
