#!/usr/bin/env bash
# Tries a wheel as a new user would, in a bare Debian 12 that has Python but no LLVM, Rust or C compiler. Needs root.
#
#   test-wheel.sh WHEEL [ROOT]   ROOT is a folder to keep the Debian in, for the next run
set -euo pipefail
wheel=$(realpath -e -- "${1:?usage: test-wheel.sh WHEEL [ROOT]}")
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system -- "$scratch"' EXIT
root=$(realpath -m -- "${2:-$scratch/root}")
cd "$(dirname "$0")/.."

scripts/install.sh debootstrap
[[ -x $root/usr/bin/python3 ]] ||
    debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$root" >/dev/null
# pip is to reach its index as it does from here.
for file in /etc/{resolv.conf,hosts,pip.conf,ssl/certs/ca-certificates.crt}; do
    [[ ! -f $file ]] || cp -L --remove-destination "$file" "$root$file"
done
home=$(mktemp -d -p "$root/tmp")
cp -R -- "$wheel" driver/python/examples "$home"

cat >"$home/try.sh" <<'SCRIPT'
set -euo pipefail
cd
! command -v cc clang clang-22 rustc || exit 1
[[ -z $(find /usr -name 'libLLVM*' -o -name stdio.h) ]]
python3 -m venv venv
venv/bin/pip install --quiet ./*.whl pytest
venv/bin/kpipe setup
venv/bin/python examples/saxpy.py
venv/bin/pytest -q examples
for language in opencl cuda; do
    mkdir "$language"
    (cd "$language" && ../venv/bin/kpipe init --language "$language" && ../venv/bin/kpipe run)
done
SCRIPT
unshare --mount --pid --fork --mount-proc="$root/proc" chroot "$root" \
    env -i HOME="${home#"$root"}" PATH=/usr/bin:/bin PIP_CERT=/etc/ssl/certs/ca-certificates.crt \
    ${PIP_INDEX_URL:+"PIP_INDEX_URL=$PIP_INDEX_URL"} bash "${home#"$root"}/try.sh"
rm -rf --one-file-system -- "$home"
