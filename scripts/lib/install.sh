# shellcheck shell=bash
# Installs what is missing, on Debian or Ubuntu. Source it, then for example:
#
#   install_packages "${BUILD_PACKAGES[@]}"     apt, as root or through sudo
#   install_broker                              what scripts/kafka needs
#   venv=$(python_tools)                        everything else goes under $CACHE

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# shellcheck disable=SC2034 # read by the scripts that source this file
BUILD_PACKAGES=(gcc libc6-dev meson ninja-build pkgconf libglib2.0-dev libsqlite3-dev libyaml-dev
    libjansson-dev libmicrohttpd-dev libcurl4-openssl-dev librdkafka-dev tzdata)

apt_get() {
    local sudo=()
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "there is no sudo; as root, run: apt-get $*"
        sudo=(sudo)
    fi
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >&2
}

installed() { [[ $(dpkg-query -Wf '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

# install_packages PACKAGE...: says which are missing, and installs those.
install_packages() {
    local package missing=()
    command -v apt-get >/dev/null || {
        say "this is not Debian or Ubuntu; make sure that you have the equivalents of: $*"
        return
    }
    for package; do installed "$package" || missing+=("$package"); done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    apt_get update || say "going on with the package lists as they are"
    apt_get install -y --no-install-recommends "${missing[@]}"
}

# install_command COMMAND PACKAGE...: for tools that often come from somewhere other than apt.
install_command() { command -v "$1" >/dev/null || install_packages "${@:2}"; }

install_broker() {
    install_command java default-jre-headless && install_command mvn maven &&
        install_command openssl openssl && "$ROOT/scripts/kafka" jars >/dev/null
}

fill_venv() {
    say "installing Python packages: ${*:2}"
    install_packages python3-venv && python3 -m venv "$1" &&
        "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
}

# python_venv NAME REQUIREMENT...: prints the folder of a virtual environment that has them.
python_venv() { cached "venv-$1" fill_venv "${@:2}"; }

python_tools() {
    local requirements
    mapfile -t requirements <"$ROOT/scripts/tools/requirements.txt"
    python_venv tools "${requirements[@]}"
}

fill_node_modules() {
    say "installing npm packages: ${*:2}"
    install_command npm nodejs npm && mkdir -p "$1" &&
        npm install --prefix "$1" --loglevel=error --no-audit --no-fund "${@:2}"
}

# node_modules NAME PACKAGE@VERSION...: prints the folder whose node_modules has them.
node_modules() { cached "node-$1" fill_node_modules "${@:2}"; }

fill_conda() {
    say "installing from conda-forge: ${*:2}"
    micromamba create --quiet --yes --prefix "$1" --channel conda-forge "${@:2}"
}

# conda_env NAME SPEC...: prints the prefix that has them. Fails where there is no micromamba.
conda_env() { command -v micromamba >/dev/null && cached "conda-$1" fill_conda "${@:2}"; }

# Debian 12 ships promtool only with the Prometheus server, which apt would start: unpack instead.
fill_promtool() {
    mkdir -p "$1" && cd "$1" && apt_get update &&
        { apt-get -qq download promtool 2>/dev/null || apt-get -qq download prometheus; } &&
        dpkg-deb --extract ./*.deb . && rm ./*.deb
}

# Prints the folder that holds promtool.
promtool_folder() {
    local found
    if found=$(command -v promtool); then
        dirname "$found"
    else
        found=$(cached promtool fill_promtool) && echo "$found/usr/bin"
    fi
}
