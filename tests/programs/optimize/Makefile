# SPDX-License-Identifier: GPL-2.0
CFLAGS = -O2 -Wall -Werror

app: main.o library.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -ldl
