// SPDX-License-Identifier: GPL-2.0
/*
 * A library for LD_PRELOAD. Whenever perf-autofdo starts on a file's DWARF, this prints what that
 * process is allowed to do. It also makes allocations fail in a process if a file "starve.PID" or
 * "starve.NAME" exists, where NAME is that of its thread.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void *__libc_malloc(size_t size);

static int starves(void)
{
	static char name[32] = "starve.";
	static pid_t named;
	char path[32];
	int saved = errno, found;

	/* The converter's filter forbids prctl(), but it allocates before it has the filter. */
	if (named != getpid() && !prctl(PR_GET_NAME, name + strlen("starve.")) &&
	    strstr(name, "convert"))
		named = getpid();
	snprintf(path, sizeof(path), "starve.%d", getpid());
	found = !access(path, F_OK) || !access(name, F_OK);
	errno = saved;
	return found;
}

void *malloc(size_t size)
{
	return starves() ? NULL : __libc_malloc(size);
}

static const char *can(int result)
{
	return result < 0 ? "no" : "yes";
}

static int start_process(void)
{
	pid_t pid = fork();

	if (!pid)
		_exit(0);
	return pid < 0 ? -1 : waitpid(pid, NULL, 0);
}

void *dwarf_begin_elf(void *elf, int command, void *group)
{
	void *(*next)(void *, int, void *) = dlsym(RTLD_NEXT, "dwarf_begin_elf");
	FILE *status = fopen("/proc/self/status", "r");
	char line[256], capabilities[32] = "";

	while (fgets(line, sizeof(line), status))
		sscanf(line, "CapPrm: %31s", capabilities);
	fclose(status);
	dprintf(STDERR_FILENO,
		"parser: uid=%d caps=%s write=%s chmod=%s socket=%s fork=%s signal=%s\n", geteuid(),
		capabilities, can(open("bystander", O_WRONLY)), can(chmod("bystander", 0644)),
		can(socket(AF_UNIX, SOCK_STREAM, 0)), can(start_process()),
		can(kill(getppid(), 0)));
	return next(elf, command, group);
}
