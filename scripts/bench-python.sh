#!/usr/bin/env bash
# Measures the Python package beside NVRTC and PoCL. Arguments choose among compile, launch and memory.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install.sh pocl-opencl-icd
python=$(scripts/python-package.sh 'nvidia-cuda-nvrtc==13.0.*' 'pyopencl==2025.*')
"$python" -m kpipe setup >/dev/null
OCL_ICD_VENDORS=/etc/OpenCL/vendors exec "$python" bench/python/library.py "$@"
