// SPDX-License-Identifier: GPL-2.0
/* Wraps the calls that collect a child's status, and those that run a shell by themselves. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include "util/optimize/intercept/preload/preload.h"

static __typeof__(wait4) *next_wait4;

/* Shells wait in signal handlers, where dlsym() is not safe. */
static __attribute__((constructor(101))) void find_next(void)
{
	next_wait4 = NEXT(wait4);
}

static void log_exit(pid_t pid, int status)
{
	int saved = errno;

	if (session_has(SESSION_LOGS_PROCESSES) && (WIFEXITED(status) || WIFSIGNALED(status)))
		log_event((struct event){ .kind = EVENT_EXIT, .pid = pid, getpid(), status }, "");
	errno = saved;
}

EXPORT pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
	int own;

	find_next();
	status = status ?: &own;
	pid = next_wait4(pid, status, options, usage);
	if (pid > 0)
		log_exit(pid, *status);
	return pid;
}

EXPORT pid_t wait3(int *status, int options, struct rusage *usage)
{
	return wait4(-1, status, options, usage);
}

EXPORT pid_t waitpid(pid_t pid, int *status, int options)
{
	return wait4(pid, status, options, NULL);
}

EXPORT pid_t wait(int *status)
{
	return wait4(-1, status, 0, NULL);
}

EXPORT int waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
	int ret = NEXT(waitid)(type, id, info, options);

	if (ret || !info || !info->si_pid || options & WNOWAIT)
		return ret;
	if (info->si_code == CLD_EXITED)
		log_exit(info->si_pid, W_EXITCODE(info->si_status, 0));
	else if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
		log_exit(info->si_pid, W_EXITCODE(0, info->si_status));
	return ret;
}

/*
 * system() and popen() start their shell by a call that cannot be wrapped, so that shell gets a
 * script which runs @command in the session. The caller frees it. NULL means that none is needed.
 */
static char *wrap_command(const char *command)
{
	char *script = NULL;
	size_t size;
	FILE *fp = command && session_is_running() ? open_memstream(&script, &size) : NULL;

	if (!fp)
		return NULL;
	/* Our paths have no character that is special to a shell. */
	fprintf(fp, "export " SESSION_VARIABLE "=%c%s LD_PRELOAD=\"${LD_PRELOAD:+$LD_PRELOAD:}%s\"",
		process.position, process.path, process.session->preload);
	fputs("; exec /bin/sh -c '", fp);
	for (; *command; command++) {
		if (*command == '\'')
			fputs("'\\'", fp);
		fputc(*command, fp);
	}
	fputs("' sh", fp);
	fclose(fp);
	return script;
}

EXPORT int system(const char *command)
{
	char *script = wrap_command(command);
	int status = NEXT(system)(script ?: command);

	if (script && status != -1)
		log_exit(0, status);
	free(script);
	return status;
}

EXPORT FILE *popen(const char *command, const char *mode)
{
	char *script = wrap_command(command);
	FILE *fp = NEXT(popen)(script ?: command, mode);

	free(script);
	return fp;
}

EXPORT int pclose(FILE *fp)
{
	int status = NEXT(pclose)(fp);

	if (status != -1)
		log_exit(0, status);
	return status;
}
