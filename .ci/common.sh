# shellcheck shell=bash
# What the stages share. Each stage is a script that can be run alone, after .ci/install.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

venv=${FERRY_CI_VENV:-${XDG_CACHE_HOME:-$HOME/.cache}/ferry-ci}
export PATH=$venv/bin:$PATH
jobs=$(nproc)

# configure_in FOLDER FLAG...: configures a build folder, unless that has been done.
configure_in() {
    local folder=$1
    shift
    [[ -f configure ]] || ./bootstrap
    mkdir -p "$folder"
    [[ -f $folder/Makefile ]] || (cd "$folder" && ../configure --quiet --enable-werror "$@")
}

# make_in FOLDER ARGUMENT...: VERBOSE shows the log of each test that fails.
make_in() {
    make --silent --keep-going --no-print-directory -j"$jobs" -C "$@" VERBOSE=yes
}
