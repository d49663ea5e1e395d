# shellcheck shell=bash
# Sourced by the scripts beside it. Packages that the machine lacks are unpacked under
# target/packages, never installed: that needs no root, and starts no daemon.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

packages=$PWD/target/packages
# Stands in for / in the paths of unpacked packages.
export UNPACKED_ROOT=$packages/root

step() {
    printf '\n== %s\n' "$*"
}

prepend() {
    export "$1=$2${!1:+:${!1}}"
}

is_installed() {
    [ "$(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | head -n 1)" = installed ]
}

version_of() {
    cat "$packages/unpacked/$1" 2>/dev/null || dpkg-query --show --showformat='${Version}' "$1" 2>/dev/null || true
}

private_apt() {
    apt-get -qq -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" \
        -o Dir::State::Lists="$packages/apt/lists" -o Dir::Cache="$packages/apt" "$@"
}

# A link such as libssl.so may lead into a package that is installed, or the other way round.
repair_links() {
    local link destination
    find "$UNPACKED_ROOT" -xtype l | while IFS= read -r link; do
        destination=$(readlink "$link")
        [[ $destination == /* ]] || destination=$(dirname "${link#"$UNPACKED_ROOT"}")/$destination
        [ ! -e "$UNPACKED_ROOT$destination" ] || destination=$UNPACKED_ROOT$destination
        [ ! -e "$destination" ] || ln -sfn "$destination" "$link"
    done
}

unpack() {
    local archive package
    echo "Fetching into target/packages: $*" >&2
    mkdir -p "$packages"/{apt/lists/partial,apt/archives/partial,unpacked} "$UNPACKED_ROOT"
    if [ -z "$(find "$packages/apt" -maxdepth 1 -name updated -mmin -60)" ]; then
        private_apt update
        touch "$packages/apt/updated"
    fi
    private_apt install --download-only --no-install-recommends "$@"
    for archive in "$packages"/apt/archives/*.deb; do
        package=$(dpkg-deb --field "$archive" Package)
        # A newer version of an installed package, the C library above all, must not shadow it.
        if ! is_installed "$package"; then
            dpkg-deb --extract "$archive" "$UNPACKED_ROOT"
            dpkg-deb --field "$archive" Version >"$packages/unpacked/$package"
        fi
        rm "$archive"
    done
    repair_links
}

use_unpacked() {
    local root=$UNPACKED_ROOT triplet
    if [ ! -d "$root" ] || [[ $PATH == *"$root"* ]]; then
        return
    fi
    triplet=$("${CC:-cc}" -print-multiarch)
    prepend PATH "$root/usr/bin:$root/usr/sbin"
    prepend CPATH "$root/usr/include:$root/usr/include/$triplet"
    prepend LIBRARY_PATH "$root/usr/lib/$triplet"
    prepend LD_LIBRARY_PATH "$root/usr/lib/$triplet:$root/lib/$triplet:$root/usr/lib"
    prepend PKG_CONFIG_PATH "$root/usr/lib/$triplet/pkgconfig"
    prepend CMAKE_PREFIX_PATH "$root/usr"
}

need_packages() {
    local package missing=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so these or their like must be installed already: $*"
        return
    fi
    for package; do
        [ -e "$packages/unpacked/$package" ] || is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] || unpack "${missing[@]}"
    use_unpacked
}

# Takes requirements such as ruff==0.17.8. Each gets a folder of its own, because pip replaces the
# programs in a folder whenever it installs there.
need_python_packages() {
    local requirement folder
    command -v python3 >/dev/null || need_packages python3
    for requirement; do
        folder=$packages/python/$requirement
        if [ ! -d "$folder" ]; then
            python3 -m pip --version >/dev/null 2>&1 || need_packages python3-pip
            echo "Fetching into target/packages: $requirement" >&2
            python3 -m pip install --quiet --disable-pip-version-check --target "$folder" "$requirement"
        fi
        [[ ${PYTHONPATH:-} == *"$folder"* ]] || prepend PYTHONPATH "$folder"
    done
}

use_unpacked
