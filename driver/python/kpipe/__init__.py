"""Compiles CUDA, OpenCL, LLVM IR and PTX kernels, and launches them on a GPU or on a simulator.

module = kpipe.compile(text, language="cuda")
module["saxpy"].launch(2.0, x, y, grid=1, block=8)
"""

from ._arguments import Image, Local, Sampler, Surface, TensorMap, Texture
from ._compiler import Compiler, Module, compile, compile_file
from ._device import Buffer, Device
from ._errors import CompileError, Diagnostic, Error, LaunchError
from ._kernel import Kernel, LaunchResult, Parameter
from ._native import __version__

__all__ = [
    "Buffer",
    "CompileError",
    "Compiler",
    "Device",
    "Diagnostic",
    "Error",
    "Image",
    "Kernel",
    "LaunchError",
    "LaunchResult",
    "Local",
    "Module",
    "Parameter",
    "Sampler",
    "Surface",
    "TensorMap",
    "Texture",
    "__version__",
    "compile",
    "compile_file",
]
