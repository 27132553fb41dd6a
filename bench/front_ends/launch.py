"""One launch of a front end's kernel, and the pipeline file that checks it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass
class Launch:
    kernel: str
    # Text or bitcode, to be linked.
    modules: Sequence[str | bytes]
    grid: int | list[int]
    block: int | list[int]
    buffers: dict[str, NDArray[Any]]
    # As in a pipeline file: a string names a buffer.
    args: list[Any]
    # Worked out with NumPy.
    expect: dict[str, NDArray[Any]]
    shared: int = 0
    tolerance: dict[str, float] = field(default_factory=dict)

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        files = []
        for number, module in enumerate(self.modules):
            files.append(f"module{number}.{'ll' if isinstance(module, str) else 'bc'}")
            (folder / files[-1]).write_bytes(module.encode() if isinstance(module, str) else module)
        lines = ['[target]\narch = "sm_90"', f"[[source]]\nconcat = {json.dumps(files)}"]
        for name, contents in self.buffers.items():
            np.save(folder / f"{name}.npy", contents)
            lines.append(f'[buffer.{name}]\nfile = "{name}.npy"')
        lines.append("[[launch]]")
        keys = {"kernel": self.kernel, "grid": self.grid, "block": self.block, "shared": self.shared}
        lines += [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
        lines.append(f"args = {json.dumps(self.args)}".replace("null", "{ null = true }"))
        tolerance = "".join(f", {key} = {value}" for key, value in self.tolerance.items())
        for name, contents in self.expect.items():
            np.save(folder / f"{name}.wanted.npy", contents.astype(self.buffers[name].dtype))
            lines.append(f'expect.{name} = {{ file = "{name}.wanted.npy"{tolerance} }}')
        (folder / "pipeline.toml").write_text("\n".join(lines) + "\n")
