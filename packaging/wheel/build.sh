#!/usr/bin/env bash
# build.sh FOLDER [TOOLS]: makes the wheel there, with every library that manylinux does not promise. It needs pip,
# auditwheel and patchelf on PATH. TOOLS is a conda environment of conda-packages.txt. With it the wheel is for glibc
# 2.28, and without it for this machine's.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
tools=${2:+$(realpath "$2")}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

settings=()
platform=()
if [[ -n $tools ]]; then
    settings=(--config-settings build-dir=build-manylinux
        --config-settings "cmake.define.CMAKE_TOOLCHAIN_FILE=$root/packaging/wheel/conda-toolchain.cmake")
    platform=(--plat manylinux_2_28_x86_64 --only-plat)
fi

# pip would call the compiler by another name than CMake does, and ccache would then share nothing with `build`.
STRIDESCOPE_WHEEL_TOOLS=$tools CXX=${CXX:-c++} pip wheel --quiet --no-deps --wheel-dir "$stage" "${settings[@]}" "$root"
python3 -m zipfile --extract "$stage"/*.whl "$stage/files"
native=$stage/files/stridescope/_native
if [[ ! -f $native/bin/stridescope ]]; then
    echo "The wheel has no program. pip wheel --verbose says why." >&2
    exit 1
fi

# The licences of the libraries that auditwheel is about to add, and of those that are compiled in.
if [[ -n $tools ]]; then
    mkdir -p "$native/share/licenses"
    cp -r "$tools"/share/licenses/{bzip2,cli11,elfutils,fmt,gcc-libs,libabseil,libboost,libgfortran,libiconv,liblzma} \
        "$tools"/share/licenses/{libopenblas,libstdc++,nlohmann_json,simdjson,sleef,zstd} \
        "$root/LICENSES/GPL-3.0-or-later.txt" "$native/share/licenses"
else
    libraries=$(ldd "$native/bin/stridescope" "$native"/lib/stridescope/*.so | awk '$2 == "=>" { print $3 }' | sort -u)
    # shellcheck disable=SC2086
    "$root/packaging/copy_licences.sh" "$native/share/licenses" $libraries
fi
rm "$stage"/*.whl
chmod +x "$native/bin/stridescope"
wheel pack --dest-dir "$stage" "$stage/files" >/dev/null
AUDITWHEEL_LD_LIBRARY_PATH=${tools:+$tools/lib} \
    auditwheel repair "${platform[@]}" --wheel-dir "$1" "$stage"/*.whl 2>"$stage/log" || { cat "$stage/log" >&2; exit 1; }
du -h "$1"/*.whl
