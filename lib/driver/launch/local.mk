pkginclude_HEADERS += include/ferry/launch.h
pkginclude_HEADERS += include/ferry/linker.h
pkginclude_HEADERS += include/ferry/module.h
pkginclude_HEADERS += include/ferry/variadic.h
library_sources += lib/backend/modules.h
