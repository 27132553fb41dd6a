"""Python's clients of the driver: numba-cuda's and PyCUDA's own tests, and a network that tinygrad trains."""

import json
import math
import os
import re
import shutil
import subprocess

from compiled_suites import attempt
from outcomes import HERE, Miss, Outcome, Rows, Setup, Words

TESTING = ["pytest==9.2.0", "numpy==2.4.6"]
NUMBA = ["numba-cuda==0.30.4", "numba==0.68.1", "cuda-bindings==13.5.1", "cuda-core==1.3.1", "cffi==2.1.1"]
NUMBA += ["nvidia-nvjitlink==13.5.79", "filecheck==1.0.6", "ml_dtypes==0.7.0", "psutil==7.2.2"]
TOOLKIT = ["cuda-toolkit[cccl,cudart,nvrtc,nvvm]==13.5.1"]
PYCUDA = "2026.1"
TO_BUILD_PYCUDA = ["setuptools", "wheel", "nvidia-cuda-profiler-api==13.0.*", "nvidia-curand==10.4.5.76"]
TINYGRAD = ["tinygrad==0.14.0"]

# The tests that are left out, by their names or by why they fail.
NEEDS_CUPY = r"No module named 'cupy'"
NEEDS_DYNAMIC_PARALLELISM = r"test_recursive_launch|test_jit_link_module"


def run_tests(setup: Setup, name: str, pytest: Words, left_out: str, env: dict[str, str]) -> list[Outcome]:
    """Starts pytest again for as long as a test ends it."""
    results = setup.cache / f"{name}.jsonl"
    results.write_text("")
    env = env | {
        "PYTHONPATH": str(HERE),
        "RECORDER_RESULTS": str(results),
        "RECORDER_EVERY": str(setup.every),
        "RECORDER_SECONDS": str(setup.seconds),
    }
    options = ["-q", "-p", "recorder", "-p", "no:cacheprovider", "--tb=short", "--continue-on-collection-errors"]
    latest: dict[str, dict[str, str]] = {}
    with (setup.cache / f"{name}.log").open("w") as log:
        while True:
            subprocess.run([setup.kpipe, "exec", "--", *pytest, *options], env=os.environ | env, stdout=log, stderr=log)
            known = len(latest)
            latest = {line["name"]: line for line in map(json.loads, results.read_text().splitlines())}
            if len(latest) == known:
                break
    outcomes = []
    for test, line in latest.items():
        state = "skipped" if re.search(left_out, f"{test} {line['cause']}") else line["outcome"]
        outcomes.append(Outcome(test, state, line["cause"].partition("\n")[0][:160]))
    return outcomes


def numba(setup: Setup) -> Rows:
    python = setup.environment("numba", NUMBA + TOOLKIT + TESTING)
    # numba-cuda takes the place of `numba.cuda` through an import hook, and pytest's own hook would come first.
    start = "import numba.cuda, pytest; pytest.main()"
    pytest: Words = [python, "-c", start, "-o", "consider_namespace_packages=true"]
    return {"numba-cuda": run_tests(setup, "numba", [*pytest, "--pyargs", "numba.cuda.tests.cudapy"], NEEDS_CUPY, {})}


def pycuda(setup: Setup) -> Rows:
    python = setup.environment("pycuda", [*TESTING, *TO_BUILD_PYCUDA])
    nvidias = next(python.parent.parent.glob("lib/*/site-packages/nvidia/cu13"))
    source = setup.cache / f"pycuda-{PYCUDA}"
    cubins = setup.cache / "pycuda-cubins"
    cubins.mkdir(exist_ok=True)
    env = {"PATH": f"{setup.toolkit}/bin:{os.environ['PATH']}", "PYCUDA_CACHE_DIR": str(cubins)}
    env["NVCC_APPEND_FLAGS"] = f"-I{nvidias}/include"
    if subprocess.run([python, "-m", "pip", "show", "-q", "pycuda"], stderr=subprocess.DEVNULL).returncode != 0:
        pip = [str(python), "-m", "pip", "-q", "--disable-pip-version-check"]
        fetch = ["download", "--no-deps", "--no-build-isolation", f"pycuda=={PYCUDA}"]
        subprocess.run([*pip, *fetch], env=os.environ | env, check=True)
        shutil.unpack_archive(f"{source}.tar.gz", setup.cache)
        settings = {
            "CUDA_ROOT": str(setup.toolkit),
            "CURAND_LIB_DIR": [f"{nvidias}/lib"],
            "CURAND_LIBNAME": [":libcurand.so.10"],
            "CXXFLAGS": ["-O0", "-g0", "-w", f"-I{nvidias}/include"],
            "LDFLAGS": [f"-Wl,-rpath,{nvidias}/lib"],
        }
        (source / "siteconf.py").write_text("".join(f"{key} = {value!r}\n" for key, value in settings.items()))
        subprocess.run([*pip, "install", "--no-build-isolation", source], env=os.environ | env, check=True)
    tests = [source / "test" / f"test_{part}.py" for part in ("driver", "gpuarray")]
    return {"PyCUDA": run_tests(setup, "pycuda", [python, "-m", "pytest", *tests], NEEDS_DYNAMIC_PARALLELISM, env)}


def tinygrad(setup: Setup) -> Rows:
    python = setup.environment("numba", TINYGRAD + TOOLKIT + TESTING)
    libraries = next(python.parent.parent.glob("lib/*/site-packages/nvidia/cu13/lib"))

    def losses(command: Words, device: str) -> list[float]:
        env = os.environ | {"DEV": device, "CC": "clang-22", "LD_LIBRARY_PATH": str(libraries), "CACHELEVEL": "0"}
        return [float(word) for word in setup.run([*command, python, HERE / "train.py"], env).split()]

    def train() -> None:
        on_cpu, on_cuda = losses([], "CPU"), losses([setup.kpipe, "exec", "--"], "CUDA")
        print(f"tinygrad's loss: from {on_cpu[0]} to {on_cpu[-1]} on its CPU back end, and to {on_cuda[-1]} on CUDA")
        if on_cpu[-1] > on_cpu[0] / 2:
            raise Miss("the network did not learn")
        if not all(math.isclose(one, other, rel_tol=1e-3) for one, other in zip(on_cpu, on_cuda, strict=True)):
            raise Miss("the losses differ from those of the CPU back end")

    return {"tinygrad": [attempt("tinygrad", "training", train)]}
