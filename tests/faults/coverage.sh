# shellcheck shell=sh
# Every public function that returns a status is in a scenario of the fault sweep.
set -eu

cat "$FERRY_SOURCE_DIR"/include/ferry/*.h | tr '\n' ' ' |
    grep -oE 'FERRY_CHECKED +ferry_status +ferry_[A-Za-z0-9_]+' | awk '{ print $3 }' | sort -u >declared
cat "$FERRY_SOURCE_DIR"/tests/faults/*.c | grep -oE 'ferry_[A-Za-z0-9_]+' | sort -u >swept

grep -qx ferry_memalloc declared
! comm -23 declared swept | sed 's/$/ is in no scenario/' | grep .
