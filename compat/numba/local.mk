pkginclude_HEADERS += include/ferry/numba_checks.h
pkginclude_HEADERS += include/ferry/numba.h
pkginclude_HEADERS += include/ferry/random.h
library_sources += compat/numba/checks.c
library_sources += compat/numba/archive.c
library_sources += compat/numba/archive.h
library_sources += compat/numba/binding.c
library_sources += compat/numba/binding.h
library_sources += compat/numba/call.c
library_sources += compat/numba/exception.c
library_sources += compat/numba/grid_sync.c
library_sources += compat/numba/grid_sync.h
library_sources += compat/numba/instance.c
library_sources += compat/numba/kernel.c
library_sources += compat/numba/kernel.h
library_sources += compat/numba/load.c
library_sources += compat/numba/mangled.c
library_sources += compat/numba/mangled.h
library_sources += compat/numba/notation.c
library_sources += compat/numba/random.c
library_sources += compat/numba/refusal.c
library_sources += compat/numba/signature.c
library_sources += compat/numba/signature.h
library_sources += compat/numba/text.c
library_sources += compat/numba/text.h

exporterdir = $(pkgdatadir)/ferry_export
dist_exporter_DATA =
dist_exporter_DATA += compat/numba/exporter/ferry_export/__init__.py
dist_exporter_DATA += compat/numba/exporter/ferry_export/__main__.py
dist_exporter_DATA += compat/numba/exporter/ferry_export/archive.py
dist_exporter_DATA += compat/numba/exporter/ferry_export/command.py
dist_exporter_DATA += compat/numba/exporter/ferry_export/header.py
dist_exporter_DATA += compat/numba/exporter/ferry_export/host.py
dist_exporter_DATA += compat/numba/exporter/ferry_export/kernels.py
dist_exporter_DATA += compat/numba/exporter/ferry_export/link.py
dist_exporter_DATA += compat/numba/exporter/ferry_export/model.py
dist_exporter_DATA += compat/numba/exporter/ferry_export/offline.py
dist_exporter_DATA += compat/numba/exporter/ferry_export/roc.py
dist_exporter_DATA += compat/numba/exporter/ferry_export/script.py
dist_exporter_DATA += compat/numba/exporter/ferry_export/signatures.py

# Installed, the command finds its package by a relative path; in the build, by the link beside it.
bin_SCRIPTS += tools/ferry-export
EXTRA_DIST += compat/numba/exporter/ferry-export.in
CLEANFILES += tools/ferry-export tools/ferry_export
tools/ferry-export: compat/numba/exporter/ferry-export.in Makefile
	$(AM_V_GEN)$(MKDIR_P) tools && rm -f tools/ferry_export && \
	ln -s '$(abs_srcdir)/compat/numba/exporter/ferry_export' tools/ferry_export && \
	sed "s|@bindir_to_package[@]|$$($(relative_path) '$(bindir)' '$(pkgdatadir)')|" \
	    $(srcdir)/compat/numba/exporter/ferry-export.in >$@ && chmod +x $@
