"""Threads, forks and Ctrl-C."""

import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import kpipe

FILL = "kernel void fill(global int *x) { x[get_global_id(0)] = VALUE; }"

# The kernel ends only by being cancelled, and the timer can send its signal only if the GIL is free meanwhile.
INTERRUPTED = """
import os, signal, threading
import numpy as np, kpipe
spin = kpipe.compile("kernel void spin(global volatile int *x) { while (*x); }", language="opencl")["spin"]
spin.launch(np.zeros(1, np.int32), global_size=1)
for blocks in 1, 4:
    try:
        threading.Timer(0.3, os.killpg, (0, signal.SIGINT)).start()
        spin.launch(np.ones(1, np.int32), grid=blocks, block=1, step_limit=2**62, device="sim")
    except KeyboardInterrupt:
        print("interrupted")
kpipe.compile("kernel void k() {}", language="opencl")["k"].launch(global_size=1)
"""


def filled(value: int) -> list[int]:
    x = np.zeros(4, np.int32)
    kernel = kpipe.compile(FILL, language="opencl", flags=[f"-DVALUE={value}"])["fill"]
    kernel.launch(x, global_size=4, local_size=1, device="sim")
    return [*map(int, x)]


def test_threads_compile_and_launch_at_once() -> None:
    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(filled, range(16))] == [[value] * 4 for value in range(16)]


def test_threads_write_to_their_own_rows_of_one_array() -> None:
    source = "kernel void both(global int *a, global int *b) { ++*a; ++*b; }"
    both, rows = kpipe.compile(source, language="opencl")["both"], np.zeros((8, 1), np.int32)

    def count(row: int) -> None:
        for _ in range(50):
            both.launch(rows[row], rows[row + 4], global_size=1)

    with ThreadPoolExecutor(4) as pool:
        [*pool.map(count, range(4))]
    assert (rows == 50).all()


def test_a_forked_child_compiles_and_launches() -> None:
    assert filled(1) == [1] * 4
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(filled, [2]).get(timeout=120) == [2] * 4
    assert filled(3) == [3] * 4


def test_ctrl_c_stops_a_launch_and_the_session_goes_on() -> None:
    def as_a_terminal_would() -> None:
        os.setsid()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [sys.executable, "-c", INTERRUPTED]
    printed = subprocess.check_output(command, preexec_fn=as_a_terminal_would, text=True, timeout=120)
    assert printed == "interrupted\n" * 2
