library_sources += lib/backend/backend.h
library_sources += lib/backend/graphs.h
library_sources += lib/backend/modules.h
