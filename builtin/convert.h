/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_BUILTIN_CONVERT_H
#define AUTOFDO_BUILTIN_CONVERT_H

#include "builtin/builtin.h"
#include "util/base/json.h"
#include "util/convert/convert.h"

/* These are the options and the summary that the commands which convert share. */

/* Parse the value of a --gcc: 0, or -1 after a message. */
int option__gcc_release(const struct option *opt, const char *arg, unsigned int *release);

int convert__parse_input(const struct option *opt, const char *arg, int unset);
int convert__parse_binary(const struct option *opt, const char *arg, int unset);
int convert__parse_format(const struct option *opt, const char *arg, int unset);
int convert__parse_gcc(const struct option *opt, const char *arg, int unset);
int convert__parse_percent(const struct option *opt, const char *arg, int unset);

/* @opts points to a struct convert_options. Free ->inputs afterwards. */
#define OPT_CONVERT_INPUT(opts)                                                               \
	OPT_VALUE('i', "input", opts, "file",                                                 \
		  "a recording, a folder of them or -; may be repeated (default: perf.data)", \
		  convert__parse_input)

/* The options of both record and convert. Free ->binaries afterwards. */
#define OPTS_CONVERT(opts)                                                                                                                     \
	OPT_VALUE(0, "binary", opts, "file",                                                                                                   \
		  "a binary to profile; may be repeated (default: each well sampled)",                                                         \
		  convert__parse_binary),                                                                                                      \
		OPT_VALUE(                                                                                                                     \
			0, "format", opts, "name",                                                                                             \
			"gcov, llvm, llvm-text, bolt, pprof, propeller, lld-order, gold-order or ld-order (default: what suits the compiler)", \
			convert__parse_format),                                                                                                \
		OPT_VALUE(0, "gcc", opts, "N", "the GCC release that will read the profile",                                                   \
			  convert__parse_gcc),                                                                                                 \
		OPT_VALUE(0, "min-mapped", &(opts)->min_mapped, "percent",                                                                     \
			  "fail if a smaller share of the samples lies in a mapping",                                                          \
			  convert__parse_percent),                                                                                             \
		OPT_STRING(0, "symbols", &(opts)->symbols, "folder",                                                                           \
			   "debug information by build id, as 'build --symbols' writes it"),                                                   \
		OPT_STRING(0, "symfs", &(opts)->symfs, "folder",                                                                               \
			   "the root of the recorded machine's files")

/* Give up the privileges that a conversion with @opts does not need, or exit with an error. */
void convert__drop_privileges(const struct convert_options *opts);
/* Convert, and print the summary. */
int convert__and_tell(struct conversion *conversion, const struct convert_options *opts,
		      struct error *err);
/* Add "used", "left_out" and "profiles" to the JSON object that is open. */
void convert__json(struct json *json, const struct conversion *conversion);

#endif
