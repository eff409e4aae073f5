/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_SOURCE_H
#define AUTOFDO_UTIL_RECORD_SESSION_SOURCE_H

#include "util/record/plan/plan.h"

/*
 * This is the interface between the recorder and what makes its records: the kernel's ring buffers,
 * look-ahead, or a plugin in QEMU.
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
	/* Free the source. It need not have been started or stopped. */
	void (*delete)(struct source *source);
};

/*
 * A source makes a recording's records. Its constructor opens everything that the kernel could
 * refuse.
 */
struct source {
	const struct source_ops *ops;
	/* The events as the file is to describe them, ids included, and the method. */
	const struct plan *plan;
	VEC(int) fds; /* The recorder polls these. There may be none. */
	bool needs_orphans; /* It can follow a workload's processes only while they descend from us. */
	bool waiting; /* Its sampling has not begun yet, so the time does not count for --duration. */
};

#endif
