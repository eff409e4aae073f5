// SPDX-License-Identifier: GPL-2.0
/*
 * setuid COPY COUNT: COUNT children execute COPY, a set-uid copy of this program, half of them
 * through a descriptor. Their many arguments keep them in execve() for long, so that a profiler often
 * finds them there.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ARGS 50000

extern char **environ;

int main(int argc, char **argv)
{
	static char *args[ARGS + 1];
	int lost = 0, status;

	if (argc != 3)
		return geteuid() == getuid() || argc != ARGS || strcmp(argv[ARGS - 1], "word");
	for (int i = 0; i < ARGS; i++)
		args[i] = "word";
	for (int i = 0; i < atoi(argv[2]); i++) {
		if (!fork()) {
			if (i % 2)
				fexecve(open(argv[1], O_RDONLY | O_CLOEXEC), args, environ);
			else
				execv(argv[1], args);
			_exit(1);
		}
		lost += wait(&status) < 0 || status;
	}
	printf("%d of %s set-uid programs ran without their privilege\n", lost, argv[2]);
	return 0;
}
