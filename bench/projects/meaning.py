"""Whether kpipe makes of each file what nvcc makes of it."""

from collections import Counter

import modules
from builds import Compiler
from sources import Source

WIDTH = 200


def run(sources: list[Source], kpipe: Compiler, nvcc: Compiler) -> bool:
    counts: dict[str, Counter[str]] = {}
    for source in sources:
        count = counts.setdefault(source.project, Counter())
        count["files"] += 1
        if not nvcc.kept_ptx(source):
            print(f"{source.name}: nvcc does not build it", flush=True)
            continue
        theirs = modules.kernels(nvcc.output(source, "ptx"))
        build = kpipe.build(source, "ptx")
        if build.succeeded:
            misses = modules.differences(modules.kernels(build.output), theirs)
        else:
            misses = [line for line in build.log.splitlines() if line.startswith("error")] or ["fails"]
        count.update(built=1, same=not misses, kernels=len(theirs))
        if misses:
            print(f"{source.name}: {misses[0][:WIDTH]} ({len(misses)} in all)", flush=True)
    print("\n| Project | Files | nvcc builds | The same from kpipe | Their kernels |\n|---|---|---|---|---|")
    for project, count in counts.items():
        print(f"| {project} | {count['files']} | {count['built']} | {count['same']} | {count['kernels']} |")
    return all(0 < count["built"] == count["same"] for count in counts.values())
