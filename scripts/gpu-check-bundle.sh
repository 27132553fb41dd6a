#!/usr/bin/env bash
# Builds testdata's pipelines into one folder, with kpipe and gpu-check.sh, to carry to a machine with a GPU.
#
#   gpu-check-bundle.sh KPIPE NEW_FOLDER [FLAG...]   the flags go to `kpipe build`, such as --arch sm_90
#
# A pipeline that is meant to fail proves nothing about a GPU, so only those that pass on the simulator
# are kept. The kernels of testdata/cases and testdata/sim come too, by way of the `case-pipelines` beside KPIPE.
# PIPELINES names another folder to take pipelines from, in the place of all these.
set -euo pipefail

if (($# < 2)) || ! kpipe=$(type -P -- "$1"); then
  echo "usage: gpu-check-bundle.sh KPIPE NEW_FOLDER [FLAG...]" >&2
  exit 2
fi
kpipe=$(realpath -- "$kpipe")
bundle=$(realpath -m -- "$2")
shift 2
scripts=$(dirname -- "$(realpath -- "${BASH_SOURCE[0]}")")
pipelines=$(realpath -e -- "${PIPELINES:-$scripts/../testdata}")

case_pipelines=$(dirname -- "$kpipe")/case-pipelines
if [[ -z ${PIPELINES:-} && ! -x $case_pipelines ]]; then
  echo "there is no $case_pipelines: run \`cargo build --workspace\` in the profile of this kpipe" >&2
  exit 3
fi

mkdir -p -- "$(dirname -- "$bundle")"
mkdir -- "$bundle" "$bundle/built"
cp -- "$kpipe" "$bundle/kpipe"
cp -- "$scripts/gpu-check.sh" "$bundle"

scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
cd "$scratch"

roots=("$pipelines")
if [[ -z ${PIPELINES:-} ]]; then
  for folder in cases sim; do
    "$case_pipelines" "$scratch/headers/$folder" "$pipelines/$folder"
  done
  roots+=("$scratch/headers")
fi

kept=0
mapfile -d '' files < <(find "${roots[@]}" -name kpipe-out -prune -o -name pipeline.toml -print0 | sort -z)
for file in "${files[@]}"; do
  name=${file#"$pipelines"/}
  name=$(dirname -- "${name#"$scratch"/headers/}")
  built=$bundle/built/${name//[\/.]/-}
  status=0
  output=$("$kpipe" build "$file" --out "$built" "$@" 2>&1 &&
    "$kpipe" launch "$built" --device sim 2>&1) || status=$?
  if ((status == 0)); then
    kept=$((kept + 1))
  else
    echo "left out $name: $(grep -m 1 '^error' <<<"$output" || echo "exit status $status")"
    rm -rf -- "$built"
  fi
done

echo "$kept of ${#files[@]} pipelines are in $bundle; on the GPU machine, run its gpu-check.sh"
((kept > 0))
