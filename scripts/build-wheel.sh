#!/usr/bin/env bash
# Builds a wheel that needs nothing but glibc into the folder named, by default target/, and prints its path.
# It is the wheel that pip builds, and the parts of this Debian's LLVM and headers that the worker uses.
set -euo pipefail
out=$(realpath -m -- "${1:-$(dirname "$0")/../target}")
cd "$(dirname "$0")/.."

scripts/install.sh python3-venv patchelf >&2
stage=$(mktemp -d)
trap 'rm -rf -- "$stage"' EXIT
python3 -m venv "$stage/tools"
python=$stage/tools/bin/python
"$python" -m pip install --quiet --disable-pip-version-check 'wheel==0.45.*' >&2
# PLAIN_WHEEL names one that pip has built already.
[[ -n ${PLAIN_WHEEL:-} ]] || "$python" -m pip wheel --quiet --no-deps --wheel-dir "$stage" . >&2
"$python" -m wheel unpack --dest "$stage/unpacked" "${PLAIN_WHEEL:-$stage/$(cd "$stage" && echo ./*.whl)}" >&2

root=$(echo "$stage"/unpacked/*)
bin=$root/kpipe/bin
llvm=$bin/llvm
mkdir -p "$llvm"/{clang/22,clc,licences,host/c/{1,2},host/c++}

mapfile -t libraries < <(ldd "$bin/kpipe-worker" | awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|pthread|rt)\.so/ { print $3 }')
cp -L -- "${libraries[@]}" "$llvm"
for library in "$llvm"/*.so*; do
    patchelf --set-rpath "\$ORIGIN" "$library"
done
patchelf --set-rpath "\$ORIGIN/llvm" "$bin/kpipe-worker"
strip "$bin"/kpipe*

clc=/usr/lib/clc/nvptx64--nvidiacl.bc
cp -RL "$(clang-22 -print-resource-dir)/include" "$llvm/clang/22"
cp -L "$clc" "$llvm/clc"

# CUDA's headers include those of the C++ and C libraries, which a machine without a compiler lacks.
gcc=$(g++ -dumpversion) triple=$(g++ -print-multiarch)
cp -RL "/usr/include/c++/$gcc" "$llvm/host/c++/1"
cp -RL "/usr/include/$triple/c++/$gcc" "$llvm/host/c++/2"
cp -RL "/usr/include/c++/$gcc/backward" "$llvm/host/c++/3"
dpkg -L libc6-dev linux-libc-dev | sed -n 's|^/usr/include/\(.*\.h\)$|\1|p' >"$stage/headers"
sed -n "s|^$triple/||p" "$stage/headers" | tar -C "/usr/include/$triple" -chT - | tar -C "$llvm/host/c/1" -x
grep -v "^$triple/" "$stage/headers" | tar -C /usr/include -chT - | tar -C "$llvm/host/c/2" -x

packages=(libclc-22 libclang-common-22-dev libc6-dev linux-libc-dev "libstdc++-$gcc-dev")
for library in "${libraries[@]}"; do
    packages+=("$(dpkg -S "*/$triple/$(basename -- "$(realpath -- "$library")")" | sed -n '1s/:.*//p')")
done
for package in "${packages[@]}"; do
    cp -L "/usr/share/doc/$package/copyright" "$llvm/licences/$package"
done

glibc=$(getconf GNU_LIBC_VERSION | tr -dc '0-9.' | tr . _)
sed -i "s/^\(Tag: .*\)-[^-]*$/\1-manylinux_${glibc}_$(uname -m)/" "$root"/*.dist-info/WHEEL
mkdir -p -- "$out" "$stage/packed"
"$python" -m wheel pack --dest-dir "$stage/packed" "$root" >&2
wheel=$(echo "$stage"/packed/*.whl)
mv -- "$wheel" "$out"
echo "$out/${wheel##*/}"
