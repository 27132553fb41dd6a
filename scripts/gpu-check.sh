#!/usr/bin/env bash
# Runs every launch of some built folders on the GPU and on the simulator, and lists where they differ.
# It needs only kpipe and NVIDIA's driver: no LLVM, sources or network.
#
#   gpu-check.sh KPIPE FOLDER...   each FOLDER is a built folder, or has some below it
#   gpu-check.sh                   inside a folder that gpu-check-bundle.sh made; also times the corpus,
#                                  and tries the OpenCL platform
#
# GPU_CHECK_SECONDS (280) bounds the whole check, and GPU_CHECK_FOLDER_SECONDS (20) each folder.
# Exit status: 0 all agree and pass; 1 some differ, fail, hang or were not reached; 2 a wrong command line; 3 no GPU.
set -euo pipefail

refuse() {
  echo "gpu-check: $1" >&2
  echo "usage: gpu-check.sh KPIPE FOLDER..." >&2
  exit 2
}

deadline=${GPU_CHECK_SECONDS:-280} patience=${GPU_CHECK_FOLDER_SECONDS:-20}
[[ $deadline:$patience =~ ^[1-9][0-9]*:[1-9][0-9]*$ ]] || refuse "a time limit is not a whole number of seconds"

here=$(dirname -- "$(realpath -- "${BASH_SOURCE[0]}")")
timed=() opencl=''
if (($# == 0)) && [[ -d $here/built ]]; then
  set -- "$here/kpipe" "$here/built"
  [[ ! -d $here/opencl ]] || opencl=$here/opencl
  for theirs in "$here"/nvcc/*; do
    [[ ! -d $theirs ]] || timed+=("$here/built/${theirs##*/}" "$theirs")
  done
fi
(($# >= 2)) || refuse "name kpipe and at least one folder"
kpipe=$(type -P -- "$1") || refuse "'$1' is not a program"
shift

folders=()
for root in "$@"; do
  [[ -d $root ]] || refuse "'$root' is not a folder"
  mapfile -d '' found < <(find "$(realpath -- "$root")" -name manifest.json -printf '%h\0' | sort -z)
  ((${#found[@]} > 0)) || refuse "'$root' holds no built folder"
  folders+=("${found[@]}")
done

gpu='' worker='' agree=0 unreached=0
differ=() fail=() timings=()
trap '[[ -z $worker ]] || kill -KILL "$worker" 2>/dev/null' EXIT

conclude() {
  local verdict=$1 folder=$2 said=$3 phase=$4
  if [[ $verdict == agrees ]]; then
    [[ $phase == timing ]] || { agree=$((agree + 1)) && echo "agrees   $folder"; }
    return
  fi
  printf '%-8s %s\n%s\n' "${verdict^^}" "$folder" "$said"
  local name=${folder##*/}
  [[ $phase != timing ]] || name+=" (timing)"
  case $verdict in
  differs) differ+=("$name") ;;
  hangs) fail+=("$name (hangs)") ;;
  *) fail+=("$name") ;;
  esac
}

# One process takes all the folders. Another takes the rest after a fault, a crash or a hang.
supervise() {
  local phase=$1 flags=() lines word rest said verdict status seconds left
  shift
  [[ $phase != timing ]] || flags=(--time)
  while (($# > 0 && SECONDS < deadline)); do
    exec {lines}< <(NO_COLOR=1 exec "$kpipe" gpu-check "${flags[@]}" -- "$@" 2>&1)
    worker=$! said='' verdict='' left=$#
    while (($# > 0 && SECONDS < deadline)); do
      seconds=$((deadline - SECONDS < patience ? deadline - SECONDS : patience)) status=0
      IFS=' ' read -r -t "$((seconds > 0 ? seconds : 1))" -u "$lines" word rest || status=$?
      if ((status > 128 && seconds == patience)); then
        verdict=hangs said+="no end after $patience seconds"$'\n'
      elif ((status == 1)) && [[ -n $said || $# == "$left" ]]; then
        verdict=fails
      fi
      ((status == 0)) || break
      case $word in
      device) gpu=$rest ;;
      time) timings+=("$1"$'\t'"$rest") ;;
      say) said+=$rest$'\n' ;;
      verdict) conclude "$rest" "$1" "$said" "$phase" && said='' && shift ;;
      *) said+="$word $rest"$'\n' ;;
      esac
    done
    # A process that is stuck in the driver may outlive even this, so nothing waits for it.
    (($# == 0)) || kill -KILL "$worker" 2>/dev/null || true
    worker=''
    exec {lines}<&-
    if [[ -z $gpu && $said == *'[no-device]'* ]]; then
      printf '%s' "$said" >&2
      exit 3
    fi
    [[ -z $verdict ]] || { conclude "$verdict" "$1" "${said:-kpipe died}" "$phase" && shift; }
  done
  unreached=$((unreached + $#))
}

# The host checks its own results. The platform takes the simulator if it finds no GPU, which must not count.
try_opencl() {
  local said verdict=agrees
  said=$(OCL_ICD_VENDORS=$opencl/kpipe-libopencl timeout -s KILL "$patience" \
    "$opencl/launches" load "$opencl/kernels.bin" 2>&1) || verdict=fails
  [[ $said == *"${gpu% (*}"* ]] || verdict=fails
  conclude "$verdict" "$opencl" "$said" comparing
}

supervise comparing "${folders[@]}"
[[ -z $opencl ]] || try_opencl
supervise timing "${timed[@]}"

# nvcc's kernels are those that came as PTX. Each follows kpipe's folder of the same name.
((${#timings[@]} == 0)) || printf '%s\n' "${timings[@]}" | LC_ALL=C awk -F '\t' '
  BEGIN { printf "\n%-36s %10s %10s %6s\n", "launch", "kpipe us", "nvcc us", "ratio" }
  { folder = $1; sub(".*/", "", folder); key = folder FS $4 }
  $3 !~ /\.ptx$/ { ours[key] = $2 }
  $3 ~ /\.ptx$/ && key in ours {
    printf "%-36s %10.1f %10.1f %6.2f\n", $4, ours[key], $2, ours[key] / $2
    logs += log(ours[key] / $2); count++
  }
  END { if (count) printf "\nkpipe takes %.2f times as long as nvcc (geometric mean of %d)", exp(logs / count), count }'

list() {
  local label=$1 names
  shift
  (($# > 0)) || return 0
  printf -v names '%s, ' "${@:1:10}"
  (($# <= 10)) || names+="and $(($# - 10)) more"
  echo "$label: ${names%, }"
}
echo
list differ "${differ[@]}"
list fail "${fail[@]}"
((unreached == 0)) || echo "not reached in $deadline seconds: $unreached"
echo "$agree agree, ${#differ[@]} differ, ${#fail[@]} fail, on ${gpu:-no device}, in $SECONDS seconds"
((${#differ[@]} + ${#fail[@]} + unreached == 0))
