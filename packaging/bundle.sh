#!/usr/bin/env bash
# bundle.sh BIN_FOLDER ARCHIVE [--window]: packs the command line and the workers with every library but glibc's and
# NVIDIA's. With --window it adds the window and Qt.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
programs=$1
archive=$2
most_bytes=$((40 << 20))
plugins=()

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
top=$stage/stridescope
mkdir -p "$top"/{bin,lib/stridescope,share/licenses}

cp "$programs/stridescope" "$top/bin"
cp "$programs"/../lib/stridescope/libstridescope-{cudart,launch}.so "$top/lib/stridescope"
own_libraries=("$top"/lib/stridescope/*.so)
tar -C "$programs/../lib/stridescope" --exclude __pycache__ -c python pytorch | tar -C "$top/lib/stridescope" -x
if [[ -x $programs/stridescope-cuda ]]; then
    cp "$programs/stridescope-cuda" "$top/bin"
else
    echo "nvcc was not found, so the bundle has no CUDA worker." >&2
fi

if [[ ${3:-} == --window ]]; then
    most_bytes=$((100 << 20))
    cp "$programs/stridescope-gui" "$top/bin"
    tar -C "$(qmake6 -query QT_INSTALL_PLUGINS)" -c platforms/libq{xcb,offscreen}.so imageformats/libqsvg.so \
        iconengines/libqsvgicon.so platforminputcontexts | tar -C "$top/lib" -x
    plugins=("$top"/lib/{platforms,imageformats,iconengines,platforminputcontexts}/*.so)
    cp "$root/LICENSE" "$root/LICENSES/GPL-3.0-or-later.txt" "$top/share/licenses"
fi

# These are loaded on first use, so no program lists them.
openblas=$(c++ -print-file-name=libopenblas.so.0)
libdw=$(c++ -print-file-name=libdw.so.1)
glibc='/(ld-linux[^/]*|libc|libm|libmvec|libdl|librt|libpthread)\.so'
for library in "$openblas" "$libdw" $(ldd "$top"/bin/* "${own_libraries[@]}" "${plugins[@]}" "$openblas" "$libdw" | awk '$2 == "=>" { print $3 }' | grep -Ev "$glibc" | sort -u); do
    cp -L "$library" "$top/lib"
    "$root/packaging/copy_licences.sh" "$top/share/licenses" "$library"
done

strip "$top"/bin/* "${own_libraries[@]}"
# An RPATH, unlike a RUNPATH, also serves the libraries' own needs.
# shellcheck disable=SC2016
patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$top"/bin/*
# shellcheck disable=SC2016
patchelf --force-rpath --set-rpath '$ORIGIN/..' "${own_libraries[@]}"
install "$root/packaging/gpu_check.sh" "$top/bin/gpu-check"
((${#plugins[@]} == 0)) || printf '[Paths]\nPrefix = ..\nPlugins = lib\n' >"$top/bin/qt.conf"
cp -r "$root/resources/examples" "$top/share"
cp "$root/LICENSES/MIT.txt" "$top/share/licenses/stridescope"

tar -C "$stage" --owner=0 --group=0 --sort=name -czf "$archive" stridescope
bytes=$(stat -c %s "$archive")
echo "$archive: $((bytes >> 20)) MiB"
if ((bytes >= most_bytes)); then
    echo "The bundle has to stay under $((most_bytes >> 20)) MiB." >&2
    exit 1
fi
