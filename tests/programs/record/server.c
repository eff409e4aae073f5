// SPDX-License-Identifier: GPL-2.0
/*
 * server: a threaded server on a loopback port of its own, and a client process
 * that checks every answer. Writes its pid to ./ready, and runs until ./stop exists.
 * Exits 1 at the first failed request.
 */
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	CLIENTS = 4,
	REQUESTS_A_CONNECTION = 200,
	WORDS = 1024
};

static struct sockaddr_in address = { .sin_family = AF_INET };

#define NEED(good) ((good) ? (void)0 : (perror("failed: " #good), exit(1)))

static __attribute__((noinline)) unsigned int digest(const unsigned int *words)
{
	unsigned int sum = 0;

	for (int i = 0; i < WORDS; i++)
		for (unsigned int n = words[i] % 97 + 1; n != 1; sum++)
			n = n & 1 ? 3 * n + 1 : n / 2;
	return sum;
}

/* A socket with a timeout gives EINTR after any stop, so this notices one. */
static void *serve(void *connection)
{
	struct timeval limit = { .tv_sec = 60 };
	unsigned int words[WORDS], answer;
	int fd = (long)connection;
	ssize_t got;

	NEED(!setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)));
	while ((got = recv(fd, words, sizeof(words), MSG_WAITALL))) {
		NEED(got == sizeof(words));
		answer = digest(words);
		NEED(write(fd, &answer, sizeof(answer)) == sizeof(answer));
	}
	close(fd);
	return NULL;
}

static void *ask(void *count)
{
	unsigned int words[WORDS], answer, expected, seed = 1;

	while (access("stop", F_OK)) {
		int fd = socket(AF_INET, SOCK_STREAM, 0);

		NEED(!connect(fd, (struct sockaddr *)&address, sizeof(address)));
		for (int i = 0; i < WORDS; i++)
			words[i] = rand_r(&seed);
		expected = digest(words);
		for (int i = 0; i < REQUESTS_A_CONNECTION; i++, ++*(long *)count) {
			NEED(write(fd, words, sizeof(words)) == sizeof(words));
			NEED(read(fd, &answer, sizeof(answer)) == sizeof(answer) &&
			     answer == expected);
		}
		close(fd);
	}
	return NULL;
}

static void run_clients(void)
{
	long counts[CLIENTS] = { 0 }, total = 0;
	pthread_t ids[CLIENTS];

	for (int i = 0; i < CLIENTS; i++)
		NEED(!pthread_create(&ids[i], NULL, ask, &counts[i]));
	for (int i = 0; i < CLIENTS; i++) {
		pthread_join(ids[i], NULL);
		total += counts[i];
	}
	printf("%ld requests, none failed\n", total);
}

static void *listen_on(void *listener)
{
	for (pthread_t id;; pthread_detach(id)) {
		long fd = accept((long)listener, NULL, NULL);

		NEED(fd >= 0 && !pthread_create(&id, NULL, serve, (void *)fd));
	}
	return NULL;
}

int main(void)
{
	long listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);
	pthread_t id;
	int status;
	FILE *fp;

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	NEED(!bind(listener, (struct sockaddr *)&address, size) && !listen(listener, 64));
	NEED(!getsockname(listener, (struct sockaddr *)&address, &size));
	if (!fork()) {
		close(listener);
		run_clients();
		return 0;
	}
	NEED(!pthread_create(&id, NULL, listen_on, (void *)listener));
	fp = fopen("ready.new", "w");
	NEED(fp && fprintf(fp, "%d\n", getpid()) > 0 && !fclose(fp) &&
	     !rename("ready.new", "ready"));
	return wait(&status) < 0 || status;
}
