#!/bin/sh
# Each form of argument is read rightly, from either compiler's parameters or with no types at all.
. "$FERRY_SOURCE_DIR/tests/compare/common.sh"

cp "$FERRY_SOURCE_DIR"/tests/numba/exports/*.ferry .
cp "$FERRY_SOURCE_DIR/tests/numba/recorded/drift/kernel.ptx" .
# shellcheck disable=SC2016
forms='"$FERRY_BUILD_DIR/tests/compare/forms"'

# gives STATUS ORIGINAL_ARGUMENTS PORT_ARGUMENTS
gives() {
    exits "$1" "$ferry" compare "$forms $2" "$forms $3"
}

gives 0 'arguments.ferry add_to_any 5' 'mlir.ferry add_to_any 5'
gives 1 'arguments.ferry add_to_any 5' 'mlir.ferry add_to_any 6'
reported 1 add_to_any 'array[1, 2], before the launch' 5 6
gives 1 'arguments.ferry describe 8' 'arguments.ferry describe 4'
reported 1 describe "array's type" 'float64 array of 1 axis' 'float32 array of 1 axis'
gives 0 'arguments.ferry reals 1000' 'arguments.ferry reals 1000'
gives 1 'arguments.ferry reals 1000' 'arguments.ferry reals 1100'
reported 1 reals f16 1000.0 1100.0
gives 1 'arguments.ferry total 1' 'arguments.ferry total 2'
reported 1 total 'out, before the launch' 1 2
gives 0 'arguments.ferry through_pointer 1' 'arguments.ferry through_pointer 1'
gives 1 'arguments.ferry through_pointer 1' 'arguments.ferry through_pointer 2'
reported 1 through_pointer 'pointer[4], before the launch' 1 2
gives 1 'kernel.ptx drift 1' 'kernel.ptx drift 2'
reported 1 drift 'argument 0[1, 20], before the launch' 1 2

gives 0 '- plain 1' '- plain 1'
gives 1 '- plain-memory 1' '- plain-memory 2'
reported 1 plain 'parameter 0[2], before the launch' 1 2
gives 1 '- plain-struct 1' '- plain-struct 2'
reported 1 plain 'parameter 2 at byte 8' 1 2
gives 1 '- plain 1' '- plain-null 1'
reported 1 plain 'parameter 0' 'a pointer to device memory' 0
gives 1 '- plain 1' '- plain 64'
reported 1 plain 'the dynamic shared memory' '0 bytes' '64 bytes'
