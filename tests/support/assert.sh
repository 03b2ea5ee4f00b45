# shellcheck shell=sh
# What the shell tests share. They source this, and stop at the first failure.
set -eu

fail() {
    echo "failed: $*" >&2
    exit 1
}

# exits STATUS COMMAND...: runs the command, and leaves all that it printed in the file `output`.
exits() {
    expected=$1
    shift
    status=0
    "$@" >output 2>&1 || status=$?
    cat output
    [ "$status" -eq "$expected" ] || fail "$* exited with $status, not $expected"
}

# printed PATTERN: the last such command printed a line that matches.
printed() {
    grep -qE -- "$1" output || fail "no line matches: $1"
}
