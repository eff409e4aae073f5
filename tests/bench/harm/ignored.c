// SPDX-License-Identifier: GPL-2.0
/*
 * The main thread computes. Another
 * waits in epoll_wait, while a child sends the process a signal that it ignores.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIGNALS 5000

static volatile int interrupted, done;

static void *wait_for_nothing(void *unused)
{
	int poller = epoll_create1(0);
	struct epoll_event event;

	while (!done)
		interrupted += epoll_wait(poller, &event, 1, 100) < 0 && errno == EINTR;
	return unused;
}

int main(void)
{
	pid_t parent = getpid();
	pthread_t waiter;
	double x = 0.3;

	if (!fork()) {
		for (int i = 0; i < SIGNALS; i++) {
			usleep(2000);
			kill(parent, SIGWINCH);
		}
		return 0;
	}
	pthread_create(&waiter, NULL, wait_for_nothing, NULL);
	while (!waitpid(-1, NULL, WNOHANG))
		for (int i = 0; i < 1000000; i++)
			x = 3.99 * x * (1 - x);
	done = 1;
	pthread_join(waiter, NULL);
	printf("%d of %d ignored signals gave EINTR\n", interrupted, SIGNALS);
	return x <= 0;
}
