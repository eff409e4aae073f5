/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_SOURCE_H
#define AUTOFDO_UTIL_RECORD_SESSION_SOURCE_H

#include "util/record/plan/plan.h"

/*
 * This is the interface between the recorder and what makes its records: the kernel's ring buffers,
 * or look-ahead.
 */

struct recording;
struct source;

/* All are called from the recorder's main thread. */
struct source_ops {
	/*
	 * Start sampling into @rec (util/record/session/recording.h). A workload is let go just
	 * after this, unless the target is delayed: then it runs already. The recorder
	 * writes the mappings of running tasks before the first drain.
	 */
	int (*start)(struct source *source, struct recording *rec, struct error *err);
	/* Called when one of ->fds is readable, and at least ten times a second. */
	int (*drain)(struct source *source, struct error *err);
	/* Stop, leave every task running, and write what is left. */
	int (*stop)(struct source *source, struct error *err);
	/* Also without a start or a stop. */
	void (*delete)(struct source *source);
};

/* Where a recording's records come from. Its constructor opens all that can be refused. */
struct source {
	const struct source_ops *ops;
	/* The events as the file is to describe them, ids included, and the method. */
	const struct plan *plan;
	VEC(int) fds; /* to poll; there may be none */
	bool needs_orphans; /* it can follow a workload's processes only while they descend from us */
};

#endif
