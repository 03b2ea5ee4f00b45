#!/bin/sh
# The Python original prints what its port does.
# needs: numba gpu
. "$FERRY_SOURCE_DIR/tests/support/assert.sh"

# numba-cuda still uses a name that NumPy 2.5 has dropped.
"$PYTHON" -B -c 'import numpy, runpy, sys
numpy.row_stack = numpy.vstack
runpy.run_path(sys.argv[1], run_name="__main__")' "$FERRY_SOURCE_DIR/examples/particles.py" >output
diff "$FERRY_SOURCE_DIR/examples/particles.out" output
