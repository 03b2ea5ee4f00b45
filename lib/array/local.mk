pkginclude_HEADERS += include/ferry/array.h
pkginclude_HEADERS += include/ferry/array_ipc.h
pkginclude_HEADERS += include/ferry/copy.h
pkginclude_HEADERS += include/ferry/element.h
pkginclude_HEADERS += include/ferry/npy.h
pkginclude_HEADERS += include/ferry/numpy.h
pkginclude_HEADERS += include/ferry/view.h
