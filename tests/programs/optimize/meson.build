# SPDX-License-Identifier: GPL-2.0
project('app', 'c')
executable('app', 'main.c', link_with: library('work', 'library.c'), link_args: '-ldl')
