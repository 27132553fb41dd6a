#!/usr/bin/env python3
"""Times `kpipe reduce` beside llvm-reduce with a script, and a step of `kpipe bisect passes` beside a build."""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SMALL_LINES = 30
# The peer is stopped once it has had this many times kpipe's time.
PATIENCE = 5
PLUGIN = '[passes]\nplugins = ["plugin.so"]\n'
# What a user would write: the kernel is wrong if the plugin's build differs from an unoptimized one.
SCRIPT = """#!/bin/sh
cp "$1" candidate.ll && "$KPIPE" run plain.toml --no-cache -j1 --check races >/dev/null 2>&1 &&
"$KPIPE" run broken.toml --no-cache -j1 --json | grep -q '"wrong-result"'
"""


def long_kernel() -> tuple[str, list[int]]:
    """500 lines with one subtraction, which the plugin turns around; and what it makes of 1 to 8."""
    choose, values = random.Random(1), list(range(1, 9))
    lines = ['target triple = "nvptx64-nvidia-cuda"', "define ptx_kernel void @k(ptr %x) {"]
    lines += [f"  %p{index} = getelementptr i32, ptr %x, i32 {index}" for index in range(8)]
    for step in range(122):
        one, other = choose.sample(range(8), 2)
        name = "sub" if step == 100 else choose.choice(["add", "xor"])
        left, right = values[one], values[other]
        values[one] = {"sub": left - right, "add": left + right, "xor": left ^ right}[name] % 2**32
        lines += [f"  %a{step} = load volatile i32, ptr %p{one}", f"  %b{step} = load volatile i32, ptr %p{other}"]
        lines += [f"  %c{step} = {name} i32 %a{step}, %b{step}", f"  store volatile i32 %c{step}, ptr %p{one}"]
    return "\n".join([*lines, "  ret void", "}\n"]), values


def pipeline(source: str, last: str, kernel: str = "k", flags: str = "") -> str:
    buffer = f'[buffer.x]\ntype = "u32"\ndata = {list(range(1, 9))}\n'
    launch = f'[[launch]]\nkernel = "{kernel}"\ngrid = 1\nblock = 1\nargs = ["x"]\n{last}\n'
    return f'[[source]]\npath = "{source}"\nflags = [{flags}]\n{buffer}{launch}'


def timed(*command: str) -> tuple[float, str]:
    start = time.monotonic()
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return time.monotonic() - start, output


def compare_reducers(kpipe: str) -> bool:
    text, values = long_kernel()
    Path("long.ll").write_text(text)
    Path("pipeline.toml").write_text(PLUGIN + pipeline("long.ll", f"expect.x = {values}"))
    ours, output = timed(kpipe, "reduce", "-j1", "--json")
    lines = json.loads(output)["reduction"]["lines_after"]
    print(f"kpipe reduce: {len(text.splitlines())} lines to {lines} in {ours:.1f} s")

    Path("plain.toml").write_text(pipeline("candidate.ll", 'save.x = "x.bin"', flags='"-O0"'))
    Path("broken.toml").write_text(PLUGIN + pipeline("candidate.ll", 'expect.x = { file = "x.bin" }'))
    Path("test.sh").write_text(SCRIPT)
    Path("test.sh").chmod(0o755)
    result, start = Path("theirs.ll"), time.monotonic()
    command = ["llvm-reduce-22", "--test", "./test.sh", "-o", str(result), "long.ll"]
    peer = subprocess.Popen(command, env=os.environ | {"KPIPE": kpipe}, stderr=subprocess.DEVNULL)
    left = len(text.splitlines())
    # It too only has to get that small, and need not finish.
    while left >= SMALL_LINES and peer.poll() is None and time.monotonic() - start < PATIENCE * ours:
        time.sleep(0.05)
        left = (result.exists() and len(result.read_text().splitlines())) or left
    theirs = time.monotonic() - start
    peer.kill()
    print(f"llvm-reduce with a script: to {left} lines in {theirs:.1f} s, {theirs / ours:.1f} times as long")
    return bool(lines < SMALL_LINES and ours <= theirs)


def compare_steps(kpipe: str) -> bool:
    body = "for (int i = 1; i < 8; i++) x[0] += x[i] * {0}; x[1] = x[2] - x[0];"
    kernels = (f'extern "C" __global__ void k{n}(unsigned *x) {{ {body.format(n + 2)} }}\n' for n in range(100))
    Path("many.cu").write_text("".join(kernels))
    first = 1 + sum(range(2, 9)) * 52
    expected = [first, (3 - first) % 2**32, *range(3, 9)]
    Path("pipeline.toml").write_text(PLUGIN + pipeline("many.cu", f"expect.x = {expected}", "k50"))
    builds = [timed(kpipe, "build", "--kernel=k50", "--no-cache", "-j1")[0] for _ in range(8)][1:]

    # A step is printed as it ends, but for the first, which is printed with the second.
    with subprocess.Popen([kpipe, "bisect", "passes", "-j1"], stdout=subprocess.PIPE, text=True) as bisection:
        ends = [time.monotonic() for line in bisection.stdout or [] if " pass runs" in line]
    steps = [later - earlier for earlier, later in zip(ends[1:], ends[2:])]
    step, build = statistics.median(steps), statistics.median(builds)
    print(f"A step on one kernel of 100: {step * 1e3:.0f} ms ({min(steps) * 1e3:.0f} to {max(steps) * 1e3:.0f})")
    print(f"That kernel's own build: {build * 1e3:.0f} ms. A step takes {step / build:.2f} times as long")
    return bisection.returncode == 0 and step <= 2 * build


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kpipe", type=Path, default=ROOT / "target/release/kpipe")
    kpipe = str(parser.parse_args().kpipe.resolve())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(KPIPE_CACHE_DIR=f"{folder}/cache", CUDA_VISIBLE_DEVICES="")
        flags = timed("llvm-config-22", "--cxxflags")[1].split()
        timed("clang++-22", *flags, "-shared", "-fPIC", "-o", "plugin.so", f"{ROOT}/testdata/plugins/miscompile.cpp")
        return int(not all([compare_reducers(kpipe), compare_steps(kpipe)]))


if __name__ == "__main__":
    sys.exit(main())
