// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include "util/base/md5.h"
#include "util/profile/hashes.h"
#include "util/profile/merge.h"

struct hash_text hash__text(u64 hash)
{
	struct hash_text text;

	snprintf(text.str, sizeof(text.str), "%" PRIu64, hash);
	return text;
}

bool hash__is_text(const char *text)
{
	return *text >= '0' && *text <= '9' &&
	       !strcmp(hash__text(strtoull(text, NULL, 10)).str, text);
}

u64 hash__of_name(const char *text)
{
	return hash__is_text(text) ? strtoull(text, NULL, 10) : md5__low64(text, strlen(text));
}

bool profile__has_hashes(const struct profile *profile)
{
	vec__for_each(&profile->names, name)
		if (hash__is_text((*name)->text))
			return true;
	return false;
}

/* Fold @profile with @renames, and free those. */
static int rename_all(struct profile *profile, const char **renames, struct error *err)
{
	const struct profile_merge how = { .weight = 1, .renames = renames };
	int ret = profile__fold(profile, &how, err);

	free(renames);
	return ret;
}

int profile__unhash(struct profile *profile, const struct strtab *known, struct error *err)
{
	struct hashmap ids = {}; /* a hash -> the id of its name in @profile */
	const char **renames = NULL;

	vec__for_each(&profile->names, name)
		if (hash__is_text((*name)->text) && !(*name)->file)
			hashmap__add(&ids, hash__of_name((*name)->text), 0, (*name)->id);
	for (size_t i = 0; ids.nr && i < known->strings.nr; i++) {
		const char *text = known->strings.v[i];
		const struct hashmap_entry *id = hashmap__find(&ids, hash__of_name(text), 0);

		if (!id || hash__is_text(text))
			continue;
		renames = renames ?: xcalloc(profile->names.nr, sizeof(*renames));
		renames[id->val] = text;
	}
	hashmap__exit(&ids);
	return renames ? rename_all(profile, renames, err) : 0;
}

int profile__unhash_from(struct profile *profile, const struct profile *other, struct error *err)
{
	return profile__unhash(profile, &other->strings, err) ?:
		       profile__unhash(profile, &other->symbols, err);
}

int profile__match_names(struct profile *a, struct profile *b, struct error *err)
{
	return profile__unhash_from(a, b, err) ?: profile__unhash_from(b, a, err);
}

int profile__hash(struct profile *profile, struct error *err)
{
	const char **renames = xcalloc(profile->names.nr + 1, sizeof(*renames));
	struct hash_text *texts = xcalloc(profile->names.nr + 1, sizeof(*texts));
	int ret;

	vec__for_each(&profile->names, name) {
		texts[(*name)->id] = hash__text(hash__of_name((*name)->text));
		renames[(*name)->id] = texts[(*name)->id].str;
		profile->hides_unique_names |= !!strstr((*name)->text, PROFILE_UNIQUE_SUFFIX);
	}
	ret = rename_all(profile, renames, err);
	free(texts);
	return ret;
}
