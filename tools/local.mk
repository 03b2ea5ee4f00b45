bin_PROGRAMS += tools/ferry
tools_ferry_LDADD = libferry.la
tools_ferry_SOURCES = tools/main.c
tools_ferry_SOURCES += tools/commands.h
tools_ferry_SOURCES += tools/info.c
tools_ferry_SOURCES += tools/run.c
tools_ferry_SOURCES += tools/run_arguments.c
tools_ferry_SOURCES += tools/run_arguments.h

noinst_PROGRAMS += tools/demo/demo
tools_demo_demo_LDADD = libferry.la
tools_demo_demo_SOURCES = tools/demo/demo.c
EXTRA_DIST += tools/demo/brightness.ferry
EXTRA_DIST += tools/demo/brightness.py

# `make demo FILE=array.npy` sends that instead of a drawn image.
.PHONY: demo
demo: all
	@tools/demo/demo $(srcdir)/tools/demo/brightness.ferry $${FILE:+"$$FILE"}
