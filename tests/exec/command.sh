#!/bin/sh
# `ferry exec` changes nothing about a command but the driver that it finds.
# needs: exec
# shellcheck disable=SC2016,SC2086 # the commands' own shell expands; flags are lists of words
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"
ferry=$FERRY_BUILD_DIR/tools/ferry

exits 7 "$ferry" exec sh -c 'exit 7'
exits 143 sh -c '"$0" exec sh -c "kill -TERM \$\$"; exit $?' "$ferry"
echo 'in put' | exits 0 "$ferry" exec -- sh -c 'cat; printf "[%s]" "$@"' sh --check '' '$a *'
printed '^in put$'
printed '^\[--check\]\[\]\[\$a \*\]$'
exits 0 env LD_LIBRARY_PATH=/mine "$ferry" exec sh -c 'echo "$LD_LIBRARY_PATH"'
printed ':/mine$'
exits 0 env -u LD_LIBRARY_PATH "$ferry" exec sh -c 'echo "$LD_LIBRARY_PATH"'
! grep -E '^:|::|:$' output || fail "an empty item would search the working folder"

exits 127 "$ferry" exec no-such-command
printed 'cannot run no-such-command: No such file'
exits 126 "$ferry" exec "$PWD"
exits 125 "$ferry" exec --check
printed '^usage: ferry exec'
exits 125 "$ferry" exec --chek true
printed "unknown option '--chek'"

# A ferry program uses its own CPU back end, at any depth.
exits 0 env FERRY_BACKEND=cuda "$ferry" exec sh -c 'sh -c "\"\$0\" info" "$0"' "$ferry"
printed '^back end: cpu$'

# The front stands in for dlsym(), which must still search from its caller's place.
cat >first.c <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
int place(void) { return 10 + ((int (*)(void))dlsym(RTLD_NEXT, "second_place"))(); }
int second_place(void) { return 1; }
END
echo 'int second_place(void) { return 2; }' >second.c
cat >main.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
int place(void);
int main(int argc, char **argv)
{
    void *driver = dlopen(argc > 1 ? argv[1] : "libcuda.so.1", RTLD_NOW);
    int (*init)(unsigned) = (int (*)(unsigned))dlsym(driver, "cuInit");
    return printf("place %d, cuInit %d\n", place(), init(0)) < 0;
}
END
$CC -shared -fPIC first.c -o libfirst.so -ldl
$CC -shared -fPIC second.c -o libsecond.so
$CC $CFLAGS $LDFLAGS main.c -o main -Wl,--no-as-needed ./libfirst.so ./libsecond.so -ldl
exits 0 env CUDA_VISIBLE_DEVICES= "$ferry" exec ./main
printed '^place 12, cuInit 0$'
exits 0 env FERRY_CPU_DEVICES=many "$ferry" exec ./main
printed '^ferry exec: FERRY_CPU_DEVICES is "many"'
printed 'cuInit 1$'

# A program that opens another driver by its path still runs on the CPU.
echo 'int cuInit(unsigned flags) { return 100 + flags; }' >other.c
$CC -shared -fPIC other.c -o libother.so
exits 0 "$ferry" exec ./main ./libother.so
printed 'cuInit 0$'

# A program on the CUDA runtime gets an error, and one message that says why.
[ -f "$CUDA_HOME/lib64/libcudart.so" ] || exit 0
cat >runtime.c <<'END'
int cudaMalloc(void **out, unsigned long size);
int main(void)
{
    void *memory;
    return cudaMalloc(&memory, 8) && cudaMalloc(&memory, 8) ? 3 : 0;
}
END
$CC $CFLAGS $LDFLAGS runtime.c -o runtime -L"$CUDA_HOME/lib64" -Wl,-rpath,"$CUDA_HOME/lib64" -lcudart
exits 3 "$ferry" exec ./runtime
printed '^ferry exec: this program uses the CUDA runtime'
[ "$(wc -l <output)" -eq 1 ] || fail "that is more than one message"
