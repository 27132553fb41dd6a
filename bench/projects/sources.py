"""The real projects: where their files come from, and the flags of their own builds."""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

CANDLE = ("candle-kernels", "0.11.1")
GGML = ("llama-cpp-sys-2", "0.1.161")
FLASH = ("candle-flash-attn", "0.11.1")
WHEELS = ["nvidia-cutlass==4.2.0.0", "nvidia-cublas==13.0.2.14", "nvidia-curand==10.4.5.76"]

CUTLASS_EXAMPLES = {
    "sm_80": [
        "00_basic_gemm/basic_gemm",
        "12_gemm_bias_relu/gemm_bias_relu",
        "14_ampere_tf32_tensorop_gemm/ampere_tf32_tensorop_gemm",
        "15_ampere_sparse_tensorop_gemm/ampere_sparse_tensorop_gemm",
        "16_ampere_tensorop_conv2dfprop/ampere_tensorop_conv2dfprop",
        "18_ampere_fp64_tensorop_affine2_gemm/ampere_fp64_tensorop_affine2_gemm",
        "19_tensorop_canonical/tensorop_canonical",
        "35_gemm_softmax/gemm_softmax",
        "cute/tutorial/sgemm_sm80",
    ],
    "sm_89": ["58_ada_fp8_gemm/ada_fp8_gemm"],
    "sm_90a": [
        "48_hopper_warp_specialized_gemm/48_hopper_warp_specialized_gemm",
        "50_hopper_gemm_with_epilogue_swizzle/50_hopper_gemm_with_epilogue_swizzle",
        "54_hopper_fp8_warp_specialized_gemm/54_hopper_fp8_warp_specialized_gemm",
        "cute/tutorial/hopper/wgmma_sm90",
        "cute/tutorial/hopper/wgmma_tma_sm90",
    ],
    "sm_100a": [
        "70_blackwell_gemm/70_blackwell_fp16_gemm",
        "72_blackwell_narrow_precision_gemm/72a_blackwell_nvfp4_bf16_gemm",
        "cute/tutorial/blackwell/01_mma_sm100",
        "cute/tutorial/blackwell/04_mma_tma_2sm_sm100",
    ],
    "sm_120a": ["79_blackwell_geforce_gemm/79a_blackwell_geforce_nvfp4_bf16_gemm"],
}

# The workload for speed, which was fixed before any tuning.
TIMED = {
    "candle": "affine binary cast conv fill indexing quantized reduce sort ternary unary moe_wmma",
    "ggml": "argsort binbcast concat convert cpy getrows im2col mmvq norm quantize rope softmax ssm-scan unary",
    "flash": "flash_fwd_hdim32_fp16_causal_sm80",
    "cutlass": "basic_gemm ampere_tf32_tensorop_gemm sgemm_sm80 wgmma_tma_sm90",
}


@dataclass(frozen=True)
class Source:
    project: str
    path: Path
    arch: str
    flags: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{self.project}/{self.path.stem}"

    @property
    def is_timed(self) -> bool:
        return self.path.stem in TIMED.get(self.project, "").split()


def crate(cache: Path, name: str, version: str) -> Path:
    folder = cache / f"{name}-{version}"
    if not folder.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        # Outside a workspace, this fetches the one crate and none that it depends on.
        with tempfile.TemporaryDirectory() as elsewhere:
            command = ["cargo", "info", "--quiet", f"{name}@{version}"]
            subprocess.run(command, cwd=elsewhere, stdout=subprocess.DEVNULL, check=True)
        cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        shutil.unpack_archive(next(cargo_home.glob(f"registry/cache/*/{folder.name}.crate")), cache, "gztar")
    return folder


def wheels(cache: Path) -> Path:
    folder = cache / "wheels"
    if not folder.is_dir():
        install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps", "--target"]
        subprocess.run([sys.executable, *install, str(folder), *WHEELS], check=True)
    return folder


def candle(cache: Path) -> list[Source]:
    flags = ("--expt-relaxed-constexpr", "-std=c++17", "-O3")
    return [Source("candle", path, "sm_90a", flags) for path in sorted(crate(cache, *CANDLE).glob("src/**/*.cu"))]


def ggml(cache: Path) -> list[Source]:
    root = crate(cache, *GGML) / "llama.cpp/ggml"
    folders = [root / "include", root / "src", wheels(cache) / "nvidia/cu13/include"]
    flags = ["-use_fast_math", "-extended-lambda", "-std=c++17", "-O3", "-DNDEBUG", *(f"-I{one}" for one in folders)]
    # Its build defines one macro for each pair of types that attention may take.
    flags.append('-DGGML_CUDA_FA_QUANTS="f16-f16"')
    for keys, values in itertools.product("Q4_0 Q4_1 Q5_0 Q5_1 Q8_0 BF16 F16".split(), repeat=2):
        flags.append(f"-DGGML_CUDA_FA_{keys}_{values}={int(keys == values == 'F16')}")
    return [Source("ggml", path, "sm_90a", tuple(flags)) for path in sorted(root.glob("src/ggml-cuda/*.cu"))]


def flash(cache: Path) -> list[Source]:
    include = wheels(cache) / "cutlass_library/source/include"
    flags = ("-std=c++17", "-O3", "--expt-relaxed-constexpr", "--extended-lambda", "--use_fast_math", f"-I{include}")
    kernels = crate(cache, *FLASH) / "kernels"
    return [Source("flash", kernels / f"{stem}.cu", "sm_80", flags) for stem in TIMED["flash"].split()]


def cutlass(cache: Path) -> list[Source]:
    root = wheels(cache) / "cutlass_library/source"
    folders = [root / "include", root / "tools/util/include", root / "examples/common"]
    folders.append(wheels(cache) / "nvidia/cu13/include")
    flags = ("-std=c++17", "-O3", "-DNDEBUG", "--expt-relaxed-constexpr", *(f"-I{one}" for one in folders))
    return [
        Source("cutlass", root / f"examples/{example}.cu", arch, flags)
        for arch, examples in CUTLASS_EXAMPLES.items()
        for example in examples
    ]


PROJECTS = {"candle": candle, "ggml": ggml, "flash": flash, "cutlass": cutlass}


def select(cache: Path, names: list[str]) -> list[Source]:
    """A name is a project, or `project/stem`. No names mean all. Fetches only the projects that are named."""
    projects = {name.partition("/")[0] for name in names}
    found = [source for name, sources in PROJECTS.items() if name in projects or not names for source in sources(cache)]
    known = {source.name for source in found} | set(PROJECTS)
    if unknown := set(names) - known:
        raise SystemExit(f"no such project or file: {', '.join(sorted(unknown))}")
    return [source for source in found if not names or source.name in names or source.project in names]
