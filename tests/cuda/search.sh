# shellcheck shell=sh
# The loader finds the driver by its soname, and the toolkit's stub counts as none.
set -eu
standin=$FERRY_BUILD_DIR/tests/standin/.libs
[ -f "$standin/libcuda.so.1" ] || exit 77
unset FERRY_BACKEND FERRY_CUDA_DRIVER

LD_LIBRARY_PATH=$standin "$FERRY_BUILD_DIR/tools/ferry" info | grep 'ferry stand-in GPU'

stub=$CUDA_HOME/lib64/stubs/libcuda.so
if [ -f "$stub" ]; then
    FERRY_CUDA_DRIVER=$stub "$FERRY_BUILD_DIR/tools/ferry" info | grep "the toolkit's stub"
fi
