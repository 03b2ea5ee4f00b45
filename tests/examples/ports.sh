#!/bin/sh
# Each example builds against the installed library and checks its own result: as it is, and with
# FERRY_CHECK, where a missing wait would show.
. "$FERRY_SOURCE_DIR/tests/examples/common.sh"

for example in first image_mean chunks particles hsa_pipeline; do
    build $example
    exits 0 env FERRY_BACKEND=cpu FERRY_CHECK=1 ./$example
    exits 0 ./$example
    mv output $example.out
done

printf '[[8.0, 10.0],\n [4.0, 6.0],\n [0.0, 2.0]]\n' | diff - first.out
diff examples/particles.out particles.out
