# shellcheck shell=sh
# needs: nvcc
# The build's own rules embed a small kernel here, for one choice of GPUs after another.
# shellcheck source=tests/support/assert.sh
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"

echo '__global__ void mark(int *place) { *place = 1; }' >small.cu
grep -v '^include ' "$FERRY_BUILD_DIR/Makefile" >rules.mk
unset MAKEFLAGS CUDA_ARCHITECTURES

embed() {
    "$MAKE" -f rules.mk small.fatbin small.image.c "$@"
}

# Each piece of machine code keeps the assembler's command line.
embedded() {
    grep -ao -- '-arch sm_[0-9]*' small.fatbin | sed 's/.*_//' | sort -nu | xargs
}

embed CUDA_ARCHITECTURES=86
test "$(embedded)" = 86
embed CUDA_ARCHITECTURES='75 89'
test "$(embedded)" = '75 89'

# The same choice, or none, compiles nothing.
embed CUDA_ARCHITECTURES='75 89' NVCC=false
embed NVCC=false
test "$(embedded)" = '75 89'

cat small.image.c - >print.c <<'END'
#include <stdio.h>
int main(void) { return !fwrite(fy_small_image, sizeof fy_small_image - 1, 1, stdout); }
END
$CC print.c -o print
./print | cmp - small.fatbin
