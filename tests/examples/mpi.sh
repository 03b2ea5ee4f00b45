#!/bin/sh
# Two ranks that exchange strided halos get the answer of one.
# needs: mpi
. "$FERRY_SOURCE_DIR/tests/examples/common.sh"

# Open MPI's settings: the compiler, consent to run in a container, and no network. It never frees
# some of its own memory.
export OMPI_CC="$CC" OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
export ASAN_OPTIONS="${ASAN_OPTIONS:-}:detect_leaks=0"
case $CFLAGS in *sanitize=thread*) echo "skipped: MPI is not built for ThreadSanitizer" && exit 77 ;; esac

build jacobi_mpi mpicc
exits 0 mpirun -n 2 ./jacobi_mpi
printed '^rank 0 of 2 has the one-rank answer$'
printed '^rank 1 of 2 has the one-rank answer$'
