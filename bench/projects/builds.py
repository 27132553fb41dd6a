"""Runs nvcc and `kpipe nvcc` on the same command line, and measures them."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from sources import Source


@dataclass(frozen=True)
class Build:
    output: Path
    succeeded: bool
    log: str
    cpu_seconds: float
    wall_seconds: float
    # Of the largest process.
    peak_mib: float


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    folder: Path
    environment: dict[str, str] = field(default_factory=dict)

    def output(self, source: Source, kind: str) -> Path:
        return self.folder / f"{source.name}.{kind}"

    def build(self, source: Source, kind: str, *flags: str) -> Build:
        """`kind` is `ptx` or `cubin`."""
        output = self.output(source, kind)
        output.parent.mkdir(parents=True, exist_ok=True)
        output.unlink(missing_ok=True)
        command = [*self.command, f"-{kind}", f"-arch={source.arch}", *source.flags, *flags, str(source.path)]
        return self.measure([*command, "-o", str(output)], output)

    def kept_ptx(self, source: Source) -> Path | None:
        """From an earlier run if there was one. `None` if the file does not build."""
        output = self.output(source, "ptx")
        return output if output.exists() or self.build(source, "ptx").succeeded else None

    def measure(self, command: list[str], output: Path) -> Build:
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            start = time.monotonic()
            environment = os.environ | self.environment
            child = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
            _, status, used = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            wall_seconds = time.monotonic() - start
            log.seek(0)
            cpu_seconds = used.ru_utime + used.ru_stime
            return Build(output, child.returncode == 0, log.read(), cpu_seconds, wall_seconds, used.ru_maxrss / 1024)


def toolkit(kpipe: Path) -> Path:
    """The folder of the CUDA toolkit that kpipe uses, which has nvcc too."""
    subprocess.run([kpipe, "setup"], capture_output=True, check=True)
    report = json.loads(subprocess.run([kpipe, "doctor", "--json"], stdout=subprocess.PIPE).stdout)
    return next(Path(tool["path"]).parents[1] for tool in report["tools"] if tool["name"] == "ptxas")
