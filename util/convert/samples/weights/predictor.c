// SPDX-License-Identifier: GPL-2.0
#include "util/convert/samples/weights/predictor.h"

#define MAX_CONFIDENCE 3
/* The hash of a sequence is a polynomial in this number, so that of its tail is a difference. */
#define BASE 0x9e3779b97f4a7c15ULL
#define POWER_4(x) ((x) * (x) * (x) * (x))

static const struct {
	u32 length;
	u64 power; /* BASE to the power of ->length */
} histories[PREDICTOR_TABLES] = {
	{ 1, BASE },
	{ 4, POWER_4(BASE) },
	{ 16, POWER_4(POWER_4(BASE)) },
	{ 48, POWER_4(POWER_4(BASE *BASE *BASE)) },
};

bool predictor__take(struct predictor *predictor, u32 depth, u16 branch)
{
	u64 hash = predictor->hashes[depth % PREDICTOR_HISTORY];
	struct predictor_entry *entries[PREDICTOR_TABLES];
	u16 tags[PREDICTOR_TABLES];
	int nr, provider = -1;
	bool foreseen;

	for (nr = 0; nr < PREDICTOR_TABLES && histories[nr].length <= depth; nr++) {
		u64 older = predictor->hashes[(depth - histories[nr].length) % PREDICTOR_HISTORY];
		u64 key = (hash - older * histories[nr].power) * 0xd6e8feb86659fd93ULL;

		entries[nr] = &predictor->tables[nr][key >> (64 - PREDICTOR_BITS)];
		tags[nr] = key >> 32 & 0x3fff;
		if (entries[nr]->tag == tags[nr] && (provider < 0 || entries[nr]->confidence))
			provider = nr;
	}
	predictor->hashes[(depth + 1) % PREDICTOR_HISTORY] = hash * BASE + branch;
	foreseen = provider >= 0 && entries[provider]->branch == branch;
	if (foreseen) {
		entries[provider]->confidence += entries[provider]->confidence < MAX_CONFIDENCE;
		return true;
	}

	/* Correct the entries that were wrong, and take one for a longer history. */
	for (int i = provider < 0 ? 0 : provider; i < nr; i++) {
		struct predictor_entry *entry = entries[i];
		bool matched = entry->tag == tags[i];

		if (matched && entry->branch == branch) {
			entry->confidence += entry->confidence < MAX_CONFIDENCE;
			break;
		}
		if (entry->confidence)
			entry->confidence--;
		else
			*entry = (struct predictor_entry){ .tag = tags[i], .branch = branch };
		if (!matched)
			break;
	}
	return !depth;
}
