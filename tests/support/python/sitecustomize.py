"""For tests that run unchanged Numba scripts: numba-cuda 0.30 uses a name that NumPy 2.5 lacks."""

import numpy

numpy.row_stack = numpy.vstack
