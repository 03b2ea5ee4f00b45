# shellcheck shell=sh
# The compiled kernels that come with ferry load on the oldest driver and GPU that it supports.
# shellcheck source=tests/support/assert.sh
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"

for folder in bench examples tests/hsa tests/numba tools; do
    find "$FERRY_SOURCE_DIR/$folder" \( -name '*.ferry' -o -name '*.ptx' \) \
        -exec grep -aHE '^\.(version|target) ' {} + >labels || fail "$folder has no kernels"
    if grep -vE ':\.(version ([67]\.[0-9]|8\.0)|target sm_[67][0-9](, debug)?)$' labels; then
        fail "these are too new: export them with --ptx-version 8.0"
    fi
done
