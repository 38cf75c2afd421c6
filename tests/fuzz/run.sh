#!/usr/bin/env bash
# run.sh SECONDS [READER...]: fuzzes each reader for that long. What breaks one is left in build-fuzz/READER-*; once it
# is mended, that file goes into tests/fuzz/found, where the tests replay it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
seconds=$1
shift
(($# > 0)) || set -- script paste data protocol saved ptx

# What a worker answers for a script, without its greeting.
record_frames() {
    python3 - "$1" <<'PYTHON'
import json, struct, subprocess, sys

request = json.dumps({"message": "run", "target": "sim", "recording": 3, "script": open(sys.argv[1]).read()}).encode()
worker = subprocess.Popen(["build/bin/stridescope", "worker", "--stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
worker.stdin.write(struct.pack("<II", len(request), 0) + request)
worker.stdin.flush()
worker.stdout.read(len("<stridescope worker>"))
frame = b""
while b'"message":"finished"' not in frame:
    lengths = worker.stdout.read(8)
    frame = worker.stdout.read(sum(struct.unpack("<II", lengths)))
    sys.stdout.buffer.write(lengths + frame)
PYTHON
}

for reader; do
    corpus=build-fuzz/corpus/$reader
    mkdir -p "$corpus"
    case $reader in
    script) cat tests/scripts/*.py core/engine/eval/library/*.py | awk -v RS= -v to="$corpus/" '{ print > (to NR); close(to NR) }' ;;
    paste) cp resources/lessons/*.md resources/examples/*.py tests/fuzz/seeds/*.txt "$corpus" ;;
    data) cp tests/data/*.{pt,npy,npz,safetensors} "$corpus" ;;
    ptx) cp tests/fuzz/seeds/*.ptx "$corpus" ;;
    saved) for script in resources/examples/[1-4]*.py resources/examples/kernels/no-strides.py; do
        build/bin/stridescope compare "$script" --on sim --on sim,dense --allow-native --save "$corpus.stridescope" >/dev/null || true
        python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.decompress(sys.stdin.buffer.read()[40:]))' \
            <"$corpus.stridescope" >"$corpus/${script##*/}"
    done ;;
    protocol) for script in resources/examples/[1-4]*.py tests/fuzz/seeds/*-*.txt; do
        record_frames "$script" >"$corpus/${script##*/}"
    done ;;
    esac
    declare -A longest=([script]=1000 [paste]=2000 [data]=4096 [protocol]=16384 [saved]=65536 [ptx]=8192)
    STRIDESCOPE_FUZZ_READER=$reader build-fuzz/bin/fuzzer "$corpus" -max_total_time="$seconds" -max_len="${longest[$reader]}" \
        -timeout=10 -artifact_prefix="build-fuzz/$reader-" -print_final_stats=1
done
