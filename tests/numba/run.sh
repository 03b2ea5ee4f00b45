# shellcheck shell=sh
# `ferry run` gives the results that Numba got on an H100, which tests/numba/recorded holds.
# Its PTX is Numba's own, but labelled 8.0 and sm_75, so that every supported driver and GPU takes it.
# shellcheck source=tests/support/assert.sh
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"

ferry=$FERRY_BUILD_DIR/tools/ferry
recorded=$FERRY_SOURCE_DIR/tests/numba/recorded
exports=$FERRY_SOURCE_DIR/tests/numba/exports

# The numbers of a member of launch.json, with commas between them.
setting() {
    tr -d ' \n' <"$1/launch.json" | sed "s/.*\"$2\":\[*\([0-9,]*[0-9]\).*/\1/"
}

launch() {
    "$ferry" run "$1/kernel.ptx" --grid "$(setting "$1" grid)" --block "$(setting "$1" block)" \
        --shared "$(setting "$1" shared_bytes)" --out "$2" "$1"/arg?.npy
}

refuses() {
    words=$1
    shift
    exits 1 "$@"
    grep -qF -e "$words" output || fail "it did not say: $words"
    [ ! -e refused ] || fail "it wrote results"
}

for name in damped_wave drift histogram jacobi matmul saxpy warp_sum; do
    echo "$name"
    launch "$recorded/$name" "results/$name"
    for after in "$recorded/$name"/after?.npy; do
        cmp "$after" "results/$name/arg${after##*/after}"
    done
done

echo "an array that the kernel only reads is written too, and a scalar is not"
cmp "$recorded/saxpy/arg1.npy" results/saxpy/arg1.npy
[ ! -e results/saxpy/arg0.npy ]

echo "a kernel that is not Numba's takes pointers"
cat >copy.ptx <<'END'
.version 7.0
.target sm_70
.address_size 64
.visible .entry copy(.param .f32 unused, .param .u64 from, .param .u64 to)
{
    .reg .b64 %at, %from, %to;
    .reg .b32 %i, %value;
    ld.param.u64 %from, [from];
    ld.param.u64 %to, [to];
    mov.u32 %i, %tid.x;
    mad.wide.u32 %at, %i, 4, %from;
    ld.u32 %value, [%at];
    mad.wide.u32 %at, %i, 4, %to;
    st.u32 [%at], %value;
    ret;
}
END
set -- "$recorded"/saxpy/arg?.npy
"$ferry" run copy.ptx --grid 1 --block 250 --out copied "$@"
cmp "$2" copied/arg2.npy

echo "a kernel is chosen from an export"
"$ferry" run "$exports/features.ferry" --entry linked --grid=1 --block=250 --out=scaled "$2" "$1"
if cmp -s "$2" scaled/arg0.npy; then fail "nothing was scaled"; fi

echo "files that have been through Windows give the same results"
as_on_windows() {
    printf '\357\273\277'
    awk '{ printf "%s\r\n", $0 }' "$1"
}
as_on_windows "$exports/features.ferry" >windows.ferry
"$ferry" run windows.ferry --entry linked --grid=1 --block=250 --out=windows "$2" "$1"
cmp scaled/arg0.npy windows/arg0.npy
as_on_windows copy.ptx >windows.ptx
"$ferry" run windows.ptx --grid 1 --block 250 --out windows "$@"
cmp "$2" windows/arg2.npy
printf '\377\376.\0v\0' >wide.ptx
refuses "is UTF-16 text: save it as UTF-8" "$ferry" run wide.ptx --grid 1 --block 1 --out refused

echo "failures"
saxpy=$recorded/saxpy/kernel.ptx
refuses "tid=(5, 0, 0) ctaid=(1, 0, 0)" launch "$recorded/checked_root" refused
refuses "takes 3 arguments, not 2" "$ferry" run "$saxpy" --grid 1 --block 1 --out refused "$1" "$2"
refuses "argument 1 of saxpy: expected float32[::1], got a device array, int64[::1]" \
    "$ferry" run "$saxpy" --grid 1 --block 1 --out refused "$1" "$recorded/warp_sum/arg0.npy" "$3"
refuses "the kernels are: saxpy" \
    "$ferry" run "$saxpy" --entry daxpy --grid 1 --block 1 --out refused "$@"
refuses "1024" "$ferry" run "$saxpy" --grid 1 --block 64,64 --out refused "$@"
refuses "has 3 parameters" "$ferry" run copy.ptx --grid 1 --block 1 --out refused "$1"
refuses "absent.npy" "$ferry" run "$saxpy" --grid 1 --block 1 --out refused absent.npy
refuses "absent.ptx" "$ferry" run absent.ptx --grid 1 --block 1 --out refused
refuses "absent.cu" "$ferry" run absent.cu --grid 1 --block 1 --out refused
refuses "--grid takes up to three" "$ferry" run "$saxpy" --grid 1,2,3,4 --block 1 --out refused
refuses "--block is missing" "$ferry" run "$saxpy" --grid 1 --out refused
refuses "unknown option --gird" "$ferry" run "$saxpy" --gird 1
refuses "copy.ptx/out" "$ferry" run "$saxpy" --grid 1 --block 1 --out copy.ptx/out "$@"
