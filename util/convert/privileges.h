/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_PRIVILEGES_H
#define AUTOFDO_UTIL_CONVERT_PRIVILEGES_H

#include "util/convert/convert.h"

/*
 * Root often converts other users' binaries, and libelf, libdw and our own parsers are too large to
 * be trusted with them. This takes root's privileges from a process before it parses anything.
 *
 * The process can still read any file. It becomes "nobody" and loses every other capability, and
 * a seccomp filter keeps it from changing a file, starting a program, using the network and
 * signalling or tracing another process. A supervisor that parses nothing keeps root's rights. On
 * request it writes the command's outputs,
 * deletes old parts of a recording and asks debuginfod for a file.
 */

/* This lists what the supervisor will do. The strings are borrowed, and any may be NULL. */
struct privileges {
	/* It writes these files, and the response file and Propeller's order file beside each. */
	const char *outputs[2];
	bool default_outputs; /* It writes profiles with their default names in the current folder. */
	const char *folder; /* It writes any file that is directly in this folder. */
	const char *recording; /* It deletes the parts that --switch-output makes of this file. */
	bool reads_processes; /* The process may look into /proc/PID of other users. */
};

/* Return what a conversion with @opts needs. */
struct privileges privileges__for_conversion(const struct convert_options *opts);
/* Allow for reading @path, which may be NULL or lead through /proc/PID/root into a container. */
void privileges__allow_reading(struct privileges *kept, const char *path);

/*
 * Do nothing unless this process is root's or has capabilities. Otherwise fork, and return only in
 * the child, which has no privileges but @kept. The parent becomes the supervisor, and ends as the
 * child does. Call this once, before any thread is started.
 */
int privileges__drop(const struct privileges *kept, struct error *err);

/*
 * Call @job and return its result. With privileges to lose, it runs in a child that has none but
 * @kept, so it must hand all that it finds back in files, and fail only if it cannot write them.
 */
int privileges__run(const struct privileges *kept, int (*job)(void *ctx, struct error *err),
		    void *ctx, struct error *err);

/* Close this program's own descriptors, except @keep. Those that the user passed in stay. */
void privileges__close_descriptors(int keep);

/* Delete a part of the recording, through the supervisor if there is one. Returns 0 or -errno. */
int privileges__unlink(const char *path);

#endif
