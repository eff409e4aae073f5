/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_SOCKET_H
#define AUTOFDO_UTIL_BASE_SOCKET_H

#include <stdbool.h>
#include <sys/types.h>

/* This connects a process to a child of its own by a stream socket. */

/* Fork, and give each process its end of a new socket in *@fd. Returns as fork() does, or -errno. */
pid_t socket__fork(int *fd);
/* These move exactly @size bytes. They return false if the other process is gone. */
bool socket__send(int fd, const void *data, size_t size);
bool socket__receive(int fd, void *data, size_t size);

#endif
