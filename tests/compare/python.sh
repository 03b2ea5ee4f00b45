#!/bin/sh
# Unchanged Python agrees with its port, and each planted mistake is caught at its launch.
# needs: exec numba numpy
. "$FERRY_SOURCE_DIR/tests/compare/common.sh"

# shellcheck disable=SC2016 # the commands' own shell expands it
python='"$PYTHON" -B'
cp "$FERRY_SOURCE_DIR/tests/compare/original.py" .
agrees "$python original.py ufuncs" "$port ufuncs"
planted "$python original.py"
