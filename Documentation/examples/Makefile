# SPDX-License-Identifier: GPL-2.0
CFLAGS = -O2

app: app.c

check: app
	./app 1000 | grep -qx 'client 255 scores 1118076'

server: LDFLAGS += -s
server: server.c
