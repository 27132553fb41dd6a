"""Whether the simulator's decoder takes all that nvcc makes for Hopper."""

import subprocess
from pathlib import Path

from builds import Compiler
from sources import Source


def run(sources: list[Source], kpipe: Compiler, nvcc: Compiler) -> bool:
    hoppers = [source for source in sources if source.arch == "sm_90a"]
    files = [nvcc.kept_ptx(source) for source in hoppers]
    decodes = Path(kpipe.command[0]).with_name("decodes")
    return not files or subprocess.run([decodes, *filter(None, files)]).returncode == 0
