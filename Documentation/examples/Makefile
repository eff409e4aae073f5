# SPDX-License-Identifier: GPL-2.0
CFLAGS = -O2

app: app.c

server: LDFLAGS += -s
server: server.c
