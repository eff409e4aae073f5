// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <linux/kernel.h>
#include "util/base/hashmap.h"
#include "util/convert/count/code.h"
#include "util/convert/count/retpolines.h"
#include "util/convert/samples/runs.h"

/*
 * It calls a place close by, which overwrites the return address with one instruction, and then
 * returns or jumps to a return thunk.
 */
static bool retpoline__at(const struct binary *binary, u64 address)
{
	struct code_insn call, store, ret;

	/* In Linux the whole thunk is an alternative, which only some CPUs keep. */
	if (!code__decode_file(binary, address, &call) || call.flow != INSN_CALL ||
	    call.target <= address + call.size || call.target - address >= RETPOLINE_MAX_CALL ||
	    !code__decode(binary, call.target, &store) || store.flow != INSN_PLAIN ||
	    !code__decode(binary, call.target + store.size, &ret))
		return false;
	if (ret.flow == INSN_JUMP && !code__decode(binary, ret.target, &ret))
		return false;
	return ret.flow == INSN_RETURN;
}

bool branch__is_direct(const struct branch *branch, const struct binary *binary)
{
	struct code_insn insn;

	return code__decode(binary, branch->from, &insn) && insn.target &&
	       !retpoline__at(binary, insn.target);
}

static bool goes_to_thunk(const struct branch *branch, const struct binary *binary)
{
	struct code_insn insn;

	/* A module uses the kernel's thunks, and its table of patch sites makes those calls indirect. */
	if (binary->type == ET_REL && branch->to == COUNTS_FOREIGN)
		return code__decode(binary, branch->from, &insn) && !insn.target;
	return retpoline__at(binary, branch->to);
}

/* How often the instruction at @from went to a thunk. */
static u64 calls_of_thunk(const struct counts *counts, const struct binary *binary, u64 from)
{
	size_t i = vec__count_below(&counts->branches, from, from);

	if (i == counts->branches.nr || counts->branches.v[i].from != from ||
	    !goes_to_thunk(&counts->branches.v[i], binary))
		return 0;
	return counts->branches.v[i].count;
}

/* Linux picks one of these as it boots. Most are plain labels, and so are not among the functions. */
static void find_return_thunks(struct hashmap *thunks, const struct binary *binary)
{
	static const char *const names[] = {
		"__x86_return_thunk", "retbleed_return_thunk",	 "srso_return_thunk",
		"srso_safe_ret",      "srso_alias_return_thunk", "srso_alias_safe_ret",
		"its_return_thunk",   "call_depth_return_thunk", "__x86_return_skl",
	};
	u64 address;

	/* A binary that lacks the first has none, which saves the other searches. */
	for (size_t i = 0; i < ARRAY_SIZE(names) && (!i || thunks->nr); i++)
		if (binary__lookup(binary, names[i], &address))
			hashmap__get(thunks, address, 0);
}

/* For each call site, take the first of the branches that left the return thunks. */
static void choose_exits(struct counts *counts, struct branches *exits, const struct binary *binary)
{
	struct hashmap first = {}, thunks = {};

	if (exits[0].nr)
		find_return_thunks(&thunks, binary);
	for (u64 i = 0; i < RETPOLINE_MAX_EXITS; i++) {
		vec__for_each(&exits[i], branch) {
			struct hashmap_entry *chosen;

			if (hashmap__find(&thunks, branch->to, 0))
				continue;
			chosen = hashmap__get(&first, branch->from, 0);
			chosen->val = chosen->val ?: i + 1;
			if (chosen->val == i + 1)
				vec__push(&counts->retpolines, *branch);
		}
		vec__exit(&exits[i]);
	}
	hashmap__exit(&first);
	hashmap__exit(&thunks);
}

void counts__settle_retpolines(struct counts *counts, struct branches *exits,
			       const struct binary *binary)
{
	struct branch *list;
	size_t nr = 0;

	choose_exits(counts, exits, binary);
	branches__sort(&counts->retpolines);
	list = counts->retpolines.v;
	for (size_t start = 0, end = 0; start < counts->retpolines.nr; start = end) {
		u64 from = list[start].from, calls = calls_of_thunk(counts, binary, from);
		double seen = 0;

		for (; end < counts->retpolines.nr && list[end].from == from; end++)
			seen += list[end].count;
		for (size_t i = start; calls && i < end; i++)
			list[nr++] = (struct branch){ from, list[i].to,
						      fmax(round(list[i].count / seen * calls), 1),
						      0 };
	}
	counts->retpolines.nr = nr;
}
