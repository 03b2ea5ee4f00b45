#!/bin/sh
# Each folder of the library uses only those before it in the table of docs/architecture.md, and the
# files of lib/driver call each other in no circle.
# needs: nm tsort
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"

# shellcheck disable=SC2016 # the backquotes are Markdown's
sed -nE 's/^\| `((lib|compat)[a-z/]*)`.*/\1/p' "$FERRY_SOURCE_DIR/docs/architecture.md" >floors
grep -qx lib/base/ floors || fail "the table was not understood"

# Pairs of a user and what it uses: by the linker's names, and by includes.
(cd "$FERRY_BUILD_DIR" && find lib compat -name 'fy-*.o' -exec nm -A -P -g {} +) | awk '
    { file = $1; sub(/\.libs\//, "", file); sub(/fy-/, "", file); sub(/\.o:$/, ".c", file) }
    $3 == "U" { user[++count] = file; name[count] = $2; next }
    { home[$2] = file }
    END { for (i = 1; i <= count; i++) if (name[i] in home) print user[i], home[name[i]] }' |
    sort -u | while read -r user used; do
    # An earlier build may have left the object of a file that has moved.
    [ ! -f "$FERRY_SOURCE_DIR/$user" ] || [ ! -f "$FERRY_SOURCE_DIR/$used" ] || echo "$user $used"
done >calls
grep -q '^lib/array/.* lib/driver/' calls || fail "the objects were not understood"
(cd "$FERRY_SOURCE_DIR" && grep -r --include='*.[ch]' '^#include ".*/' lib compat) |
    sed -E 's/:#include "compat/ compat/; s/:#include "/ lib\//; s/".*//' >includes

awk '
    function floor(file,  i, found) {
        for (i = 1; i <= count; i++)
            if (index(file, folder[i]) == 1)
                found = i
        if (!found && !told[file]++)
            print file, "is in no folder of the table"
        return found
    }
    FILENAME == "floors" { folder[++count] = $1; next }
    floor($1) < floor($2) { print $1, "uses", $2 }' floors calls includes >faults
! grep . faults || fail "those break the order of the folders"

grep '^lib/driver/[^ ]* lib/driver/' calls | tsort >/dev/null || fail "those call each other"
