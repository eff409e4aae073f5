// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>
#include "util/base/error.h"
#include "util/base/socket.h"

pid_t socket__fork(int *fd)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error__last();
	fflush(NULL);
	pid = fork();
	if (pid < 0) {
		pid = error__last();
		close(ends[0]);
		close(ends[1]);
		return pid;
	}
	*fd = ends[!pid];
	close(ends[!!pid]);
	return pid;
}

bool socket__send(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t sent = TEMP_FAILURE_RETRY(
			send(fd, (const char *)data + done, size - done, MSG_NOSIGNAL));

		if (sent < 0)
			return false;
		done += sent;
	}
	return true;
}

bool socket__receive(int fd, void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, (char *)data + done, size - done));

		if (got <= 0)
			return false;
		done += got;
	}
	return true;
}
