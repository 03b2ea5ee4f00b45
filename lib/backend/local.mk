library_sources += lib/backend/backend.h
