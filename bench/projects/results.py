"""Whether kernels give the same results from kpipe's PTX as from nvcc's, on the simulator."""

import tomllib
from array import array
from pathlib import Path
from typing import Any

import pipelines
from builds import Compiler
from sources import Source

# The two fuse other products, and under fast maths approximate other divisions.
TOLERANCE = 1e-5
# Neither ptxas nor a GPU has a part in this.
SIMULATED = ("--device", "sim", "--check", "races")


def outputs(kpipe: Compiler, ptx: Path, arch: str, buffers: Any, launches: list[Any]) -> list[list[float]]:
    """What each launch writes. Each has a buffer of its own for that."""
    folder, buffers, own = kpipe.folder / "results", dict(buffers), []
    for index, launch in enumerate(launches):
        written = "out" if "out" in launch["args"] else "ints"
        name = f"{written}{index}"
        buffers[name] = buffers[written]
        arguments = [name if argument == written else argument for argument in launch["args"]]
        own.append(launch | {"args": arguments, "save": {name: f"{index}.bin"}})
    pipeline = {"source": [{"path": str(ptx)}], "buffer": buffers, "launch": own}
    report = pipelines.report(kpipe.command[0], "run", pipeline, folder, "--arch", arch, *SIMULATED)
    if not report["ok"]:
        raise SystemExit(f"{ptx}: {pipelines.errors(report)}")
    kinds = ["f" if "out" in launch["args"] else "i" for launch in launches]
    return [list(array(kind, (folder / f"{index}.bin").read_bytes())) for index, kind in enumerate(kinds)]


def run(sources: list[Source], kpipe: Compiler, nvcc: Compiler) -> bool:
    plan = tomllib.loads(Path(__file__).with_name("launches.toml").read_text())
    verdicts = []
    for source in (source for source in sources if source.name in plan["launches"]):
        launches = plan["launches"][source.name]
        nvcc.kept_ptx(source)
        files = [kpipe.build(source, "ptx").output, nvcc.output(source, "ptx")]
        ours, theirs = (outputs(kpipe, ptx, source.arch, plan["buffer"], launches) for ptx in files)
        for launch, own, other in zip(launches, ours, theirs):
            scale = max(map(abs, other))
            if scale and all(abs(mine - wanted) <= TOLERANCE * scale for mine, wanted in zip(own, other)):
                verdicts.append("the same bits" if own == other else "the same but for rounding")
            else:
                verdicts.append("different")
                print(f"{source.name}: {launch['kernel']} gives other results, or none")
    counts = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in dict.fromkeys(verdicts))
    print(f"\nResults of {len(verdicts)} kernels: {counts}")
    return "different" not in verdicts
