#!/usr/bin/env bash
# Builds testdata's pipelines into one folder, with kpipe and gpu-check.sh, to carry to a machine with a GPU.
#
#   gpu-check-bundle.sh KPIPE NEW_FOLDER [FLAG...]   the flags go to `kpipe build`, such as --arch sm_90
#
# A pipeline that is meant to fail proves nothing about a GPU, so only those that pass on the simulator
# are kept. The kernels of testdata/cases and testdata/sim come too, by way of the `case-pipelines` beside KPIPE.
# Those in corpus/ and gpu-check/ are built once more without cubins, for the driver to compile, and those in
# corpus/ also from nvcc's PTX, to be timed. PIPELINES names another folder to take pipelines from.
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

mkdir generated
if [[ -z ${PIPELINES:-} ]]; then
  for folder in cases sim; do
    "$case_pipelines" "generated/$folder" "$pipelines/$folder"
  done
  "$scripts/install.sh" ocl-icd-opencl-dev
  "$scripts/gpu-check-opencl.sh" "$kpipe" "$bundle/opencl"
fi
[[ ! -f $pipelines/gpu-check/maths.py ]] || "$pipelines/gpu-check/maths.py" generated/gpu-check

# keep FILE FOLDER [FLAG...] builds a pipeline into a folder of the bundle, if it passes on the simulator.
keep() {
  local output status=0
  output=$("$kpipe" build "$1" --out "$bundle/$2" "${@:3}" 2>&1 &&
    "$kpipe" launch "$bundle/$2" --device sim 2>&1) || status=$?
  ((status == 0)) && return
  echo "left out $2: $(grep -m 1 '^error' <<<"$output" || echo "exit status $status")"
  rm -rf -- "${bundle:?}/$2"
  return 1
}

# from_nvcc FOLDER NAME [FLAG...] has nvcc's PTX take the place of the CUDA source that is named after the folder.
from_nvcc() {
  local stem=${1##*/} arch
  arch=$(grep -o '"sm_[0-9]*' "$bundle/built/$2/manifest.json" | tr -d '"' | sort -V | sed -n 1p)
  cp -R -- "$1" "$2"
  sed -i "s/\"$stem\.cu\"/\"$stem.ptx\"/" "$2/pipeline.toml"
  "${ptxas%/*}/nvcc" -ptx -arch="$arch" -o "$2/$stem.ptx" "$2/$stem.cu" &&
    keep "$2/pipeline.toml" "nvcc/$2" "${@:3}"
}
ptxas=$({ "$kpipe" doctor --json || true; } |
  python3 -c 'import json, sys; print(*(t.get("path", "") for t in json.load(sys.stdin)["tools"] if t["name"] == "ptxas"))')

kept=0
mapfile -d '' files < <(find "$pipelines" generated -name kpipe-out -prune -o -name pipeline.toml -print0 | sort -z)
for file in "${files[@]}"; do
  folder=${file#"$pipelines"/}
  folder=$(dirname -- "${folder#generated/}")
  name=${folder//[\/.]/-}
  keep "$file" "built/$name" "$@" || continue
  kept=$((kept + 1))
  if [[ $folder == corpus/* || $folder == gpu-check/* ]]; then
    keep "$file" "built/$name-from-ptx" "$@" --stop-after ptx || true
  fi
  if [[ $folder == corpus/* ]]; then
    from_nvcc "${file%/*}" "$name" "$@" || true
  fi
done

echo "$kept of ${#files[@]} pipelines are in $bundle; on the GPU machine, run its gpu-check.sh"
((kept > 0))
