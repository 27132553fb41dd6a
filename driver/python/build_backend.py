"""What pip calls to build the package: maturin, after cargo has built the programs that the package carries."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import maturin

PROGRAMS = Path(__file__).parent / "kpipe" / "bin"

get_requires_for_build_wheel = maturin.get_requires_for_build_wheel
prepare_metadata_for_build_wheel = maturin.prepare_metadata_for_build_wheel


def _build_programs() -> None:
    command = "cargo build --release --locked --workspace --bin kpipe*"
    built = subprocess.run(
        [*command.split(), "--message-format=json-render-diagnostics"], stdout=subprocess.PIPE, check=True
    )
    PROGRAMS.mkdir(exist_ok=True)
    for line in built.stdout.splitlines():
        if program := json.loads(line).get("executable"):
            shutil.copy(program, PROGRAMS)


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None) -> str:
    try:
        _build_programs()
        return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))
    finally:
        shutil.rmtree(PROGRAMS, ignore_errors=True)
