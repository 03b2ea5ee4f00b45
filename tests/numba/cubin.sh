# shellcheck shell=sh
# needs: gpu nvcc
# A kernel assembled ahead of time, as for a driver that refuses its PTX, keeps its name and checks.
# shellcheck source=tests/support/assert.sh
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"

ferry=$FERRY_BUILD_DIR/tools/ferry
recorded=$FERRY_SOURCE_DIR/tests/numba/recorded

for name in saxpy checked_root; do
    "$NVCC" -cubin -arch=native "$recorded/$name/kernel.ptx" -o $name.cubin
done

"$ferry" run saxpy.cubin --entry saxpy --grid 4 --block 64 --out . "$recorded"/saxpy/arg?.npy
cmp "$recorded/saxpy/after2.npy" arg2.npy

exits 1 "$ferry" run checked_root.cubin --grid 2 --block 32 --out . "$recorded"/checked_root/arg?.npy
printed 'tid=\(5, 0, 0\) ctaid=\(1, 0, 0\)'
