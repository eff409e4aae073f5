/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_BUILTIN_RECORD_COMMON_H
#define AUTOFDO_BUILTIN_RECORD_COMMON_H

#include "builtin/builtin.h"
#include "util/base/json.h"
#include "util/record/session/recorder.h"

/* These are the options and the summary that the commands which record share. */

/* Option callbacks, with the type that the option's value points to. */
int parse_frequency(const struct option *opt, const char *arg, int unset); /* unsigned int */
int parse_period(const struct option *opt, const char *arg, int unset); /* u64 */
int parse_pages(const struct option *opt, const char *arg, int unset); /* unsigned int */
int parse_size(const struct option *opt, const char *arg, int unset); /* u64 */
int parse_compression(const struct option *opt, const char *arg, int unset); /* int */
int parse_seconds(const struct option *opt, const char *arg, int unset); /* double */
int parse_delay(const struct option *opt, const char *arg, int unset); /* unsigned int */
int parse_count(const struct option *opt, const char *arg, int unset); /* unsigned int */
int parse_switch(const struct option *opt, const char *arg, int unset); /* struct switch_rule */

#define OPTS_RATE(freq, period, pages)                                                        \
	OPT_VALUE('F', "freq", freq, "hz|max", "samples a second", parse_frequency),          \
		OPT_VALUE('c', "count", period, "n", "events between samples", parse_period), \
		OPT_VALUE('m', "mmap-pages", pages, "pages|size", "size of each ring buffer", \
			  parse_pages)

/* These options leave out -p and -t, since `perf mem` gives those letters another meaning. */
#define OPTS_RECORDER(recorder)                                                                    \
	OPT_BOOLEAN('a', "all-cpus", &(recorder)->target.system_wide, "record every task"),        \
		OPT_STRING('C', "cpu", &(recorder)->target.cpu_text, "list",                       \
			   "record on these CPUs only"),                                           \
		OPT_STRING('o', "output", &(recorder)->file.path, "file",                          \
			   "the recording (default: perf.data)"),                                  \
		OPT_VALUE(0, "duration", &(recorder)->duration, "seconds",                         \
			  "stop recording after this time", parse_seconds),                        \
		OPT_VALUE(0, "max-size", &(recorder)->file.max_size, "size",                       \
			  "stop recording at this file size, as in 200M", parse_size),             \
		OPT_CALLBACK_OPTARG('z', "compression-level", &(recorder)->file.compression, NULL, \
				    "n",                                                           \
				    "compress the recording, at this zstd level (default: 1)",     \
				    parse_compression)

/* Parse the options, keeping the command line for the file's header. Leaves the workload in @argv. */
int recorder__parse_options(struct recorder *recorder, int argc, const char **argv,
			    const struct option *options, const char *const usage[], int flags);

void recorder__print_summary(const struct recorder *recorder, const char *how);
/* Warn of lost samples. Call it only if the recording is not converted, as conversion warns too. */
void recorder__warn_lost(struct recorder *recorder);
/*
 * Add the keys data, samples, branches, lost, warnings and notes, and with --switch-output also
 * parts.
 */
void recorder__json(const struct recorder *recorder, struct json *json);

#endif
