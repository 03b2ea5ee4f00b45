#!/bin/sh
# `ferry info` names the back end, the reason for it and each device.
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"
ferry=$FERRY_BUILD_DIR/tools/ferry

exits 0 "$ferry" info
printed '^back end: (cpu|cuda)$'
printed '^reason: .'
printed '^  compute capability +[0-9]+\.[0-9]$'
printed '^  UUID +GPU-[0-9a-f-]{36}$'

exits 0 env FERRY_BACKEND=cpu FERRY_CPU_DEVICES=3 FERRY_CPU_MEMORY=67108864 "$ferry" info
printed '^back end: cpu$'
printed '^reason: .*FERRY_BACKEND'
printed '^device 2: '
printed '64 MiB free of 64$'

exits 0 env FERRY_BACKEND=cpu FERRY_CPU_KERNELS= FERRY_CC=/bin/sh XDG_CACHE_HOME=/caches "$ferry" info
printed '^kernels: compiled once that pays; the compiler is /bin/sh, and the cache is /caches/ferry/kernels$'
exits 0 env FERRY_BACKEND=cpu FERRY_CC=abacus "$ferry" info
printed "^kernels: interpreted, since FERRY_CC is 'abacus'"
exits 0 env FERRY_BACKEND=cpu FERRY_CHECK=all "$ferry" info
printed '^kernels: interpreted, since FERRY_CHECK=all$'

exits 1 env FERRY_BACKEND=abacus "$ferry" info
printed '^back end: none$'
printed '^reason: .*abacus'

exits 0 "$ferry" --version
printed '^ferry [0-9]+\.[0-9]+\.[0-9]+$'
exits 0 "$ferry" --help
printed '^  info '
exits 2 "$ferry"
printed '^usage: '
exits 2 "$ferry" inf
printed "unknown command 'inf'"
exits 2 "$ferry" info now
printed "unexpected argument 'now'"
