#!/bin/sh
# A program that also uses the CUDA runtime and cuBLAS shares pointers and streams with ferry.
# needs: shared gpu cublas
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"
libraries=$FERRY_BUILD_DIR/.libs

# shellcheck disable=SC2086 # lists of words
$CC -std=c11 -Wall -Wextra -Werror $CFLAGS $LDFLAGS -I"$FERRY_SOURCE_DIR/include" \
    -isystem "$CUDA_HOME/include" "$FERRY_SOURCE_DIR/tests/interop/cublas.c" -o cublas \
    -L"$libraries" -L"$CUDA_HOME/lib64" -Wl,-rpath,"$libraries:$CUDA_HOME/lib64" \
    -lferry -lcublas -lcudart
exits 0 ./cublas
printed '^shared$'
