"""Prints the seconds from the source to the first result of pyopencl's `scan` or `reduction`."""

import sys
import time

import numpy as np
import pyopencl
import pyopencl.array
from pyopencl.reduction import ReductionKernel
from pyopencl.scan import InclusiveScanKernel

numbers = np.arange(10_000, dtype=np.int32)
context = pyopencl.create_some_context(interactive=False)
array = pyopencl.array.to_device(pyopencl.CommandQueue(context), numbers)

start = time.perf_counter()
if sys.argv[1] == "scan":
    InclusiveScanKernel(context, numbers.dtype, "a+b", "0")(array)
    is_right = (array.get() == numbers.cumsum()).all()
else:
    total = ReductionKernel(context, numbers.dtype, "0", "a+b", "x[i]", "__global int *x")(array, return_event=False)
    is_right = total.get() == numbers.sum()
seconds = time.perf_counter() - start
if not is_right:
    sys.exit("wrong result")
print(seconds)
