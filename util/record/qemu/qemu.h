/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_QEMU_QEMU_H
#define AUTOFDO_UTIL_RECORD_QEMU_QEMU_H

#include "util/record/session/source.h"

/* This records the kernel of each guest that the workload runs in QEMU, through a plugin of ours. */

/* The source fails with this code if the guest has, so that its samples are not the workload's. */
#define QEMU_GUEST_FAILED (-ECONNABORTED)

struct qemu_request {
	const char *const *binaries; /* These are vmlinux and any modules. */
	size_t nr_binaries;
	const char *trigger; /* Sampling starts at this function, or after the boot if it is NULL. */
	u64 period; /* 0 for the default */
	unsigned int delay; /* The samples of this many milliseconds are left out. */
};

/*
 * Open the source, and add to @env the variables that the workload needs. They refer to this
 * process, which must outlive the workload; the source may be used in a child of it.
 */
int qemu__open(struct source **out, const struct qemu_request *request, struct texts *env,
	       struct error *err);

#endif
