#!/usr/bin/env bash
# check_desktop.sh ARCHIVE: unpacks the desktop archive somewhere else, and fails unless its window opens with the Qt
# inside it. It uses DISPLAY if that is set.
set -euo pipefail
place=$(mktemp -d -t 'stridescope desktop.XXXXXX')
trap 'rm -rf "$place"' EXIT
tar -C "$place" -xzf "$1"
top=$place/stridescope
[[ -n ${DISPLAY:-} ]] || export QT_QPA_PLATFORM=offscreen
export XDG_CONFIG_HOME=$place XDG_DATA_HOME=$place

"$top/bin/stridescope" draw "$top/share/examples/2-overlapping-windows.py" windows -o "$place/windows.png" >/dev/null
[[ -s $place/windows.png ]]

status=0
LD_DEBUG=libs LD_DEBUG_OUTPUT=$place/loaded timeout 3 "$top/bin/stridescope" "$top/share/examples/1-padded-rows.py" || status=$?
((status == 124)) # it was still open
loaded=$(sed -n 's/.*calling init: //p' "$place"/loaded.* | sort -u)
grep -q "^$top/.*/platforms/" <<<"$loaded"
grep -q "^$top/.*libqsvg" <<<"$loaded"
if grep -v "^$top/" <<<"$loaded" | grep libQt; then
    echo "These libraries are missing from the archive." >&2
    exit 1
fi
echo "$1: the window opens"
