#!/usr/bin/env bash
# The bundle's bin/gpu-check: runs all that needs a real GPU, and writes one report. The limits of its parts add up to
# less than ten minutes.
# shellcheck disable=SC2317 # the parts are called by name
set -uo pipefail
bin=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
program=$bin/stridescope
examples=$bin/../share/examples

usage() {
    cat <<'TEXT'
usage: gpu-check [OPTIONS] [PART...]

Runs these parts on the first GPU, or only those that you name:
  assumptions   what the simulator assumes where NVIDIA's manuals are silent
  selftest      every op, in many layouts
  memcheck      the self-test's large cases under compute-sanitizer's memory checker
  racecheck     the same under its race checker
  bandwidth     the speed of our kernels beside that of a memory copy
  pytorch       PyTorch on the GPU beside our engine on it
  strides       the strides of PyTorch's result for mixed dtypes beside our engine's
  kernels       the example kernels on the GPU and on the simulator, bit for bit

  --report FILE     where to write the report (gpu-report.txt)
  --python PYTHON   a Python that has PyTorch for CUDA (python3)
  --quick           only a small sample of each part

Exit status: 0 all passed; 1 a part failed or ran out of time; 2 bad usage; 3 none failed, but one was skipped.
TEXT
}

declare -A seconds_for=([assumptions]=20 [selftest]=120 [memcheck]=90 [racecheck]=90 [bandwidth]=45 [pytorch]=45
    [strides]=30 [kernels]=120)
skipped=77
report=gpu-report.txt
python=python3
all_ops='*' large_cases='large_*' example_kernels='*' bench_options=()
parts=()

# Each part prints what it finds, and returns 0, $skipped, or anything else for a failure.

part_assumptions() {
    "$program-cuda" assumptions
}

part_selftest() {
    "$program" selftest --on cuda --only "$all_ops"
}

sanitized_selftest() {
    local sanitizer
    if ! sanitizer=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v compute-sanitizer); then
        echo "compute-sanitizer is not on PATH or in CUDA_HOME."
        return "$skipped"
    fi
    "$sanitizer" --tool "$1" --target-processes all --error-exitcode 1 \
        "$program" selftest --on cuda --only "$large_cases"
}

part_memcheck() {
    sanitized_selftest memcheck
}

part_racecheck() {
    sanitized_selftest racecheck
}

part_bandwidth() {
    "$program" bench --on cuda "${bench_options[@]}"
}

has_pytorch() {
    "$python" -c 'import sys, torch; sys.exit(not torch.cuda.is_available())' 2>/dev/null && return 0
    echo "$python has no PyTorch that sees a GPU. Name one with --python."
    return 1
}

part_pytorch() {
    has_pytorch || return "$skipped"
    "$program" compare "$examples/1-padded-rows.py" --on cuda --on "torch=$python,device=cuda,gpu=none"
}

# same_tensors SCRIPT TARGET TARGET: whether the script leaves the same strides and values on both. Printed floats are
# exact, and tell the two zeros apart.
same_tensors() {
    local script=$1 target results=()
    cat >>"$script" <<'PYTHON'

for name, value in sorted(globals().items()):
    if isinstance(value, torch.Tensor):
        print("exactly:", name, value.stride(), value.tolist(), value.grad if value.grad is None else value.grad.tolist())
PYTHON
    for target in "${@:2}"; do
        if ! "$program" run "$script" --on "$target" --allow-native >"$script.out" 2>&1; then
            echo "${script##*/} fails on $target:"
            tail -n 8 "$script.out"
            return 1
        fi
        results+=("$(grep '^exactly:' "$script.out")") || return 1
    done
    if ! diff <(echo "${results[0]}") <(echo "${results[1]}"); then
        echo "${script##*/} differs between $2 (<) and $3 (>)."
        return 1
    fi
    echo "${script##*/} gives the same on $2 and $3."
}

part_strides() {
    has_pytorch || return "$skipped"
    cat >"$scratch/mixed-dtypes.py" <<'PYTHON'
import torch
expanded = torch.ones((), dtype=torch.int32, device="cuda").expand(2, 3)
total = expanded + torch.ones(3, 2, device="cuda").t()
PYTHON
    same_tensors "$scratch/mixed-dtypes.py" cuda "torch=$python,gpu=none"
}

# Only the corrected kernels are run, because PTX leaves the results of the faulty ones undefined.
part_kernels() {
    cp -r "$examples/kernels" "$scratch"
    local script status=0
    # shellcheck disable=SC2231
    for script in "$scratch"/kernels/$example_kernels.py; do
        sed -i 's/^version = .*/version = "corrected"/' "$script"
        same_tensors "$script" sim cuda || status=1
    done
    return "$status"
}

arguments=("$@")
while (($#)); do
    case $1 in
    --report | --python)
        (($# > 1)) || { echo "gpu-check: $1 needs a value." >&2; exit 2; }
        printf -v "${1#--}" %s "$2"
        shift
        ;;
    --quick) all_ops=add large_cases=large_product example_kernels=no-strides bench_options=(--side 64) ;;
    -h | --help) usage; exit 0 ;;
    *)
        [[ -n $1 && -n ${seconds_for[$1]:-} ]] || { usage >&2; exit 2; }
        parts+=("$1")
        ;;
    esac
    shift
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# `timeout` cannot run a function, so this script starts itself for each part.
if [[ -n ${GPU_CHECK_PART:-} ]]; then
    "part_$GPU_CHECK_PART"
    exit
fi

((${#parts[@]})) || parts=(assumptions selftest memcheck racecheck bandwidth pytorch strides kernels)
: >"$report" || exit 2
{
    "$program" --version
    date --utc
    nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv,noheader 2>/dev/null ||
        echo "nvidia-smi lists no GPU."
    echo
} >"$scratch/summary"

outcome=0
for part in "${parts[@]}"; do
    started=$SECONDS
    printf '\n== %s\n' "$part" >>"$scratch/details"
    GPU_CHECK_PART=$part timeout --kill-after=3 "${seconds_for[$part]}" "${BASH_SOURCE[0]}" "${arguments[@]}" \
        >>"$scratch/details" 2>&1 </dev/null
    case $? in
    0) verdict=passed ;;
    "$skipped") verdict=skipped outcome=$((outcome == 0 ? 3 : outcome)) ;;
    124 | 137) verdict="FAILED: it ran out of time" outcome=1 ;;
    *) verdict=FAILED outcome=1 ;;
    esac
    echo "$part: $verdict ($((SECONDS - started)) s)" | tee -a "$scratch/summary"
    cat "$scratch/summary" "$scratch/details" >"$report"
done
echo "The report is in $report."
exit $outcome
