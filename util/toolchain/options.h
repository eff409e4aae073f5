/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_TOOLCHAIN_OPTIONS_H
#define AUTOFDO_UTIL_TOOLCHAIN_OPTIONS_H

#include "util/base/texts.h"

/* This is the table of what we know about the options and inputs of GCC's and Clang's drivers. */

/* A call has the properties that its options have set, and that no later option has cleared. */
enum option_property {
	OPTION_TAKES_VALUE = 1 << 0, /* The next word is its value. */
	OPTION_NO_CODE = 1 << 1, /* The call only preprocesses, checks or prints. */
	OPTION_NO_LINK = 1 << 2,
	OPTION_TOO_HARD = 1 << 3, /* We cannot tell what our flags would do to the call. */
	OPTION_HIDES_DEBUG_INFO =
		1 << 4, /* It strips, moves or compresses it, or changes its paths. */
	OPTION_SELECTS_LINKER = 1 << 5,
	OPTION_LTO = 1 << 6,
	OPTION_UNROLLS = 1 << 7,
	OPTION_VECTORIZES = 1 << 8,
	OPTION_WARNINGS_FAIL = 1 << 9,
	OPTION_PREPROCESSED = 1 << 10,
	OPTION_UNIQUE_NAMES = 1 << 11,
	OPTION_PLAIN_NAMES = 1 << 12, /* It turns unique names off. */
	OPTION_MAPS_FILE_NAMES =
		1 << 13, /* It changes __FILE__, and the path that unique names hash. */

	/* The project has its own plans for profiles. Each kind is negated separately. */
	OPTION_USES_PROFILE = 1 << 14,
	OPTION_INSTRUMENTS = 1 << 15,
	OPTION_COUNTS_ARCS = 1 << 16,
	OPTION_DECIDES_SAMPLES = 1 << 17, /* It names a sample profile, or forbids one. */
	OPTION_DEBUG_INFO = 1 << 18,
	OPTION_NO_LTO = 1 << 19, /* We may not add LTO to the call. */
	OPTION_SHARED = 1 << 20,
};

#define OPTION_OWN_PROFILE \
	(OPTION_USES_PROFILE | OPTION_INSTRUMENTS | OPTION_COUNTS_ARCS | OPTION_DECIDES_SAMPLES)

struct driver_option {
	const char *const *patterns;
	unsigned int sets, clears;
};

/* The row of @word. An option that we do not know gets one without properties. */
const struct driver_option *driver_option__find(const char *word);

enum input_kind {
	INPUT_OBJECT, /* anything that is only assembled or linked */
	INPUT_SOURCE,
	INPUT_PREPROCESSED,
	INPUT_INTERMEDIATE, /* LLVM's bitcode or a precompiled module, whose code is yet to be made */
	INPUT_TOO_HARD, /* source that is also compiled for a GPU */
};

/* What the file @path is, after the option "-x @language". The default language is "none". */
enum input_kind input__kind(const char *path, const char *language);
/* Whether the suffix of @path is one for C++. */
bool input__is_cxx(const char *path);
/* Whether code for @target, a triple or the name of a cross compiler, cannot be a Linux program. */
bool target__is_foreign(const char *target);
enum strip {
	STRIP_ALL = 1 << 0,
	STRIP_DEBUG = 1 << 1,
	STRIP_LOCALS = 1 << 2,
	STRIP_COMPRESSES = 1 << 3, /* The debug information stays, but is compressed. */
};

/* What the linker's @option does to symbols and debug information, as an enum strip; or 0. */
unsigned int linker_option__strips(const char *option);

#endif
