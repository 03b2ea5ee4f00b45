# shellcheck shell=sh
# bootstrap installs libzip where it is missing, and goes on if it cannot. Every tool is a mock.
# shellcheck source=tests/support/assert.sh
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"

mock() {
    printf '#!/bin/sh\n%s\n' "$2" >"mocks/$1"
    chmod +x "mocks/$1"
}

mkdir mocks
cp "$FERRY_SOURCE_DIR/bootstrap" .
for tool in autoreconf automake ldconfig libtoolize; do mock $tool :; done
mock id 'echo 0'
mock apt-get 'echo "mock: $*"'
PATH=$PWD/mocks:$PATH
unset FERRY_LIBZIP

exits 0 sh bootstrap
printed '^mock: install .* libzip-dev$'

mock apt-get 'exit 1'
exits 0 sh bootstrap
printed 'going on without libzip'
printed 'generating configure'

mock ldconfig 'echo "libzip.so.5 => /lib/libzip.so.5"'
exits 0 sh bootstrap
! grep libzip output || fail "it installs what is there"
