/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_COMMAND_H
#define AUTOFDO_UTIL_BASE_COMMAND_H

#include <linux/types.h>
#include "util/base/texts.h"

/* This runs the user's commands, times them, and ends them when we are interrupted. */

/* A process that we have collected, with its status as wait() gives it. */
struct collected {
	int pid, status;
};

struct collected_list {
	struct collected *v;
	size_t nr, cap;
};

struct command {
	const char *const *argv;
	const struct texts *env; /* NAME=VALUE, to add to our environment; may be NULL */
	/*
	 * The file for its output. It then has no input, and a process group of its own.
	 * With NULL it keeps our streams and our group.
	 */
	const char *log;
	const char *out; /* a separate file for its standard output, or NULL */
	bool adopts; /* Also wait for its daemons, for a few seconds, and count their CPU time. */
	struct collected_list *collected; /* Unless NULL, each such process is added here. */
	const char *title; /* for the progress line, or NULL */
	double expected; /* seconds, for that line; 0 if unknown */

	/* Set by command__run(). */
	int status; /* as a shell gives it */
	double wall, cpu,
		system; /* In seconds. ->system is the part of ->cpu spent in the kernel. */
	u64 peak_bytes; /* The most memory that one of its processes had. */
	bool left_running; /* With ->adopts: a process outlived the wait, and was ended. */
};

/* From now on SIGINT, SIGTERM, SIGHUP and SIGQUIT end the running command instead of us. */
void command__catch_signals(void);
/* The last of those signals that came, or 0. */
int command__interrupted(void);
/* Let commands run again after a signal, until the next one comes. */
void command__resume(void);

/* Returns 0 whatever its ->status, and -EINTR after a signal. */
int command__run(struct command *command, struct error *err);
/* After that, a status other than 0 is an error that names @what and ends with the output. */
int command__check(const struct command *command, const char *what, struct error *err);
/* Do both. */
int command__succeed(struct command *command, const char *what, struct error *err);

/* Put what a tool prints in the C locale into the file @answer, whole or not at all. */
void command__ask(const char *const *argv, const char *answer);

#endif
