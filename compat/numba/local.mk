pkginclude_HEADERS += include/ferry/numba_checks.h
