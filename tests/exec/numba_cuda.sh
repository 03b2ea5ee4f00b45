#!/bin/sh
# A quick part of the installed numba-cuda's own tests passes under `ferry exec`.
# needs: exec numba pytest filecheck
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"

exits 0 "$FERRY_SOURCE_DIR/tests/exec/numba_tests" "$FERRY_BUILD_DIR/tools/ferry" \
    cudadrv.test_context_stack cudadrv.test_cuda_memory cudadrv.test_cuda_ndarray \
    cudadrv.test_deallocations cudadrv.test_events cudadrv.test_host_alloc \
    cudadrv.test_reset_device cudadrv.test_select_device \
    cudapy.test_forall cudapy.test_userexc doc_examples.test_cg
printed '^[0-9]{2,} passed'
