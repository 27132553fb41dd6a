#!/usr/bin/env bash
# Installs the Debian packages that are missing: those to build kpipe, and any named as arguments.
set -euo pipefail

wanted=(clang-22 llvm-22-dev libclang-22-dev libclang-cpp22-dev libclc-22 libpolly-22-dev
    build-essential libzstd-dev zlib1g-dev python3-pip "$@")

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian. Install the likes of these yourself, then use cargo: ${wanted[*]}" >&2
    exit 3
fi

missing=()
for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
echo "Installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
