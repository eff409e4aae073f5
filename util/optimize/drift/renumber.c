// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/base/path.h"
#include "util/convert/annotate/probe-lines.h"
#include "util/optimize/drift/renumber.h"
#include "util/symbol/probes.h"

/* A probe's id is taken to have changed by at most this much. */
#define MOST_SHIFT 100
#define NR_SHIFTS (2 * MOST_SHIFT + 1)
/* A probe that lands on its own line scores the first, and a change of the shift costs the second. */
#define MATCH_SCORE 2
#define CHANGE_COST 3
/* Where less than this share of the probes with a line land on it, the matching is left to Clang. */
#define LEAST_MATCHED 0.3

static const struct profile_func *probe_places__find(const struct probe_places *places,
						     const char *text)
{
	const struct profile_name *name = profile__find_name(&places->functions, text, NULL);

	return name ? profile__find_func(&places->functions, NULL, (struct profile_loc){}, name) :
		      NULL;
}

u64 probe_places__checksum(const struct probe_places *places, const char *name)
{
	const struct profile_func *func = probe_places__find(places, name);

	return func ? func->checksum : 0;
}

void probe_places__add_function(struct probe_places *places, const char *name, u64 checksum)
{
	struct profile *functions = &places->functions;

	profile__func(functions, profile__name(functions, name, NULL))->checksum = checksum;
}

void probe_places__add(struct probe_places *places, u64 function, u64 probe, u64 line)
{
	struct hashmap_entry *last = hashmap__get(&places->last_ids, function, 0);

	last->val = max(last->val, min(probe, (u64)PROFILE_MAX_OFFSET));
	hashmap__get(&places->lines, function, probe)->val = line;
}

int probe_places__read(struct probe_places *places, struct binary *binary,
		       const struct profile *wanted, struct error *err)
{
	struct pseudo_probes probes = {};
	struct hashmap lines = {};
	int ret;

	binary__load(binary);
	if (!binary__has_probes(binary))
		return 0;
	ret = pseudo_probes__read(&probes, binary, err);
	vec__for_each(&probes.functions, function)
		if (profile__find_name(wanted, function->name, NULL))
			probe_places__add_function(places, function->name, function->checksum);
	pseudo_probes__exit(&probes);
	if (!ret)
		ret = probe_lines__read(&lines, binary, &places->functions, err);
	hashmap__for_each(&lines, entry)
		probe_places__add(places, entry->a, entry->b, entry->val);
	hashmap__exit(&lines);
	return ret;
}

void probe_places__exit(struct probe_places *places)
{
	profile__exit(&places->functions);
	hashmap__exit(&places->lines);
	hashmap__exit(&places->last_ids);
}

static u64 lookup(const struct hashmap *map, u64 a, u64 b)
{
	const struct hashmap_entry *entry = hashmap__find(map, a, b);

	return entry ? entry->val : 0;
}

/*
 * ->ids maps (this key, an old id) to the new one. Under the id 0 it has the new checksum, and under
 * LAST_ID the highest old id that it has.
 */
#define LAST_ID UINT64_MAX

static u64 version_key(const struct profile_func *func)
{
	return hash_pair(digest__of_bytes(func->name->text, strlen(func->name->text)),
			 func->checksum);
}

/* The matching of one function's probes. */
struct matcher {
	const struct probe_places *present;
	const struct profile_func *func; /* That of ->present. */
	u32 nr; /* The highest old id. */
	u32 *lines; /* By old id: the line that its code has now, or 0. */
	int *shifts; /* By old id: what is to be added to it. */
};

static bool matcher__lands(const struct matcher *matcher, u32 id, int shift)
{
	return matcher->lines[id] && (int)id + shift > 0 &&
	       lookup(&matcher->present->lines, matcher->func->id, id + shift) ==
		       matcher->lines[id];
}

/* The best of a row of scores. Among equals, that is the smallest shift. */
static int best_shift(const int *scores)
{
	int best = 0;

	for (int size = 1; size <= MOST_SHIFT; size++) {
		best = scores[MOST_SHIFT + size] > scores[MOST_SHIFT + best] ? size : best;
		best = scores[MOST_SHIFT - size] > scores[MOST_SHIFT + best] ? -size : best;
	}
	return best;
}

/*
 * Ids follow the order of the source, so the shift is constant between two edits. Optimized code gives
 * only some probes their true line, and Viterbi's algorithm finds the shifts that suit most of them.
 */
static void matcher__find_shifts(struct matcher *matcher)
{
	int(*scores)[NR_SHIFTS] = xcalloc(matcher->nr + 1, sizeof(*scores));
	int shift;

	for (int each = 0; each < NR_SHIFTS; each++)
		scores[ENTRY_PROBE][each] = each == MOST_SHIFT ? 0 : -CHANGE_COST;
	for (u32 id = ENTRY_PROBE + 1; id <= matcher->nr; id++) {
		int changed = scores[id - 1][MOST_SHIFT + best_shift(scores[id - 1])] - CHANGE_COST;

		for (int each = 0; each < NR_SHIFTS; each++)
			scores[id][each] = max(scores[id - 1][each], changed) +
					   MATCH_SCORE *
						   matcher__lands(matcher, id, each - MOST_SHIFT);
	}
	shift = best_shift(scores[matcher->nr]);
	for (u32 id = matcher->nr; id > ENTRY_PROBE; id--) {
		const int *before = scores[id - 1] + MOST_SHIFT;
		int best = best_shift(scores[id - 1]);

		matcher->shifts[id] = shift;
		if (before[best] - CHANGE_COST > before[shift])
			shift = best;
	}
	free(scores);
}

static void renumbering__add_matched(struct renumbering *renumbering, const struct matcher *matcher,
				     u64 key)
{
	u32 nr_lines = 0, nr_landed = 0;
	int last = 0;

	for (u32 id = ENTRY_PROBE + 1; id <= matcher->nr; id++) {
		nr_lines += !!matcher->lines[id];
		nr_landed += matcher__lands(matcher, id, matcher->shifts[id]);
	}
	if (nr_landed < 2 || nr_landed < LEAST_MATCHED * nr_lines)
		return;
	hashmap__get(&renumbering->ids, key, 0)->val = matcher->func->checksum;
	hashmap__get(&renumbering->ids, key, LAST_ID)->val = matcher->nr;
	/* Where the shift falls, probes have been removed. Going down keeps those after the edit. */
	for (u32 id = matcher->nr; id >= ENTRY_PROBE; id--) {
		int now = (int)id + matcher->shifts[id];

		if (id != ENTRY_PROBE && (now <= ENTRY_PROBE || (last && now >= last)))
			continue;
		hashmap__get(&renumbering->ids, key, id)->val = now;
		last = now;
	}
}

static void renumbering__add_function(struct renumbering *renumbering,
				      const struct probe_places *old,
				      const struct profile_func *func,
				      const struct probe_places *present,
				      const struct anchored_profile *anchored)
{
	const struct function_text *text = function_texts__find(&anchored->texts, func->name->text,
								NULL);
	const struct function_fate *fate = anchored_profile__fate(anchored, text);
	struct matcher matcher = { present, probe_places__find(present, func->name->text),
				   .nr = lookup(&old->last_ids, func->id, 0) };

	if (!fate || text->namesake || !matcher.func || matcher.func->checksum == func->checksum ||
	    !matcher.nr || hashmap__find(&renumbering->ids, version_key(func), 0))
		return;
	matcher.lines = xcalloc(matcher.nr + 1, sizeof(*matcher.lines));
	matcher.shifts = xcalloc(matcher.nr + 1, sizeof(*matcher.shifts));
	for (u32 id = ENTRY_PROBE; id <= matcher.nr; id++) {
		u64 offset = lookup(&old->lines, func->id, id) - text->first_line;

		if (offset < fate->fates.nr && fate->fates.v[offset].state != LINE_REMOVED)
			matcher.lines[id] = fate->first_line + fate->fates.v[offset].offset;
	}
	matcher__find_shifts(&matcher);
	renumbering__add_matched(renumbering, &matcher, version_key(func));
	free(matcher.lines);
	free(matcher.shifts);
}

void renumbering__add(struct renumbering *renumbering, const struct probe_places *old,
		      const struct probe_places *present, const struct anchored_profile *anchored)
{
	vec__for_each(&old->functions.funcs, func)
		renumbering__add_function(renumbering, old, *func, present, anchored);
}

u64 renumbering__checksum(const struct renumbering *renumbering, const struct profile_func *func)
{
	return (renumbering->ids.nr ? lookup(&renumbering->ids, version_key(func), 0) : 0) ?:
		       func->checksum;
}

bool renumbering__move(const struct renumbering *renumbering, const struct profile_func *func,
		       struct profile_loc *loc)
{
	u64 key = renumbering->ids.nr ? version_key(func) : 0;
	u32 last = lookup(&renumbering->ids, key, LAST_ID);
	u32 known = min(loc->offset, last), now = lookup(&renumbering->ids, key, known);

	if (last)
		loc->offset = now + (loc->offset - known);
	return !last || now;
}

void renumbering__exit(struct renumbering *renumbering)
{
	hashmap__exit(&renumbering->ids);
}
