"""Sources, modules and kernels."""

import pickle
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kpipe

PACKAGE = Path(__file__).parents[1]
REPOSITORY = PACKAGE.parents[1]

SEVEN = {
    "cuda": "__global__ void k(int *out) { *out = 7; }",
    "opencl": "kernel void k(global int *out) { *out = 7; }",
    "llvm": 'target triple = "nvptx64-nvidia-cuda"\ndefine ptx_kernel void @k(ptr %p) { store i32 7, ptr %p ret void }',
    "ptx": ".version 8.0\n.target sm_80\n.address_size 64\n"
    ".visible .entry k(.param .u64 p) { .reg .b64 %p; ld.param.u64 %p, [p]; st.u32 [%p], 7; ret; }",
}


def result_of(kernel: kpipe.Kernel) -> int:
    out = np.zeros(1, np.int32)
    kernel.launch(out, grid=1, block=1)
    return int(out[0])


def test_the_example_runs() -> None:
    runpy.run_path(str(PACKAGE / "examples/saxpy.py"))


@pytest.mark.parametrize("page", ["README.md", "docs/library.md"])
def test_the_python_in_the_manual_runs(page: str) -> None:
    blocks = re.findall(r"```python\n(.*?)```", (REPOSITORY / page).read_text(), re.DOTALL)
    if not blocks:
        pytest.skip(f"{page} shows no Python")
    exec("\n".join(blocks), {})


@pytest.mark.parametrize("language", SEVEN)
def test_each_language_gives_ptx_a_cubin_and_a_result(language: str) -> None:
    kernel = kpipe.compile(SEVEN[language], language=language, arch="sm_90")["k"]
    assert f".entry {kernel.entry}" in kernel.ptx
    assert kernel.cubin.startswith(b"\x7fELF") and kernel.registers > 0 and kernel.arch == "sm_90"
    assert result_of(kernel) == 7


def test_a_file_tells_its_language_and_finds_headers_beside_it_and_in_memory(tmp_path: Path) -> None:
    (tmp_path / "near.h").write_text("#define NEAR 20")
    source = '#include "near.h"\n#include "far.h"\nkernel void k(global int *out) { *out = NEAR + FAR + FLAG; }'
    (tmp_path / "k.cl").write_text(source)
    module = kpipe.compile_file(tmp_path / "k.cl", flags=["-DFLAG=1"], headers={"far.h": "#define FAR 300"})
    assert result_of(module["k"]) == 321


def test_an_error_has_its_code_file_and_line() -> None:
    with pytest.raises(kpipe.CompileError) as caught:
        kpipe.compile('#include "a.h"', language="cuda", headers={"a.h": "\nint x = nothing;"})
    first = caught.value.diagnostics[0]
    assert (first.code, first.file, first.line) == ("source-error", "a.h", 2)
    assert "nothing" in first.message and "a.h:2" in str(caught.value)
    assert pickle.loads(pickle.dumps(caught.value)).diagnostics == caught.value.diagnostics


@pytest.mark.parametrize(
    "body", ['asm("no.such.instruction;");', "__shared__ volatile int big[20000]; big[*out] = 1; *out = big[2];"]
)
def test_what_only_ptxas_refuses_fails_the_compile(body: str) -> None:
    with pytest.raises(kpipe.CompileError):
        kpipe.compile(f"__global__ void k(int *out) {{ {body} }}", language="cuda")


def test_wrong_options_are_named(tmp_path: Path) -> None:
    with pytest.raises(ValueError, match="opencl, cuda"):
        kpipe.compile("", language="hip")
    with pytest.raises(ValueError, match="sm_12"):
        kpipe.compile("", language="cuda", arch="sm_12")
    with pytest.raises(kpipe.CompileError, match="unknown-language"):
        kpipe.compile("")
    with pytest.raises(kpipe.CompileError, match="missing-file"):
        kpipe.compile_file(tmp_path / "absent.cu")


def test_a_kernel_answers_to_a_pipelines_spellings() -> None:
    module = kpipe.compile(
        """namespace ns { __global__ void one(int *out) { *out = 1; } }
        template <typename T> __global__ void size(int *out) { *out = sizeof(T); }""",
        language="cuda",
    )
    assert [result_of(module[name]) for name in ("one", "ns::one", "size<short>", "size<size_t>")] == [1, 1, 2, 8]
    assert "one" in module and "two" not in module and len([*module]) == 3
    with pytest.raises(KeyError, match="did you mean `ns::one`"):
        module["onee"]


def test_kernels_share_their_variables_with_each_other_and_the_host() -> None:
    source = """__device__ int total;
    __global__ void add(int *out) { *out = ++total; }
    template <int N> __global__ void times(int *out) { *out = total *= N; }"""
    module = kpipe.compile(source, language="cuda", kernels=["times<3>"])
    module.variable("total", np.int32).write([10])
    assert [result_of(module[name]) for name in ("add", "times<3>", "add")] == [11, 33, 34]
    assert module.variable("total", np.int32).read().tolist() == [34]
    with pytest.raises(kpipe.CompileError, match="`kernels`"):
        module["times<2>"]


def test_the_command_comes_with_the_package() -> None:
    printed = subprocess.check_output([sys.executable, "-m", "kpipe", "--version"], text=True)
    assert printed == f"kpipe {kpipe.__version__}\n"
