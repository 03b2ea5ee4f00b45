#!/bin/sh
# numba-cuda-mlir's names and parameters are understood, and its own kernels do not count.
# needs: exec numba_cuda_mlir numpy
. "$FERRY_SOURCE_DIR/tests/compare/common.sh"

sed 's/^from numba import .*/from numba_cuda_mlir import cuda/' \
    "$FERRY_SOURCE_DIR/tests/compare/original.py" >original.py
# shellcheck disable=SC2016 # the command's own shell expands it
exits 1 "$ferry" compare '"$PYTHON" -B original.py' "$port swapped"
reported 2 subtract 'a[0], before the launch' 0.1 1.0
printed "^note: a launch of 'kernel' that only the original makes"
