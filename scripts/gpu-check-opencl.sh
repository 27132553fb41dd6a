#!/usr/bin/env bash
# Makes the folder with which gpu-check.sh tries the OpenCL platform: the driver, a loader, a host program, and
# that program's kernels as a binary, so that the GPU's machine needs no compiler.
#
#   gpu-check-opencl.sh KPIPE NEW_FOLDER   KPIPE is a path; it needs Debian's ocl-icd-opencl-dev
set -euo pipefail

if (($# != 2)); then
  echo "usage: gpu-check-opencl.sh KPIPE NEW_FOLDER" >&2
  exit 2
fi
kpipe=$(realpath -- "$1") folder=$(realpath -m -- "$2")
hosts=$(dirname -- "$(realpath -- "${BASH_SOURCE[0]}")")/../testdata/opencl-hosts

mkdir -- "$folder"
cp -L -- "${kpipe%/*}/kpipe-libopencl" "$(cc -print-file-name=libOpenCL.so.1)" "$folder"
cc -o "$folder/launches" "$hosts/launches.c" -lOpenCL -Wl,-rpath,"\$ORIGIN"
# Every later GPU can run the PTX of the oldest.
"$kpipe" exec --arch sm_75 -- "$folder/launches" save "$folder/kernels.bin" >/dev/null
