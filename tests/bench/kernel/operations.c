// SPDX-License-Identifier: GPL-2.0
/*
 * The workload that the kernels are compared on. It repeats each operation ROUNDS times between two
 * calls of mark(), at which the emulator's plugin prints its counts.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUNDS 1000
#define PAGE 4096

static char buffer[PAGE];
static int pipe_link[2], tcp_link[2], unix_link[2];
static volatile sig_atomic_t signalled;

void mark(void);

__attribute__((noinline)) void mark(void)
{
	asm volatile("");
}

static bool write_file(void)
{
	int fd = open("/tmp/a/b/new", O_WRONLY | O_CREAT | O_EXCL, 0600);

	return write(fd, buffer, PAGE) == PAGE && !close(fd) &&
	       !rename("/tmp/a/b/new", "/tmp/a/b/file");
}

static bool stat_file(void)
{
	struct stat st;

	return !stat("/tmp/a/b/file", &st) && st.st_size == PAGE;
}

static bool read_file(void)
{
	int fd = open("/tmp/a/b/file", O_RDONLY);

	return read(fd, buffer, PAGE) == PAGE && !close(fd);
}

static bool touch_memory(void)
{
	char *memory = mmap(NULL, 8 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			    0);

	for (int at = 0; at < 8 * PAGE; at += PAGE)
		memory[at] = 1;
	return !munmap(memory, 8 * PAGE);
}

static bool run_program(void)
{
	pid_t pid = fork();
	int status;

	if (!pid)
		_exit(execl("/job/operations", "operations", "end", NULL));
	return waitpid(pid, &status, 0) == pid && !status;
}

static void on_signal(int number)
{
	signalled = number;
}

static bool take_signal(void)
{
	signalled = 0;
	return !kill(getpid(), SIGUSR1) && signalled == SIGUSR1;
}

static bool pass_message(const int link[2])
{
	buffer[0]++;
	return write(link[1], buffer, 100) == 100 && read(link[0], buffer + 100, 100) == 100 &&
	       buffer[100] == buffer[0];
}

static bool use_pipe(void)
{
	return pass_message(pipe_link);
}

static bool use_tcp(void)
{
	return pass_message(tcp_link) && pass_message((int[]){ tcp_link[1], tcp_link[0] });
}

static bool use_unix_socket(void)
{
	return pass_message(unix_link);
}

static bool connect_tcp(void)
{
	struct sockaddr_in address = { AF_INET, htons(7), { htonl(INADDR_LOOPBACK) }, {} };
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	tcp_link[0] = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, (void *)&address, sizeof(address)) || listen(listener, 1) ||
	    connect(tcp_link[0], (void *)&address, sizeof(address)))
		return false;
	tcp_link[1] = accept(listener, NULL, NULL);
	return tcp_link[1] >= 0;
}

static const struct operation {
	const char *name;
	bool (*run)(void);
} operations[] = {
	{ "write-file", write_file },
	{ "stat", stat_file },
	{ "read-file", read_file },
	{ "page-faults", touch_memory },
	{ "fork-exec", run_program },
	{ "signal", take_signal },
	{ "pipe", use_pipe },
	{ "tcp", use_tcp },
	{ "unix-socket", use_unix_socket },
	{},
};

int main(int argc, char **argv __attribute__((unused)))
{
	if (argc > 1)
		return 0;
	signal(SIGUSR1, on_signal);
	if (mkdir("/tmp/a", 0700) || mkdir("/tmp/a/b", 0700) || pipe(pipe_link) ||
	    socketpair(AF_UNIX, SOCK_STREAM, 0, unix_link) || !connect_tcp()) {
		perror("setting up");
		return 1;
	}
	mark();
	for (const struct operation *operation = operations; operation->name; operation++) {
		for (int round = 0; round < ROUNDS; round++) {
			if (!operation->run()) {
				perror(operation->name);
				return 1;
			}
		}
		mark();
	}
	for (const struct operation *operation = operations; operation->name; operation++)
		printf("operation %s %d\n", operation->name, ROUNDS);
	puts("the workload passed");
	return 0;
}
