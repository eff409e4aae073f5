/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_BUILTIN_COMPAT_FLAGS_H
#define AUTOFDO_BUILTIN_COMPAT_FLAGS_H

#include "builtin/builtin.h"
#include "util/profile/format.h"

/*
 * Command lines as google/autofdo's tools read them: one dash or two, "=" or a space
 * before a value, "--noNAME", and flags after operands.
 */

enum flag_type {
	FLAG_BOOL, /* bool */
	FLAG_STRING, /* const char * */
	FLAG_NUMBER, /* double */
};

struct flag {
	const char *name; /* NULL ends a table */
	enum flag_type type;
	void *value; /* where to store it, or NULL */
	const char *help;
	bool *given; /* may be NULL */
	const char *only; /* unless NULL, any other value is refused */
};

#define FLAG(flag_name, flag_type, pointer, ...)                                                   \
	{                                                                                          \
		.name = flag_name, .type = FLAG_##flag_type, .value = pointer, .help = __VA_ARGS__ \
	}
/* A flag that we can honour only at one value. */
#define FLAG_ONLY(flag_name, flag_type, text)                             \
	{                                                                 \
		.name = flag_name, .type = FLAG_##flag_type, .only = text \
	}

/* The flags that every tool has. */
struct shared_flags {
	enum profile_format gcov_version; /* 0 if not given */
	double sample_threshold_frac, dump_cutoff_percent;
	bool demangle_symbol_names;
};

/*
 * Parse @argv by @flags and the shared ones, move the operands to its start and return
 * their number. Like parse_options(), exits after --help or a mistake.
 */
int flags__parse(int argc, const char **argv, const char *operands, const struct flag *flags,
		 struct shared_flags *shared);
/* Print a mistake in the command line, and exit. */
void flags__die(const char *fmt, ...) __printf(1, 2) __noreturn;

/* Return the LLVM format that --format=@name means; exits if there is none. */
enum profile_format flags__llvm_format(const char *name);
/* Drop the functions that --sample_threshold_frac rules out. */
int shared_flags__trim(const struct shared_flags *shared, struct profile *profile,
		       struct error *err);
/* Print @name, demangled if that was asked for. */
void shared_flags__print_name(const struct shared_flags *shared, const struct profile_name *name);

#endif
