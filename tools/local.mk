bin_PROGRAMS += tools/ferry
tools_ferry_LDADD = libferry.la
tools_ferry_SOURCES = tools/main.c
tools_ferry_SOURCES += tools/commands.h
tools_ferry_SOURCES += tools/info.c
tools_ferry_SOURCES += tools/run.c
