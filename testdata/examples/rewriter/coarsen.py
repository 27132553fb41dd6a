#!/usr/bin/env python3
"""Rewrites CUDA so that each block does the work of FACTOR blocks: coarsen.py FILE FACTOR > NEW_FILE

Each kernel's body becomes a lambda, which a loop calls. `blockIdx.x` and `gridDim.x` keep their old values in
it, and each launch gets a smaller grid. Grids have one dimension, which FACTOR must divide.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Node = dict[str, Any]
Edit = tuple[int, int, str]


def edits(nodes: list[Node], factor: int) -> Iterator[Edit]:
    def in_kernel(node: Node) -> bool:
        return node.get("role") == "kernel" or ("parent" in node and in_kernel(nodes[node["parent"]]))

    for node in nodes:
        start, end = node["start"], node["end"]
        parent = nodes[node["parent"]] if "parent" in node else {}
        if node["kind"] == "CompoundStmt" and parent.get("role") == "kernel":
            loop = f"for (unsigned i = 0; i < {factor}; i++) {{ part_(blockIdx.x * {factor} + i); __syncthreads(); }}"
            # Each call gets its own copy of the parameters, as each block had.
            found = [
                (start, start, "{ auto part_ = [&](unsigned block_) { [=]() mutable "),
                (end, end, f"(); }}; {loop} }}"),
            ]
        elif node.get("name") == "blockIdx.x":
            found = [(start, end, "block_")]
        elif node.get("name") == "gridDim.x":
            found = [(start, end, f"(gridDim.x * {factor})")]
        elif parent.get("kind") == "LaunchConfiguration" and node["id"] == parent["id"] + 1:
            found = [(start, start, "dim3("), (end, end, f").x / {factor}")]
        else:
            continue
        is_index = node.get("role") == "index"
        if "file" in node or (is_index and ("macro" in node or not in_kernel(node))):
            sys.exit(f"line {node['line']}: can't rewrite a header, or an index in a macro or outside a kernel")
        yield from found


def main() -> None:
    if len(sys.argv) != 3 or not sys.argv[2].isdecimal() or int(sys.argv[2]) == 0:
        sys.exit(__doc__)
    command = [os.environ.get("KPIPE", "kpipe"), "ast", "--json", "-x", "cuda", "--", sys.argv[1]]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    if not report["ok"]:
        sys.exit("\n".join(diagnostic["message"] for diagnostic in report["diagnostics"]))
    source = Path(sys.argv[1]).read_bytes()
    # A template's instances repeat its ranges. Going backwards keeps the earlier ones valid.
    for start, end, text in sorted(set(edits(report["ast"]["nodes"], int(sys.argv[2]))), reverse=True):
        source = source[:start] + text.encode() + source[end:]
    sys.stdout.buffer.write(source)


if __name__ == "__main__":
    main()
