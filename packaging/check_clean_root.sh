#!/usr/bin/env bash
# check_clean_root.sh FOLDER [PYTHON]: as root, makes bare Debian roots in FOLDER. One gets only the checkout, where it
# runs the README's two commands. If the release is this machine's, another gets only the .deb files from build/packages.
# DEBIAN_RELEASE names the release, such as trixie. PYTHON has PyTorch, and lies in the bin folder of an environment that
# holds all it needs, as conda's do.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC1091
own_release=$(. /etc/os-release && echo "$VERSION_CODENAME")
release=${DEBIAN_RELEASE:-$own_release}
folder=$(realpath -m "$1")/$release
python=${2:-}

make_roots() {
    # shellcheck disable=SC2016
    debootstrap --variant=minbase "$release" "$folder/bare" \
        "${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' "Codename: $own_release" | head -1)}" >/dev/null
    cp /etc/hosts "$folder/bare/etc"
    cp -a "$folder/bare" "$folder/installed"
    mv "$folder/bare" "$folder/checkout"
}

# inside ROOT COMMAND [FOLDER_TO_SHARE]. The mounts end with the command.
inside() {
    # shellcheck disable=SC2016
    unshare --mount bash -ec 'mount -t proc proc "$1/proc"; mount --rbind /dev "$1/dev"
        if [[ -n $3 ]]; then mkdir -p "$1$3"; mount --bind "$3" "$1$3"; fi
        exec env -i HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 CCACHE_DIR="$3" chroot "$1" bash -ec "$2"' - "$folder/$1" "$2" "${3:-}"
}

[[ -d $folder/checkout ]] || make_roots
if [[ $release == "$own_release" ]]; then
    cp "$root"/build/packages/*.deb "$root/packaging/check_installed.sh" "$folder/installed/tmp"
    inside installed "apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -y -qq /tmp/*.deb >/dev/null
        /tmp/check_installed.sh /usr $python" "${python%/bin/*}"
fi

mkdir -p "$folder/checkout/src"
git -C "$root" archive HEAD | tar -C "$folder/checkout/src" -x
# Sharing the compiler's cache saves time, and hides no missing package: a hit needs every header.
inside checkout 'cd /src; ./dev run; ./dev test' "$(ccache --get-config cache_dir)"
