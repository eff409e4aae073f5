// SPDX-License-Identifier: GPL-2.0
/* busy MODE [ARG]: burns CPU time in the ways that a recorder must follow. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;
static volatile sig_atomic_t interrupts;

static long cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Each gets its own loop, so that its name shows in the samples. */
#define DEFINE_BURNER(name, salt)                                     \
	__attribute__((noinline)) void *name(void *us);               \
	void *name(void *us)                                          \
	{                                                             \
		for (long end = cpu_us() + (long)us; cpu_us() < end;) \
			for (int i = 0; i < 20000; i++)               \
				sink += sink & 1 ? i : (salt);        \
		return NULL;                                          \
	}

DEFINE_BURNER(in_main, 1)
DEFINE_BURNER(in_thread, 2)
DEFINE_BURNER(in_child, 3)
DEFINE_BURNER(after_exec, 4)
DEFINE_BURNER(in_library, 5)

#define MS(n) ((void *)((n)*1000L))

static void need(int good)
{
	if (!good) {
		perror("busy");
		exit(99);
	}
}

static void announce(void)
{
	FILE *fp = fopen("ready.new", "w");

	need(fp && fprintf(fp, "%d %d\n", getpid(), getppid()) > 0 && !fclose(fp));
	need(!rename("ready.new", "ready"));
}

static int told_to_stop(void)
{
	return !access("stop", F_OK) || access("ready", F_OK);
}

static void threads(int nr, void *us)
{
	pthread_t *ids = calloc(nr, sizeof(*ids));
	pthread_attr_t attr;

	need(ids && !pthread_attr_init(&attr) && !pthread_attr_setstacksize(&attr, 1 << 17));
	for (int i = 0; i < nr; i++)
		need(!pthread_create(&ids[i], &attr, in_thread, us));
	for (int i = 0; i < nr; i++)
		pthread_join(ids[i], NULL);
	free(ids);
}

static void children(int nr, void *us)
{
	for (int status; nr--;) {
		pid_t child = fork();

		if (!child)
			_exit(!!in_child(us));
		need(child > 0 && waitpid(child, &status, 0) == child && !status);
	}
}

/* A thread, a child, a library loaded late and an exec. */
static void family(char *self, const char *library)
{
	void *handle;

	in_main(MS(60));
	threads(1, MS(60));
	children(1, MS(60));
	handle = dlopen(library, RTLD_NOW);
	need(!!handle);
	((void *(*)(void *))dlsym(handle, "in_library"))(MS(60));
	dlclose(handle);
	execl(self, self, "exec", NULL);
	need(0);
}

static void *churn(void *unused)
{
	while (!told_to_stop())
		threads(4, MS(2));
	return unused;
}

static void count_interrupt(int sig)
{
	interrupts += sig == SIGINT;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "", *arg = argc > 2 ? argv[2] : "0";
	pthread_t other;

	if (!strcmp(mode, "burn")) {
		in_main(MS(atoi(arg)));
	} else if (!strcmp(mode, "family")) {
		family(argv[0], arg);
	} else if (!strcmp(mode, "exec")) {
		after_exec(MS(60));
	} else if (!strcmp(mode, "threads")) {
		threads(atoi(arg), MS(2));
	} else if (!strcmp(mode, "children")) {
		children(atoi(arg), MS(2));
	} else if (!strcmp(mode, "serve") || !strcmp(mode, "churn")) {
		/* Writes its pid and its parent's to ./ready, and runs until ./stop exists. */
		in_main(MS(atoi(arg)));
		announce();
		need(mode[0] == 's' || !pthread_create(&other, NULL, churn, NULL));
		do
			in_main(MS(10));
		while (!told_to_stop());
	} else if (!strcmp(mode, "graceful")) {
		/* Takes its time over a SIGINT, and exits with the number that it got. */
		signal(SIGINT, count_interrupt);
		in_main(MS(200));
		announce();
		while (!interrupts)
			in_main(MS(10));
		in_main(MS(atoi(arg)));
		return 40 + interrupts;
	} else {
		return 98;
	}
	puts("done");
	return 0;
}
