# SPDX-License-Identifier: GPL-2.0
AC_INIT([app], [1])
AM_INIT_AUTOMAKE([foreign])
LT_INIT([disable-static])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
