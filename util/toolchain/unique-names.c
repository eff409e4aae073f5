// SPDX-License-Identifier: GPL-2.0
#include "util/base/md5.h"
#include "util/toolchain/flags.h"
#include "util/toolchain/unique-names.h"

#define INFIX ".__uniq."

bool unique_names__hash_paths(const struct call *call, const struct texts *flags)
{
	unsigned int traits = flags__traits(flags, COMPILER_CLANG);

	if (call__has(call, OPTION_PLAIN_NAMES | OPTION_MAPS_FILE_NAMES))
		return false;
	return call__has(call, OPTION_UNIQUE_NAMES) ||
	       (traits & (TRAIT_PROBES | TRAIT_PLAIN_NAMES)) == TRAIT_PROBES;
}

/* N is the big-endian digest in decimal, so its last 64 bits come out of a sum that wraps. */
static u64 parse_low_bits(const char *digits)
{
	u64 value = 0;

	for (; *digits >= '0' && *digits <= '9'; digits++)
		value = value * 10 + (*digits - '0');
	return value;
}

bool unique_names__match_none(const char *profile, const struct texts *paths)
{
	struct hashmap hashes = {};
	struct profile read = {};
	enum profile_format format;
	bool matches = false;

	profile__read(&read, profile, &format, NULL);
	vec__for_each(&read.names, name) {
		const char *infix = strstr((*name)->text, INFIX);

		if (infix)
			hashmap__get(&hashes, parse_low_bits(infix + strlen(INFIX)), 0);
	}
	vec__for_each(paths, path) {
		u64 digest[2];

		md5_buffer(*path, strlen(*path), digest);
		matches |= !!hashmap__find(&hashes, be64toh(digest[1]), 0);
	}
	matches |= !hashes.nr;
	hashmap__exit(&hashes);
	profile__exit(&read);
	return !matches;
}
