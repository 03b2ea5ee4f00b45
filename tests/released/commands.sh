#!/bin/sh
# The command lines and environment variables of release 1.0.0 mean what they did.
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"
ferry=$FERRY_BUILD_DIR/tools/ferry
release=$FERRY_SOURCE_DIR/tests/released/1.0.0

for command in version --version help --help; do
    exits 0 "$ferry" $command
done
exits 2 "$ferry" info now

exits 0 env FERRY_BACKEND=cpu FERRY_CPU_DEVICES=2 FERRY_CPU_MEMORY=1073741824 FERRY_THREADS=1 \
    "$ferry" info
printed '^back end: cpu$'
printed '^threads: 1$'
printed '^devices: 2$'
printed '^  memory +1024 MiB free of 1024$'

for check in 0 1; do
    exits 0 env FERRY_CHECK=$check "$ferry" run "$release/kernels.ferry" --entry saxpy \
        --signature 'float32, float32[::1], float32[::1]' --grid 2,1,1 --block 2 --shared 0 \
        --out after$check "$release/two.npy" "$release/x.npy" "$release/x.npy"
    cmp after$check/arg2.npy "$release/tripled.npy"
done
exits 1 "$ferry" run "$release/kernels.ferry" --entry absent --grid 1 --block 1 --out never

# The variables that name libraries are still read.
if [ -n "$NVCC" ]; then
    exits 1 env FERRY_BACKEND=cuda FERRY_CUDA_DRIVER=/absent/driver.so "$ferry" info
    printed /absent/driver.so
fi
echo 'extern "C" __global__ void nothing() {}' >nothing.cu
exits 1 env FERRY_NVRTC=/absent/nvrtc.so "$ferry" run nothing.cu --entry nothing --grid 1 \
    --block 1 --out never
printed /absent/nvrtc.so
