#!/bin/sh
# The demo checks its own image and kernel, takes a file, and explains a bad one.
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"

demo() {
    "$FERRY_BUILD_DIR/tools/demo/demo" "$FERRY_SOURCE_DIR/tools/demo/brightness.ferry" "$@"
}

exits 0 demo
printed '^upload +[0-9.]+ GB/s'
printed '^result +identical'
printed '^kernel .*every pixel is right'

exits 0 demo "$FERRY_SOURCE_DIR/tests/numba/recorded/saxpy/arg1.npy"
printed '^array .*arg1.npy, float32'
printed '^result +identical'
printed '^kernel +not run'

exits 1 demo missing.npy
printed 'missing.npy'
