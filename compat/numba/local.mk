pkginclude_HEADERS += include/ferry/numba_checks.h
pkginclude_HEADERS += include/ferry/numba.h
pkginclude_HEADERS += include/ferry/random.h
library_sources += compat/numba/checks.c
