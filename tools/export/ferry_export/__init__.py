"""Turns the kernels of a Numba script into a file that ferry loads, with no GPU."""
