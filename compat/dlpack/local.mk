pkginclude_HEADERS += include/ferry/interop.h
library_sources += compat/dlpack/abi.h
library_sources += compat/dlpack/array_interface.c
library_sources += compat/dlpack/dlpack.c
library_sources += compat/dlpack/foreign.c
library_sources += compat/dlpack/foreign.h
