bin_PROGRAMS += tools/ferry
tools_ferry_LDADD = libferry.la
tools_ferry_SOURCES = tools/main.c
tools_ferry_SOURCES += tools/commands.h
tools_ferry_SOURCES += tools/exec.c
tools_ferry_SOURCES += tools/exec.h
tools_ferry_SOURCES += tools/info.c
tools_ferry_SOURCES += tools/run.c
tools_ferry_SOURCES += tools/run_arguments.c
tools_ferry_SOURCES += tools/run_arguments.h

# `ferry exec` finds its libraries by a relative path, so that an installed tree can be moved.
CLEANFILES += exec-folder.h
tools/exec.$(OBJEXT): exec-folder.h
exec-folder.h: Makefile
	$(AM_V_GEN)echo "#define BINDIR_TO_CUDA \"$$($(relative_path) '$(bindir)' '$(cudaexecdir)')\"" >$@

noinst_PROGRAMS += tools/demo/demo
tools_demo_demo_LDADD = libferry.la
tools_demo_demo_SOURCES = tools/demo/demo.c
EXTRA_DIST += tools/demo/brightness.ferry
EXTRA_DIST += tools/demo/brightness.py

# `make demo FILE=array.npy` sends that instead of a drawn image.
.PHONY: demo
demo: all
	@tools/demo/demo $(srcdir)/tools/demo/brightness.ferry $${FILE:+"$$FILE"}
