"""From a source to a module."""

import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._device import Buffer, Device
from ._errors import Diagnostic, LaunchError, UnknownKernel
from ._kernel import Kernel

PROGRAMS = Path(__file__).resolve().parent / "bin"


class Module:
    """A compiled source. `module[name]` takes any spelling that a pipeline's `kernel` takes."""

    def __init__(self, native: _native.Module) -> None:
        self._native = native
        self._kernels: dict[str, Kernel] = {}

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            try:
                self._kernels[name] = Kernel(self._native.kernel(name))
            except LaunchError as error:
                raise UnknownKernel(str(error), error.diagnostics) from None
        return self._kernels[name]

    def __contains__(self, name: str) -> bool:
        try:
            self._native.kernel(name)
        except LaunchError:
            return False
        return True

    def __iter__(self) -> Iterator[str]:
        """The kernels' names. A CUDA template is among them once it has been instantiated."""
        return iter(self._native.kernel_names())

    def __repr__(self) -> str:
        return f"<kpipe.Module of {', '.join(self)}>"

    @property
    def warnings(self) -> list[Diagnostic]:
        return self._native.warnings()

    def variable(self, name: str, dtype: DTypeLike = np.uint8, *, device: Device | str = "auto") -> Buffer:
        """The memory of a `__device__`, `__constant__` or program-scope variable."""
        device = Device.of(device)
        memory = self._native.variable(name, device._native)
        return Buffer(device, memory, (memory.size,), np.dtype(np.uint8)).view(dtype)


class Compiler:
    """Keeps its worker processes from one source to the next. It finds its tools as the command does.

    `cache` has it use the command's cache on disk. `time_limit` is the most seconds for one step of a build.
    """

    def __init__(
        self, *, worker: str | os.PathLike[str] | None = None, cache: bool = False, time_limit: float | None = None
    ) -> None:
        if worker is None and "KPIPE_WORKER" not in os.environ and PROGRAMS.is_dir():
            worker = PROGRAMS / "kpipe-worker"
        self._native = _native.Compiler(worker, cache, None if time_limit is None else timedelta(seconds=time_limit))

    def compile(
        self,
        source: str | bytes,
        language: str | None = None,
        *,
        arch: str | None = None,
        flags: Sequence[str] = (),
        headers: Mapping[str, str] | None = None,
        name: str | None = None,
        kernels: Sequence[str] = (),
    ) -> Module:
        """Compiles text, or LLVM's bitcode. `language` is `cuda`, `opencl`, `llvm` or `ptx`.

        `arch` is by default the attached GPU's, else `sm_80`. `headers` are files that are on no disk, and `name` is
        what diagnostics call the source. `kernels` are CUDA templates to instantiate at once.
        """
        if not isinstance(source, str | bytes):
            raise TypeError(f"the source is a {type(source).__name__}, not text: a file goes to `compile_file`")
        encoded = source.encode() if isinstance(source, str) else source
        return Module(self._native.compile(encoded, language, arch, flags, [*(headers or {}).items()], name, kernels))

    def compile_file(
        self,
        path: str | os.PathLike[str],
        language: str | None = None,
        *,
        arch: str | None = None,
        flags: Sequence[str] = (),
        headers: Mapping[str, str] | None = None,
        kernels: Sequence[str] = (),
    ) -> Module:
        """As `compile`. By default the file's extension tells its language."""
        return Module(
            self._native.compile(Path(path), language, arch, flags, [*(headers or {}).items()], None, kernels)
        )


_shared: Compiler | None = None


def _shared_compiler() -> Compiler:
    global _shared
    # One that found no tools is not kept, so that `kpipe setup` takes effect in a running session.
    if _shared is None or not _shared._native.has_tools:
        _shared = Compiler()
    return _shared


def compile(
    source: str | bytes,
    language: str | None = None,
    *,
    arch: str | None = None,
    flags: Sequence[str] = (),
    headers: Mapping[str, str] | None = None,
    name: str | None = None,
    kernels: Sequence[str] = (),
) -> Module:
    """`Compiler.compile`, by one compiler for the whole process."""
    compiler = _shared_compiler()
    return compiler.compile(source, language, arch=arch, flags=flags, headers=headers, name=name, kernels=kernels)


def compile_file(
    path: str | os.PathLike[str],
    language: str | None = None,
    *,
    arch: str | None = None,
    flags: Sequence[str] = (),
    headers: Mapping[str, str] | None = None,
    kernels: Sequence[str] = (),
) -> Module:
    """`Compiler.compile_file`, by the same compiler as `compile`."""
    return _shared_compiler().compile_file(path, language, arch=arch, flags=flags, headers=headers, kernels=kernels)
