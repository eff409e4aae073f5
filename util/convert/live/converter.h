/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_LIVE_CONVERTER_H
#define AUTOFDO_UTIL_CONVERT_LIVE_CONVERTER_H

#include "util/base/strbuf.h"
#include "util/convert/convert.h"
#include "util/record/session/recorder.h"

/*
 * This runs all of `record`'s conversion in a child process: the check for debug information before
 * the recording, the conversion during it, and the one after it. That process has no privileges, and
 * the recording goes on if it crashes or runs out of memory. It prints its own messages, and they
 * are added to the recorder's list.
 */
struct converter {
	/* The caller sets these, and zeroes the rest. */
	struct recorder *recorder;
	struct convert_options *opts;
	bool no_profile, until_enough;
	unsigned int max_parts; /* The number of parts to keep on disk, or 0 for all. */
	/* The child calls this to convert, print a summary and fill @json. It returns an exit status. */
	int (*conclude)(struct conversion *conversion, const struct convert_options *opts,
			struct json *json);

	struct strbuf json; /* The members that ->conclude() wrote, each after a comma. */

	pid_t pid; /* This is 0 while no child runs. */
	int socket;
	bool awaits_verdict, died;
};

/*
 * Call this before the source is opened. It checks the names of the outputs and the binaries' debug
 * information, and sets the recorder's hooks if there is anything to do during the recording.
 */
int converter__prepare(struct converter *converter, struct error *err);
/* Convert the finished recording. Return ->conclude()'s exit status, or -errno with @err set. */
int converter__finish(struct converter *converter, struct error *err);
void converter__exit(struct converter *converter);

#endif
