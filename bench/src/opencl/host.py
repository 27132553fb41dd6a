"""Makes the OpenCL calls for the job in a folder. mod.rs writes the job, and reads the results."""

import json
import sys
import time
from pathlib import Path
from typing import Any, TypedDict

import pyopencl as cl  # type: ignore[import-not-found,import-untyped,unused-ignore]


class Format(TypedDict):
    extent: list[int]
    order: int
    type: int


class Argument(TypedDict, total=False):
    """One of these, or none for a null pointer. `image` is the parameter's type, beside `memory`."""

    memory: int
    image: str
    local: int
    sampler: int
    bytes: list[int]


class Launch(TypedDict):
    files: list[str]
    flags: list[str]
    kernel: str
    global_size: list[int]
    local_size: list[int]
    offset: list[int] | None
    args: list[Argument]
    results: list[int]


class Host:
    """Keeps the contents on the host between launches, since only a launch tells an image's type."""

    def __init__(self, platform: Any, formats: list[Format | None]) -> None:
        self.context = cl.Context(platform.get_devices()[:1])
        self.queue = cl.CommandQueue(self.context)
        self.formats = formats
        self.contents: list[bytearray] = []
        self.programs: dict[str, Any] = {}

    def kernel(self, launch: Launch) -> Any:
        text = "".join(f'#include "{Path(file).absolute()}"\n' for file in launch["files"])
        key = repr((text, launch["flags"]))
        if key not in self.programs:
            self.programs[key] = cl.Program(self.context, text).build(launch["flags"], cache_dir=False)
        return cl.Kernel(self.programs[key], launch["kernel"])

    def upload(self, index: int, image_type: str | None) -> Any:
        contents, pixels = self.contents[index], self.formats[index]
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        if pixels is None or image_type is None:
            return cl.Buffer(self.context, flags, hostbuf=contents)
        if image_type == "image1d_array_t":
            sys.exit("pyopencl gives every 1D image array one layer, so this pipeline can't run")
        layout, extent = cl.ImageFormat(pixels["order"], pixels["type"]), tuple(pixels["extent"])
        if image_type == "image1d_buffer_t":
            storage = cl.Buffer(self.context, flags, hostbuf=contents)
            return cl.Image(self.context, cl.mem_flags.READ_WRITE, layout, extent, buffer=storage)
        return cl.Image(self.context, flags, layout, extent, hostbuf=contents, is_array="array" in image_type)

    def download(self, index: int, memory: Any) -> None:
        pixels = self.formats[index]
        if pixels is None:
            cl.enqueue_copy(self.queue, self.contents[index], memory)
        elif len(pixels["extent"]) == 1:
            # pyopencl copies from no 1D image.
            region, shape = pixels["extent"], (len(self.contents[index]),)
            mapped = cl.enqueue_map_image(self.queue, memory, cl.map_flags.READ, (0,), region, shape, "u1")[0]
            self.contents[index][:] = mapped.tobytes()
        else:
            cl.enqueue_copy(self.queue, self.contents[index], memory, origin=(0,), region=pixels["extent"])

    def value(self, argument: Argument, memories: dict[int, Any]) -> Any:
        if "memory" in argument:
            index = argument["memory"]
            if index not in memories:
                memories[index] = self.upload(index, argument.get("image"))
            return memories[index]
        if "local" in argument:
            return cl.LocalMemory(argument["local"])
        if "sampler" in argument:
            flags = argument["sampler"]
            addressing = cl.addressing_mode.NONE + (flags >> 1 & 7)
            filtering = cl.filter_mode.LINEAR if flags & 0x20 else cl.filter_mode.NEAREST
            return cl.Sampler(self.context, bool(flags & 1), addressing, filtering)
        return bytes(argument["bytes"]) if "bytes" in argument else None

    def launch(self, launch: Launch) -> float:
        """Returns the seconds that the kernel took."""
        kernel = self.kernel(launch)
        memories: dict[int, Any] = {}
        values = [self.value(argument, memories) for argument in launch["args"]]
        for place, value in enumerate(values):
            kernel.set_arg(place, value)
        self.queue.finish()
        start = time.perf_counter()
        sizes = launch["global_size"], launch["local_size"], launch["offset"]
        cl.enqueue_nd_range_kernel(self.queue, kernel, *sizes).wait()
        seconds = time.perf_counter() - start
        for index, memory in memories.items():
            self.download(index, memory)
        return seconds


def main() -> None:
    folder = Path(sys.argv[1])
    job = json.loads((folder / "job.json").read_text(encoding="utf-8"))
    platforms = cl.get_platforms()
    fitting = [it for it in platforms if job["platform"].lower() in f"{it.name} {it.version}".lower()]
    if not fitting:
        sys.exit(
            f"no OpenCL platform is called `{job['platform']}`: there is {[it.name for it in platforms]}"
        )
    host = Host(fitting[0], job["memory"])
    seconds = [float("inf")] * len(job["launches"])
    for _ in range(job["repeats"]):
        host.contents = [
            bytearray((folder / f"{index}.in").read_bytes()) for index in range(len(job["memory"]))
        ]
        for number, launch in enumerate(job["launches"]):
            seconds[number] = min(seconds[number], host.launch(launch))
            for index in launch["results"]:
                (folder / f"{number}-{index}.out").write_bytes(host.contents[index])
    answer = {"platform": " ".join(fitting[0].version.split()[:4]), "seconds": seconds}
    (folder / "answer.json").write_text(json.dumps(answer), encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except cl.Error as error:
        sys.exit(f"OpenCL: {error}")
