"""A launch under the race checker, and what must come of it."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]


@dataclass
class Launch:
    """The buffer `out` starts as zeros, and must come to hold `expected`."""

    source: Path
    arch: str
    keys: str
    inputs: dict[str, Array]
    expected: Array
    tolerance: float = 0
    # The code of the error that a planted fault must draw instead.
    finding: str | None = None


def run(kpipe: str, launch: Launch) -> list[str]:
    """Gives what went wrong."""
    folder = launch.source.parent
    text = f'[target]\narch = "{launch.arch}"\n[[source]]\npath = "{launch.source.name}"\n'
    for name, array in {**launch.inputs, "out": np.zeros_like(launch.expected)}.items():
        np.save(folder / f"{name}.npy", array)
        text += f'[buffer.{name}]\nfile = "{name}.npy"\n'
    (folder / "pipeline.toml").write_text(f'{text}[[launch]]\n{launch.keys}\nsave.out = "got.npy"\n')
    done = subprocess.run([kpipe, "run", "--json", "--check", "races"], cwd=folder, capture_output=True, text=True)
    errors = [found for found in json.loads(done.stdout)["diagnostics"] if found["severity"] == "error"]
    said = [f"{found['code']}: {found['message']}" for found in errors]
    if launch.finding:
        return [] if any(found["code"] == launch.finding for found in errors) else [f"no {launch.finding}", *said]
    if done.returncode:
        return said
    error = np.abs(np.load(folder / "got.npy") - launch.expected.ravel()).max()
    return [] if error <= launch.tolerance else [f"wrong by {error}"]
