// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include "util/optimize/race/footprint.h"
#include "util/optimize/race/supervisor.h"

#define POLL_MS 100

/* A supervisor sends this, then the collected processes, and then the footprint's texts. */
struct report {
	struct command command;
	size_t nr_collected;
};

static __noreturn void supervisor__main(const struct supervisor *supervisor, FILE *pipe)
{
	struct command *command = supervisor->command;
	struct footprint footprint = { .lock = PTHREAD_MUTEX_INITIALIZER };
	cpu_set_t cpus = {};

	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (supervisor->cpu >= 0) {
		CPU_SET(supervisor->cpu, &cpus);
		sched_setaffinity(0, sizeof(cpus), &cpus);
	}
	if ((supervisor->footprint && !footprint__watch(&footprint)) || command__run(command, NULL))
		_exit(1);
	fwrite(&(struct report){ *command, command->collected->nr }, sizeof(struct report), 1,
	       pipe);
	vec__for_each(command->collected, process)
		fwrite(process, sizeof(*process), 1, pipe);
	pthread_mutex_lock(&footprint.lock);
	vec__for_each(&footprint.uses, use)
		fwrite(*use, strlen(*use) + 1, 1, pipe);
	_exit(!!fflush(pipe));
}

static int supervisor__start(struct supervisor *supervisor, struct error *err)
{
	int ends[2], ret = 0;

	if (pipe2(ends, O_CLOEXEC))
		return error__errno(err, "cannot start a process: %m");
	supervisor->pid = fork();
	if (!supervisor->pid)
		supervisor__main(supervisor, fdopen(ends[1], "w"));
	if (supervisor->pid < 0) {
		ret = error__errno(err, "cannot start a process: %m");
		close(ends[0]);
	}
	supervisor->pipe = ends[0];
	close(ends[1]);
	return ret;
}

/* Returns false if the supervisor has ended without a report. */
static bool supervisor__finish(struct supervisor *supervisor)
{
	struct command *command = supervisor->command;
	FILE *pipe = fdopen(supervisor->pipe, "r");
	struct report report = {};
	char *use = NULL;
	size_t size = 0;
	bool is_whole;

	if (!pipe)
		xmalloc_failed(BUFSIZ);
	is_whole = fread(&report, sizeof(report), 1, pipe);
	if (is_whole)
		*command = report.command;
	for (size_t i = 0; is_whole && i < report.nr_collected; i++)
		is_whole = fread(vec__add(command->collected), sizeof(struct collected), 1, pipe);
	while (is_whole && getdelim(&use, &size, '\0', pipe) > 0)
		texts__add(supervisor->footprint, "%s", use);
	free(use);
	fclose(pipe);
	waitpid(supervisor->pid, NULL, 0);
	return is_whole;
}

int supervisors__run(struct supervisor *supervisors, size_t nr, struct error *err)
{
	size_t started = 0;
	int ret = 0;

	while (started < nr && !(ret = supervisor__start(&supervisors[started], err)))
		started++;
	for (size_t i = 0; i < started; i++) {
		while (poll(&(struct pollfd){ supervisors[i].pipe, POLLIN, 0 }, 1, POLL_MS) <= 0)
			for (size_t each = i; command__interrupted() && each < started; each++)
				kill(supervisors[each].pid, SIGTERM);
		if (!supervisor__finish(&supervisors[i]) && !ret)
			ret = error__set(err, -EIO, "the benchmark could not be started");
	}
	return command__interrupted() ? error__set(err, -EINTR, "interrupted") : ret;
}
