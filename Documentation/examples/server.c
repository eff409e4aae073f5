// SPDX-License-Identifier: GPL-2.0
/*
 * server SOCKET: takes one client, and runs each of its requests through a table of filters.
 * server SOCKET REQUESTS: is that client, and prints how many of its requests passed.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define BATCH 1024
#define FILTERS 48

struct request {
	unsigned short client, size;
};

struct filter {
	int (*blocks)(const struct filter *filter, const struct request *request);
	unsigned int low, high;
};

static int blocks_clients(const struct filter *filter, const struct request *request)
{
	return request->client - filter->low < filter->high - filter->low;
}

static int blocks_sizes(const struct filter *filter, const struct request *request)
{
	return request->size > filter->high;
}

struct filter filters[FILTERS];

static int passes(const struct request *request)
{
	for (int i = 0; i < FILTERS; i++)
		if (filters[i].blocks(&filters[i], request))
			return 0;
	return 1;
}

static int serve(int listener, const struct sockaddr_un *address)
{
	struct request batch[BATCH];
	long passed = 0;
	int client;

	for (int i = 0; i < FILTERS; i++)
		filters[i] = (struct filter){ blocks_clients, 1000 * i, 1000 * i + 3 };
	filters[0] = (struct filter){ blocks_sizes, 0, 65000 };
	if (bind(listener, (const void *)address, sizeof(*address)) || listen(listener, 1))
		return 1;
	client = accept(listener, NULL, NULL);
	unlink(address->sun_path);
	while (recv(client, batch, sizeof(batch), MSG_WAITALL) == sizeof(batch))
		for (int i = 0; i < BATCH; i++)
			passed += passes(&batch[i]);
	return write(client, &passed, sizeof(passed)) != sizeof(passed);
}

static int load(int server, const struct sockaddr_un *address, long requests)
{
	struct request batch[BATCH];
	unsigned int state = 1;
	long passed;

	for (int tries = 0; connect(server, (const void *)address, sizeof(*address)); tries++)
		if (tries == 1000 || usleep(10000))
			return 1;
	for (; requests > 0; requests -= BATCH) {
		for (int i = 0; i < BATCH; i++) {
			state = state * 1664525 + 1013904223;
			batch[i] = (struct request){ state >> 16, state >> 8 };
		}
		if (write(server, batch, sizeof(batch)) != sizeof(batch))
			return 1;
	}
	if (shutdown(server, SHUT_WR) || read(server, &passed, sizeof(passed)) != sizeof(passed))
		return 1;
	printf("%ld requests passed\n", passed);
	return 0;
}

int main(int argc, char **argv)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	if (argc < 2 || fd < 0)
		return 2;
	snprintf(address.sun_path, sizeof(address.sun_path), "%s", argv[1]);
	return argc > 2 ? load(fd, &address, atol(argv[2])) : serve(fd, &address);
}
