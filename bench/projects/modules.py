"""What is compared of two compilers' modules: kernels, parameters, kinds of instruction, and resources."""

import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

# An instruction belongs to the first that it starts with.
FAMILIES = {
    "wgmma": "wgmma",
    "tcgen05": "tcgen05",
    "mma": "mma",
    "wmma.mma": "wmma",
    "ldmatrix": "ldmatrix",
    "stmatrix": "stmatrix",
    "movmatrix": "movmatrix",
    "cp.async.bulk.tensor": "tensor copy",
    "cp.reduce.async.bulk.tensor": "tensor copy",
    "cp.async.bulk": "bulk copy",
    "cp.reduce.async.bulk": "bulk copy",
    "cp.async": "asynchronous copy",
    "mbarrier": "mbarrier",
    "barrier.cluster": "cluster barrier",
    "bar.warp": "warp barrier",
    "barrier": "block barrier",
    "bar": "block barrier",
}
INSTRUCTION = re.compile(r"(?:^|[;{:]|@!?%?\w+)\s*(" + "|".join(map(re.escape, FAMILIES)) + r")\.", re.M)
FUNCTION = re.compile(r"^(?:\.\w+\s+)*\.(entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)\s*(\([^)]*\))?", re.M)
PARAMETER = re.compile(r"\.param\s+(?:\.align\s+(\d+)\s+)?\.[a-z]+(\d+)[^,\[]*(?:\[(\d+)\])?")
CALLEE = re.compile(r"\bcall(?:\.uni)?\s+(?:\([^)]*\)\s*,\s*)?([\w$]+)")

# The kinds of record in a cubin's section `.nv.info`.
REGISTERS, STACK, WITH_PAYLOAD = 0x2F, 0x12, 4


@dataclass(frozen=True)
class Kernel:
    # Each one's offset and size.
    parameters: tuple[tuple[int, int], ...]
    families: frozenset[str]


@dataclass(frozen=True)
class Resources:
    registers: int
    # Spills lie on it too.
    stack: int


def source_names(symbols: list[str]) -> list[str]:
    """Demangled, and without the namespace that nvcc makes up for each file's private names."""
    done = subprocess.run(["llvm-cxxfilt-22"], input="\n".join(symbols), text=True, stdout=subprocess.PIPE, check=True)
    return re.sub(r"_INTERNAL_\w+::", "", done.stdout).splitlines()


def layout(parameters: str) -> tuple[tuple[int, int], ...]:
    places, end = [], 0
    for align, bits, count in PARAMETER.findall(parameters):
        size = int(bits) // 8
        offset = end + -end % int(align or size)
        end = offset + size * int(count or 1)
        places.append((offset, end - offset))
    return tuple(places)


def kernels(ptx: Path) -> dict[str, Kernel]:
    text = re.sub(r"//.*", "", ptx.read_text())
    starts = list(FUNCTION.finditer(text))
    ends = [start.start() for start in starts[1:]] + [len(text)]
    # A function's definition comes after any declaration of it.
    bodies = {start[2]: text[start.end() : end] for start, end in zip(starts, ends)}

    def families(entry: str) -> frozenset[str]:
        reached = [entry]
        for name in reached:
            reached += (set(CALLEE.findall(bodies[name])) & bodies.keys()) - set(reached)
        return frozenset(FAMILIES[found] for name in reached for found in INSTRUCTION.findall(bodies[name]))

    entries = {start[2]: start[3] or "" for start in starts if start[1] == "entry"}
    described = [Kernel(layout(parameters), families(entry)) for entry, parameters in entries.items()]
    return dict(zip(source_names(list(entries)), described))


def differences(ours: dict[str, Kernel], theirs: dict[str, Kernel]) -> list[str]:
    found = [f"lacks the kernel {name}" for name in theirs if name not in ours]
    found += [f"has the extra kernel {name}" for name in ours if name not in theirs]
    for name in (name for name in theirs if name in ours):
        own, other = ours[name], theirs[name]
        if own.parameters != other.parameters:
            found.append(f"has other parameters, {own.parameters} for {other.parameters}, in {name}")
        if own.families != other.families:
            found.append(f"differs in {', '.join(sorted(own.families ^ other.families))}, in {name}")
    return found


def resources(cubin: Path) -> dict[str, Resources]:
    data = cubin.read_bytes()
    (table,) = struct.unpack_from("<Q", data, 0x28)
    count, names = struct.unpack_from("<HH", data, 0x3C)
    headers = [struct.unpack_from("<IIQQQQ", data, table + 64 * index) for index in range(count)]

    def string(section: int, at: int) -> str:
        return data[section + at : data.index(0, section + at)].decode()

    sections = {string(headers[names][4], header[0]): header[4:] for header in headers}
    at, size = sections.get(".nv.info", (0, 0))
    end, values = at + size, dict[int, dict[int, int]]()
    while at < end:
        form, kind, length = struct.unpack_from("<BBH", data, at)
        if kind in (REGISTERS, STACK):
            symbol, value = struct.unpack_from("<II", data, at + 4)
            values.setdefault(symbol, {})[kind] = value
        at += 4 + (length if form == WITH_PAYLOAD else 0)
    name_places = [struct.unpack_from("<I", data, sections[".symtab"][0] + 24 * symbol)[0] for symbol in values]
    symbols = [string(sections[".strtab"][0], place) for place in name_places]
    used = [Resources(value.get(REGISTERS, 0), value.get(STACK, 0)) for value in values.values()]
    return dict(zip(source_names(symbols), used))
