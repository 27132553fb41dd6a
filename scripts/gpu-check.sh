#!/usr/bin/env bash
# Runs every launch of some built folders on the GPU and on the simulator, and lists where they differ.
# It needs only kpipe and NVIDIA's driver: no LLVM, sources or network.
#
#   gpu-check.sh KPIPE FOLDER...   each FOLDER is a built folder, or has some below it
#   gpu-check.sh                   inside a folder that gpu-check-bundle.sh made
#
# Exit status: 0 all agree and pass; 1 some differ or fail; 2 a wrong command line; 3 no GPU.
set -euo pipefail

refuse() {
  echo "gpu-check: $1" >&2
  echo "usage: gpu-check.sh KPIPE FOLDER..." >&2
  exit 2
}

here=$(dirname -- "${BASH_SOURCE[0]}")
if (($# == 0)) && [[ -d $here/built ]]; then
  set -- "$here/kpipe" "$here/built"
fi
(($# >= 2)) || refuse "name kpipe and at least one folder"
kpipe=$(type -P -- "$1") || refuse "'$1' is not a program"
kpipe=$(realpath -- "$kpipe")
shift

folders=()
for root in "$@"; do
  [[ -d $root ]] || refuse "'$root' is not a folder"
  mapfile -d '' found < <(find "$(realpath -- "$root")" -name manifest.json -printf '%h\0' | sort -z)
  ((${#found[@]} > 0)) || refuse "'$root' holds no built folder"
  folders+=("${found[@]}")
done

# Launches save their files into the current folder.
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT

agree=0 differ=0 fail=0 gpu=''
for folder in "${folders[@]}"; do
  status=0
  output=$(cd "$scratch" && NO_COLOR=1 "$kpipe" launch --compare-devices "$folder" 2>&1) || status=$?
  if [[ $output == *'[no-device]'* ]]; then
    echo "$output" >&2
    exit 3
  fi
  gpu=${gpu:-$(sed -n 's/^ *device cuda: //p' <<<"$output")}
  if ((status == 0)); then
    agree=$((agree + 1))
    echo "agrees   $folder"
  elif [[ $output == *'[device-difference]'* ]]; then
    differ=$((differ + 1))
    printf 'DIFFERS  %s\n%s\n\n' "$folder" "$output"
  else
    fail=$((fail + 1))
    printf 'FAILS    %s\n%s\n\n' "$folder" "$output"
  fi
done

echo "$agree agree, $differ differ, $fail fail, on ${gpu:-no device}"
((differ + fail == 0))
