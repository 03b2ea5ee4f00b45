# shellcheck shell=sh
# The map in parity.txt names each of Numba's tests once, and only ferry tests that exist.
# shellcheck source=tests/support/assert.sh
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"
tests=$FERRY_SOURCE_DIR/tests

grep '^[a-z]' "$tests/parity.txt" | tr -d '*' >map
awk '{ for (i = 4; i <= NF; i++) print $1, $2, $i }' map | sort >behaviours
[ -z "$(uniq -d behaviours)" ] || fail "named twice: $(uniq -d behaviours)"

for expected in cuda:192 hsa:39; do
    found=${expected%:*}:$(grep -c "^${expected%:*} " behaviours)
    [ "$found" = "$expected" ] || fail "the map has $found behaviours, not $expected"
done

sed -nE 's/^[A-Z_]*TEST[A-Z_]*\(([a-z0-9_]+).*/\1/p' "$tests"/*/*.c >defined
(cd "$tests" && ls ./*/*.sh) | cut -c3- >>defined
echo not-shown >>defined
missing=$(cut -d' ' -f3 map | grep -vxFf defined || true)
[ -z "$missing" ] || fail "there is no test $missing"
