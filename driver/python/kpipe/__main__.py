"""The `kpipe` command, as the package installs it."""

import importlib.util
import os
import signal
import sys

from ._compiler import PROGRAMS


def main() -> None:
    # Python ignores these, and a program that it starts would inherit that.
    for ignored in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored, signal.SIG_DFL)
    # `setup` fetches with the pip of `python3`, and this Python may be the only one that has a pip.
    if "setup" in sys.argv[1:2] and importlib.util.find_spec("pip"):
        os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    os.execv(PROGRAMS / "kpipe", ["kpipe", *sys.argv[1:]])


def nvcc() -> None:
    sys.argv.insert(1, "nvcc")
    main()


if __name__ == "__main__":
    main()
