# SPDX-License-Identifier: GPL-2.0
CFLAGS = -O2
LDFLAGS = -s

app: $(patsubst %.c,%.o,$(wildcard *.c))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^
