"""darktable-cli develops a raw picture with OpenCL, and again without."""

import array
import math
import re
import struct
import tempfile
from pathlib import Path

from .common import Ended, Platform, Setup, Status, Suite, Verdict, one_by_one

WIDTH, HEIGHT = 192, 128
# In levels of 255. Its kernels are built with relaxed maths, and treat a picture's edge in their own way.
MEAN_LIMIT, INNER_LIMIT, EDGE = 0.25, 1.0, 12

BYTE, ASCII, SHORT, LONG, SIGNED_RATIONAL, RATIONAL = 1, 2, 3, 4, 10, 5
FORMATS = {BYTE: "B", ASCII: "B", SHORT: "H", LONG: "I", RATIONAL: "I", SIGNED_RATIONAL: "i"}


def sensor(x: int, y: int) -> int:
    """Coloured waves, through a Bayer filter."""
    colour = x % 2 + y % 2
    return int(1500 + 9000 * (1 + math.sin(x / (9 + 4 * colour) + colour) * math.cos(y / (13 - 2 * colour))))


def dng() -> bytes:
    pixels = array.array("H", (sensor(x, y) for y in range(HEIGHT) for x in range(WIDTH))).tobytes()
    xyz_to_srgb = [3241, -1537, -499, -969, 1876, 42, 56, -204, 1057]
    tags = {
        254: (LONG, [0]),  # the main image
        256: (LONG, [WIDTH]),
        257: (LONG, [HEIGHT]),
        258: (SHORT, [16]),  # bits
        259: (SHORT, [1]),  # not compressed
        262: (SHORT, [32803]),  # a colour filter array
        271: (ASCII, list(b"kpipe\0")),
        272: (ASCII, list(b"waves\0")),
        273: (LONG, [8]),  # where the pixels are
        277: (SHORT, [1]),  # samples
        278: (LONG, [HEIGHT]),  # rows in the strip
        279: (LONG, [len(pixels)]),
        33421: (SHORT, [2, 2]),  # the filter's size, and its colours
        33422: (BYTE, [0, 1, 1, 2]),
        50706: (BYTE, [1, 4, 0, 0]),  # DNG's version
        50708: (ASCII, list(b"kpipe waves\0")),
        50717: (SHORT, [65535]),  # white
        50721: (SIGNED_RATIONAL, [number for value in xyz_to_srgb for number in (value, 1000)]),
        50728: (RATIONAL, [1, 1] * 3),  # neutral
        50778: (SHORT, [21]),  # daylight
    }
    body, entries = pixels, b""
    for tag, (kind, values) in tags.items():
        data = struct.pack(f"<{len(values)}{FORMATS[kind]}", *values)
        if len(data) > 4:
            body, data = body + data, struct.pack("<I", 8 + len(body))
        count = len(values) // 2 if kind in (RATIONAL, SIGNED_RATIONAL) else len(values)
        entries += struct.pack("<HHI4s", tag, kind, count, data)
    return struct.pack("<2sHI", b"II", 42, 8 + len(body)) + body + struct.pack("<H", len(tags)) + entries + bytes(4)


def develop(platform: Platform, folder: Path, name: str, flags: str) -> tuple[Ended, list[float]]:
    settings = f"--configdir {name} --cachedir {name} --library :memory: --conf write_sidecar_files=never -d perf"
    ended = platform.run(f"darktable-cli in.dng {name}.pfm --core {settings} {flags}".split(), 900, folder)
    picture = folder / f"{name}.pfm"
    samples = picture.read_bytes().split(b"\n", 3)[3] if picture.exists() else b""
    return ended, [255 * sample for sample in array.array("f", samples)]


def run(_: Setup, platform: Platform, workflow: str) -> Verdict:
    with tempfile.TemporaryDirectory() as name:
        folder, choice = Path(name), f"--conf plugins/darkroom/workflow={workflow}"
        (folder / "in.dng").write_bytes(dng())
        # It would otherwise time the device, find it slower than the CPU, and leave it out.
        ended, own = develop(platform, folder, "opencl", f"{choice} --conf opencl=TRUE -d opencl")
        plain, wanted = develop(platform, folder, "cpu", f"{choice} --disable-opencl")
    on_device = re.findall(r"processed `(.*)' on GPU", ended.text)
    if ended.status or plain.status or not on_device or "falling back" in ended.text or len(own) != len(wanted):
        return ended.failure("falling back|set to OFF|not available")
    errors = [abs(one - other) for one, other in zip(own, wanted, strict=True)]
    rows = [errors[3 * (y * WIDTH + EDGE) : 3 * ((y + 1) * WIDTH - EDGE)] for y in range(EDGE, HEIGHT - EDGE)]
    mean, inner = sum(errors) / len(errors), max(max(row) for row in rows)
    agrees = mean <= MEAN_LIMIT and inner <= INNER_LIMIT and max(wanted) - min(wanted) > 50
    figures = f"of 255 levels it differs by {mean:.3f} on average, and by at most {inner:.3f} away from the edge"
    return Verdict(Status.PASS if agrees else Status.FAIL, f"{figures}; with OpenCL: {', '.join(on_device)}")


# darktable takes no device of the type CPU, so its own CPU path is the peer.
SUITE = Suite(["darktable"], lambda _: ["scene-referred", "display-referred"], one_by_one(run), has_peer=False)
