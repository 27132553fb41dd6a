"""A pytest plugin that runs a fixed sample of a suite, and appends each test's outcome to a file of JSON lines.

A test that crashes, hangs or spoils its CUDA context ends the process. The next process goes on after it.
"""

import ctypes
import faulthandler
import json
import os
import zlib
from collections.abc import Generator
from pathlib import Path

import pytest

RESULTS = Path(os.environ["RECORDER_RESULTS"])
EVERY = int(os.environ["RECORDER_EVERY"])
SECONDS = float(os.environ["RECORDER_SECONDS"])
# The statuses from here to 719 are a kernel's faults, which last.
FIRST_FAULT = 700

reports: list[pytest.TestReport] = []


def name_of(item: pytest.Item) -> str:
    return f"{item.path.stem}::{item.nodeid.partition('::')[2]}"


def record(name: str, outcome: str, cause: str = "") -> None:
    with RESULTS.open("a") as file:
        print(json.dumps({"name": name, "outcome": outcome, "cause": cause}), file=file)


@pytest.fixture(scope="class")
def initialize_from_pytest_config(request: pytest.FixtureRequest) -> None:
    """numba-cuda's tests ask for this, and its wheel leaves out the file that has it."""
    request.cls._dump_failed_filechecks = False


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if report.failed:
        record(report.nodeid.rpartition("/")[2], "failed", str(report.longrepr).splitlines()[-1].removeprefix("E   "))


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    done = {json.loads(line)["name"] for line in RESULTS.read_text().splitlines()}
    names = [name_of(item) for item in items]
    items[:] = [item for item, name in zip(items, names) if zlib.crc32(name.encode()) % EVERY == 0 and name not in done]


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    reports.append(report)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    name = name_of(item)
    record(name, "failed", "crashed, or ran out of time")
    reports.clear()
    faulthandler.dump_traceback_later(SECONDS, exit=True)
    result = yield
    faulthandler.cancel_dump_traceback_later()
    if failed := [report for report in reports if report.failed]:
        crash = getattr(failed[0].longrepr, "reprcrash", None)
        record(name, "failed", crash.message if crash else str(failed[0].longrepr))
    else:
        record(name, "passed" if any(it.when == "call" and it.passed for it in reports) else "skipped")
    if FIRST_FAULT <= ctypes.CDLL("libcuda.so.1").cuCtxSynchronize() < FIRST_FAULT + 20:
        os._exit(1)
    return result
