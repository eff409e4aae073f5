// SPDX-License-Identifier: GPL-2.0
/*
 * usage: client SOCKET TURNS
 * Sends memcached get, set, incr and touch in the ratio 8:4:2:1, on 15 connections that each keep
 * to one command. In a turn, each connection sends one request and waits for the reply.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define NR_CONNECTIONS 15
#define NR_KEYS 1000

static int send_request(int fd, int connection, long turn)
{
	long key = turn * (connection + 1) % NR_KEYS;

	if (connection < 8)
		return dprintf(fd, "get key%ld\r\n", key);
	if (connection < 12)
		return dprintf(fd, "set key%ld 0 0 10\r\n0123456789\r\n", turn % NR_KEYS);
	if (connection < 14)
		return dprintf(fd, "incr key%ld 1\r\n", key);
	return dprintf(fd, "touch key%ld 0\r\n", key);
}

int main(int argc, char **argv)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fds[NR_CONNECTIONS];
	char reply[256];

	if (argc != 3)
		return 129;
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", argv[1]);
	for (int i = 0; i < NR_CONNECTIONS; i++) {
		fds[i] = socket(AF_UNIX, SOCK_STREAM, 0);
		if (connect(fds[i], (struct sockaddr *)&address, sizeof(address)))
			return 1;
	}
	for (long turn = 0; turn < strtol(argv[2], NULL, 10); turn++) {
		for (int i = 0; i < NR_CONNECTIONS; i++)
			if (send_request(fds[i], i, turn) < 0)
				return 1;
		for (int i = 0; i < NR_CONNECTIONS; i++)
			if (read(fds[i], reply, sizeof(reply)) <= 0)
				return 1;
	}
	return 0;
}
