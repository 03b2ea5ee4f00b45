exporterdir = $(pkgdatadir)/ferry_export
dist_exporter_DATA =
dist_exporter_DATA += tools/export/ferry_export/__init__.py
dist_exporter_DATA += tools/export/ferry_export/__main__.py
dist_exporter_DATA += tools/export/ferry_export/absent.py
dist_exporter_DATA += tools/export/ferry_export/archive.py
dist_exporter_DATA += tools/export/ferry_export/assembler.py
dist_exporter_DATA += tools/export/ferry_export/captures.py
dist_exporter_DATA += tools/export/ferry_export/command.py
dist_exporter_DATA += tools/export/ferry_export/header.py
dist_exporter_DATA += tools/export/ferry_export/host.py
dist_exporter_DATA += tools/export/ferry_export/kernels.py
dist_exporter_DATA += tools/export/ferry_export/link.py
dist_exporter_DATA += tools/export/ferry_export/markers.py
dist_exporter_DATA += tools/export/ferry_export/model.py
dist_exporter_DATA += tools/export/ferry_export/names.py
dist_exporter_DATA += tools/export/ferry_export/notebook.py
dist_exporter_DATA += tools/export/ferry_export/observer.py
dist_exporter_DATA += tools/export/ferry_export/origins.py
dist_exporter_DATA += tools/export/ferry_export/ptx.py
dist_exporter_DATA += tools/export/ferry_export/script.py
dist_exporter_DATA += tools/export/ferry_export/signatures.py
dist_exporter_DATA += tools/export/ferry_export/ufuncs.py
dist_exporter_DATA += tools/export/ferry_export/worker.py
dist_exporter_DATA += tools/export/ferry_export/wrappers.py

exporter_compilersdir = $(exporterdir)/compilers
dist_exporter_compilers_DATA =
dist_exporter_compilers_DATA += tools/export/ferry_export/compilers/__init__.py
dist_exporter_compilers_DATA += tools/export/ferry_export/compilers/base.py
dist_exporter_compilers_DATA += tools/export/ferry_export/compilers/mlir.py
dist_exporter_compilers_DATA += tools/export/ferry_export/compilers/numba_cuda.py
dist_exporter_compilers_DATA += tools/export/ferry_export/compilers/roc.py

exporter_confinedir = $(exporterdir)/confine
dist_exporter_confine_DATA =
dist_exporter_confine_DATA += tools/export/ferry_export/confine/__init__.py
dist_exporter_confine_DATA += tools/export/ferry_export/confine/audit.py
dist_exporter_confine_DATA += tools/export/ferry_export/confine/landlock.py
dist_exporter_confine_DATA += tools/export/ferry_export/confine/libc.py
dist_exporter_confine_DATA += tools/export/ferry_export/confine/overlay.py
dist_exporter_confine_DATA += tools/export/ferry_export/confine/shadow.py

# Installed, the command finds its package by a relative path; in the build, by the link beside it.
bin_SCRIPTS += tools/ferry-export
EXTRA_DIST += tools/export/ferry-export.in
CLEANFILES += tools/ferry-export tools/ferry_export
tools/ferry-export: tools/export/ferry-export.in Makefile
	$(AM_V_GEN)$(MKDIR_P) tools && rm -f tools/ferry_export && \
	ln -s '$(abs_srcdir)/tools/export/ferry_export' tools/ferry_export && \
	sed "s|@bindir_to_package[@]|$$($(relative_path) '$(bindir)' '$(pkgdatadir)')|" \
	    $(srcdir)/tools/export/ferry-export.in >$@ && chmod +x $@
