#!/usr/bin/env bash
# copy_licences.sh FOLDER LIBRARY...: copies there the copyright file of each library's Debian package.
set -euo pipefail
folder=$1
shift
mkdir -p "$folder"
for library; do
    real=$(realpath "$library")
    if package=$(dpkg-query -S "$real" 2>/dev/null || dpkg-query -S "${real#/usr}" 2>/dev/null); then
        cp "/usr/share/doc/${package%%:*}/copyright" "$folder/${package%%:*}" || true # slim systems drop them
    fi
done
