"""How many PTX instructions the corpus's kernels execute, from kpipe and from nvcc."""

import shutil
import statistics
import tomllib
from pathlib import Path

import pipelines
from builds import Compiler
from sources import Source

CORPUS = Path(__file__).resolve().parents[2] / "testdata/corpus"
ARCH = "sm_90"


def count(kpipe: Compiler, compiler: Compiler, file: Path) -> int:
    """Also checks the results."""
    pipeline = tomllib.loads(file.with_name("pipeline.toml").read_text())
    pipeline["launch"] = [launch for launch in pipeline["launch"] if launch.get("source", ".cu").endswith(".cu")]
    # Only a launch in the file itself makes nvcc instantiate a template.
    instances = [f"auto *instance{n} = {launch['kernel']};" for n, launch in enumerate(pipeline["launch"])]
    folder = Path(shutil.copytree(file.parent, kpipe.folder / "executed", dirs_exist_ok=True))
    (folder / file.name).write_text("\n".join([file.read_text(), *instances]))
    build = compiler.build(Source("corpus", folder / file.name, ARCH, ()), "ptx")
    pipeline["source"] = [{"path": str(build.output)}]
    for launch in pipeline["launch"]:
        launch.pop("source", None)
    report = pipelines.report(kpipe.command[0], "stats", pipeline, folder, "--arch", ARCH)
    if not report["ok"]:
        raise SystemExit(f"{file.name} from {compiler.command[0]}: {build.log}{pipelines.errors(report)}")
    return sum(launch["run"]["warp_instructions"] for launch in report["launches"])


def run(kpipe: Compiler, nvcc: Compiler) -> bool:
    files = sorted(CORPUS.glob("*/*.cu"))
    ratios = {file.stem: count(kpipe, kpipe, file) / count(kpipe, nvcc, file) for file in files}
    mean = statistics.geometric_mean(ratios.values())
    print(f"\nThe corpus executes {mean:.3f} times the PTX instructions of nvcc's (geometric mean):")
    print(", ".join(f"{name} {ratio:.2f}" for name, ratio in sorted(ratios.items(), key=lambda pair: pair[1])))
    return True
