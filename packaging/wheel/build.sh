#!/usr/bin/env bash
# build.sh FOLDER: makes the wheel there, with every library that manylinux does not promise. It needs pip, auditwheel
# and patchelf on PATH.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# pip would call the compiler by another name than CMake does, and ccache would then share nothing with `build`.
CXX=${CXX:-c++} pip wheel --quiet --no-deps --wheel-dir "$stage" "$root"
python3 -m zipfile --extract "$stage"/*.whl "$stage/files"
native=$stage/files/stridescope/_native
if [[ ! -f $native/bin/stridescope ]]; then
    echo "The wheel has no program. pip wheel --verbose says why." >&2
    exit 1
fi

# The licences of the libraries that auditwheel is about to add.
libraries=$(ldd "$native/bin/stridescope" "$native"/lib/stridescope/*.so | awk '$2 == "=>" { print $3 }' | sort -u)
# shellcheck disable=SC2086
"$root/packaging/copy_licences.sh" "$native/share/licenses" $libraries
rm "$stage"/*.whl
chmod +x "$native/bin/stridescope"
wheel pack --dest-dir "$stage" "$stage/files" >/dev/null
auditwheel repair --wheel-dir "$1" "$stage"/*.whl 2>"$stage/log" || { cat "$stage/log" >&2; exit 1; }
du -h "$1"/*.whl
