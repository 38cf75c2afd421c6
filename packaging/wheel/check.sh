#!/usr/bin/env bash
# check.sh WHEEL [PYTHON]: installs the wheel, the checkout's last commit from a git URL, and a source build that lacks a
# library, each into a clean virtual environment, and uses them from another folder. PYTHON has PyTorch and pytest.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
wheel=$(realpath "$1")
python=${2:-}
cd "$(mktemp -d -t 'stridescope wheel.XXXXXX')"
trap 'rm -rf "$PWD"' EXIT
unset STRIDESCOPE_PROGRAM PYTHONPATH
export CXX=${CXX:-c++} # for ccache, as in build.sh
cp -r "$root/resources/examples" .

# expect STATUS WORDS COMMAND...
expect() {
    local wanted=$1 words=$2 status=0
    shift 2
    "$@" >output 2>&1 || status=$?
    if ((status != wanted)) || ! grep -qF -- "$words" output; then
        cat output >&2
        echo "$* gave status $status, and should give $wanted and '$words'" >&2
        exit 1
    fi
}

# install ENVIRONMENT PIP_ARGUMENT...
install() {
    /usr/bin/python3 -m venv "$1"
    "$1/bin/pip" install --quiet "${@:2}"
}

use_command() {
    expect 0 '"status":"ok"' "$1/bin/stridescope" run examples/1-padded-rows.py --json # which loads OpenBLAS
    expect 1 gap-access env STRIDESCOPE_NVCC=none "$1/bin/stridescope" run examples/kernels/no-strides.py --allow-native # and libdw
    expect 0 0.1 timeout 60 env STRIDESCOPE_PROGRAM="$1/bin/stridescope" "$1/bin/stridescope" --version
    expect 1 wrong-gradient "$1/bin/stridescope" sweep examples/*-gradient-read-as-dense.py
    expect 2 'window is not installed' env QT_QPA_PLATFORM=offscreen PATH=/nowhere "$1/bin/stridescope" examples/1-padded-rows.py
}

install from-wheel "$wheel"
use_command from-wheel
LD_DEBUG=libs from-wheel/bin/stridescope run examples/1-padded-rows.py >/dev/null 2>loaded
grep -q "calling init: .*from-wheel/.*libopenblas" loaded

install from-git "git+file://$root"
use_command from-git

# As on a machine with none of the headers.
install incomplete "git+file://$root" --config-settings cmake.define.CMAKE_FIND_ROOT_PATH=/nowhere \
    --config-settings cmake.define.CMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY
expect 2 libsimdjson-dev env PATH=/nowhere incomplete/bin/stridescope run examples/1-padded-rows.py

if [[ -n $python ]]; then
    "$python" -m venv --system-site-packages with-torch
    with-torch/bin/python -m pip install --quiet "$wheel"
    cp "$root/tests/python/suite/test_functions.py" .
    expect 1 '1 failed, 3 passed' with-torch/bin/python -m pytest -q test_functions.py --stridescope
    expect 0 '' env PYTHONPATH="$(echo "$PWD"/incomplete/lib/python3*/site-packages)" "$python" -c \
        'import stridescope, torch; print(stridescope.capture("case.py", x=torch.ones(2, 3).t()))'
fi
echo "The wheel works."
