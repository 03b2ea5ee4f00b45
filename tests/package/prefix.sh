# shellcheck shell=sh
# configure refuses a folder that `make install` could not use.
# shellcheck source=tests/support/assert.sh
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"

# Autoconf itself stops sooner, where the sources have been configured in place.
[ ! -f "$FERRY_SOURCE_DIR/config.status" ] || exit 77
for option in prefix libdir; do
    exits 1 "$FERRY_SOURCE_DIR/configure" "--$option=$PWD/my programs"
    printed "a space in its name: $option=.*/my programs"
done
