// SPDX-License-Identifier: GPL-2.0
#include <linux/compiler.h>
#include "util/convert/samples/weights/predictor.h"

#define TAG_SHIFT 18
#define CONFIDENCE_ONE (1U << 16)
#define CONFIDENCE_MASK (3 * CONFIDENCE_ONE)
/* The hash of a sequence is a polynomial in this number, so that of its tail is a difference. */
#define BASE 0x9e3779b97f4a7c15ULL
/* Each branch is multiplied by this first, so that it reaches the high bits. */
#define MIX 0xd6e8feb86659fd93ULL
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

/* Return the entry of @table for the branches before @depth, and put the tag that it should have in *@tag. */
static __always_inline u32 *predictor__entry(struct predictor *predictor, int table, u32 depth,
					     u32 *tag)
{
	u64 older = predictor->hashes[(depth - histories[table].length) % PREDICTOR_HISTORY];
	u64 key = predictor->hashes[depth % PREDICTOR_HISTORY] - older * histories[table].power;

	*tag = (u32)(key >> 32) << TAG_SHIFT;
	return &predictor->tables[table][key >> (64 - PREDICTOR_BITS)];
}

static void entry__confirm(u32 *entry)
{
	if ((*entry & CONFIDENCE_MASK) != CONFIDENCE_MASK)
		*entry += CONFIDENCE_ONE;
}

/* From @table on, correct the entries that were wrong, and take one for a longer history. */
static noinline void predictor__correct(struct predictor *predictor, int table, u32 depth,
					u16 branch)
{
	for (; table < PREDICTOR_TABLES && histories[table].length <= depth; table++) {
		u32 tag, *entry = predictor__entry(predictor, table, depth, &tag);
		bool matched = !((*entry ^ tag) >> TAG_SHIFT);

		if (matched && (u16)*entry == branch) {
			entry__confirm(entry);
			break;
		}
		*entry = *entry & CONFIDENCE_MASK ? *entry - CONFIDENCE_ONE : tag | branch;
		if (!matched)
			break;
	}
}

bool predictor__take(struct predictor *predictor, u32 depth, u16 branch)
{
	u32 *entries[PREDICTOR_TABLES], matched = 0, confident = 0;
	int provider = 0;

	predictor->hashes[(depth + 1) % PREDICTOR_HISTORY] =
		predictor->hashes[depth % PREDICTOR_HISTORY] * BASE + branch * MIX;
	/* No CPU could foresee which tables match, so that is noted in masks, without a branch. */
#pragma GCC unroll 4
	for (int table = 0; table < PREDICTOR_TABLES; table++) {
		u32 tag, difference;

		if (histories[table].length > depth)
			break;
		entries[table] = predictor__entry(predictor, table, depth, &tag);
		difference = *entries[table] ^ tag;
		matched |= (difference < 1U << TAG_SHIFT) << table;
		confident |= (difference - CONFIDENCE_ONE < CONFIDENCE_MASK) << table;
	}
	if (matched) {
		/* The shortest history that matches predicts, unless a longer one is confident. */
		provider = 31 - __builtin_clz(confident | (matched & -matched));
		if ((u16)*entries[provider] == branch) {
			entry__confirm(entries[provider]);
			return true;
		}
	}
	predictor__correct(predictor, provider, depth, branch);
	return !depth;
}
