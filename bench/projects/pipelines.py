"""Runs a pipeline, given as a table, on the simulator."""

import json
import subprocess
from pathlib import Path
from typing import Any


def spell(value: object) -> str:
    """As TOML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {spell(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(spell, value)) + "]"
    return json.dumps(value)


def report(kpipe: str, command: str, pipeline: dict[str, Any], folder: Path, *flags: str) -> Any:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pipeline.toml").write_text("".join(f"{key} = {spell(value)}\n" for key, value in pipeline.items()))
    return json.loads(subprocess.run([kpipe, command, folder, "--json", *flags], stdout=subprocess.PIPE).stdout)


def errors(report: Any) -> list[str]:
    return [said["message"] for said in report["diagnostics"] if said["severity"] == "error"]
