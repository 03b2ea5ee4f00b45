#!/bin/sh
# A command that fails or launches nothing is never an agreement, and no process is left behind.
. "$FERRY_SOURCE_DIR/tests/compare/common.sh"

exits 2 "$ferry" compare "$port" "$port crash"
printed '^ferry compare: the port failed with exit status 3: '
exits 2 "$ferry" compare "$port; exit 5" "$port"
printed 'the original failed with exit status 5: '
exits 2 "$ferry" compare "$port" ./absent
printed 'the port failed with exit status 127: ./absent'
exits 2 "$ferry" compare 'kill -TERM $$' "$port"
printed 'the original was ended by signal 15'
exits 2 "$ferry" compare true true
printed 'the original launched no kernel'
exits 2 "$ferry" compare "$port" true
printed 'the port launched no kernel'
exits 2 "$ferry" compare "$port short-result" "$port short-result"
printed '^ferry compare: launch 1 of the original failed: .*scale'

exits 0 "$ferry" compare --help
printed '^usage: ferry compare'
exits 2 "$ferry" compare python original.py ./port
printed 'expected two commands, each in quotes, but got 3'
for option in --launches=0 --launches=3x --launches= --rtol=-1 --rtol= --atol=nan --fast --atol; do
    exits 2 "$ferry" compare "$port" "$port" "$option"
    printed "^ferry compare: .*${option%=*}"
done

# Only the report is on standard output. The launches of a command's processes count together.
"$ferry" compare "echo noise; $port; $port" "$port; $port" >report
echo '10 launches agree' | diff - report
status=0
"$ferry" compare "$port" "$port" >/dev/full || status=$?
[ "$status" -eq 2 ] || fail "a report that was lost gave $status"

exits 0 "$ferry" compare --launches 3 "$port" "$port wrong-grid"
printed '^3 launches agree; the programs were stopped there$'
exits 1 "$ferry" compare --launches 4 "$port" "$port wrong-grid"

# A pipe ends only once every process that holds it has gone.
"$ferry" compare --launches 200 "$port endless" "trap '' TERM; $port endless" 2>&1 | cat >output
printed '^200 launches agree'
mkfifo started
{
    "$ferry" compare "$port; echo >started; $port endless" "$port; $port endless" 2>&1 &
    read -r _ <started
    kill $!
} | cat

exits 1 env FERRY_BACKEND=cpu FERRY_OBSERVER=ferry-test-$$ sh -c "$port"
printed 'ferry compare does not answer'
