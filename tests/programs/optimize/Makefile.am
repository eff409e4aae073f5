# SPDX-License-Identifier: GPL-2.0
lib_LTLIBRARIES = libwork.la
libwork_la_SOURCES = library.c
bin_PROGRAMS = app
app_SOURCES = main.c
app_LDADD = libwork.la -ldl
