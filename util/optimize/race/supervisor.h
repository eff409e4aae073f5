/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_RACE_SUPERVISOR_H
#define AUTOFDO_UTIL_OPTIMIZE_RACE_SUPERVISOR_H

#include "util/base/command.h"

/*
 * This runs a command from a process of its own, which collects the command's daemons. So several
 * commands can run at once, and each is charged the CPU time of all that it starts.
 */

struct supervisor {
	/* The caller sets these, and zeroes the rest. */
	struct command *command;
	int cpu; /* The command may use only this CPU, or any with -1. */
	struct texts *footprint; /* Unless NULL, what the command uses is added. See footprint.h. */

	int pid, pipe;
};

/* Run the @nr commands at once, and fill each in as command__run() does. */
int supervisors__run(struct supervisor *supervisors, size_t nr, struct error *err);

#endif
