library_sources += lib/observer/observer.c
library_sources += lib/observer/observer.h
library_sources += lib/observer/wire.h
