// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/convert/count/code.h"
#include "util/convert/count/single-branches.h"

/* What one sampled branch says of the instruction at @addr. */
struct mark {
	u64 addr;
	enum {
		MARK_TARGET,
		MARK_TAKEN,
		MARK_NOT_TAKEN
	} kind;
	const struct single_branch *branch;
};

/* One pass over the code, by rising address. */
struct sweep {
	VEC(struct mark) marks;
	size_t next; /* the first mark that it has not reached */
	extent_list open; /* the ranges that run through the current instruction, oldest first */
	u64 count; /* their sum */
	extent_list *done;
};

bool single_branch__fits(const struct single_branch *branch, const struct binary *binary)
{
	struct code_insn insn;

	if (branch->from == COUNTS_FOREIGN || !code__decode(binary, branch->from, &insn))
		return true;
	if (!branch->taken)
		return insn.flow == INSN_BRANCH;
	return insn.flow >= INSN_BRANCH && (!insn.target || insn.target == branch->to);
}

static void sweep__open(struct sweep *sweep, u64 addr, u64 count, u64 first_time)
{
	sweep->count += count;
	vec__push(&sweep->open, { .start = addr, .count = count, .first_time = first_time });
}

/* End the newest ranges with the instruction at [@addr, @end), until only @kept go on. */
static void sweep__close(struct sweep *sweep, u64 addr, u64 end, u64 kept)
{
	while (sweep->count > kept) {
		struct extent *newest = &sweep->open.v[sweep->open.nr - 1], part = *newest;

		part.last = addr;
		part.end = end;
		part.count = min(newest->count, sweep->count - kept);
		newest->count -= part.count;
		sweep->count -= part.count;
		sweep->open.nr -= !newest->count;
		vec__push(sweep->done, part);
	}
}

/* Take in the instruction at *@addr, and move that to the next one. */
static void sweep__step(struct sweep *sweep, const struct binary *binary, u64 *addr)
{
	struct code_insn insn;
	bool decoded = code__decode(binary, *addr, &insn);
	bool branches = !decoded || insn.flow >= INSN_BRANCH;
	u64 start = *addr, not_taken = 0, first_time = 0;

	*addr += decoded ? insn.size : 1;
	for (; sweep->next < sweep->marks.nr && sweep->marks.v[sweep->next].addr < *addr;
	     sweep->next++) {
		const struct mark *mark = &sweep->marks.v[sweep->next];

		if (mark->addr != start)
			continue;
		/* The kernel patches jumps into its code, which its file does not show. */
		branches |= mark->kind != MARK_TARGET;
		if (mark->kind == MARK_TARGET)
			sweep__open(sweep, start, mark->branch->count, mark->branch->first_time);
		if (mark->kind == MARK_NOT_TAKEN && decoded) {
			not_taken += mark->branch->count;
			first_time = mark->branch->first_time;
		}
	}
	if (!branches)
		return;
	/* By chance, more samples may go past a branch than came to it. */
	if (not_taken > sweep->count)
		sweep__open(sweep, start, not_taken - sweep->count, first_time);
	else
		sweep__close(sweep, start, *addr, not_taken);
}

static int by_address(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;

	return compare(a->addr, b->addr) ?: compare(a->branch->from, b->branch->from);
}

void single_branches__to_ranges(const single_branch_list *branches, const struct binary *binary,
				extent_list *extents)
{
	struct sweep sweep = { .done = extents };
	u64 addr = 0;

	vec__for_each(branches, branch) {
		if (branch->from != COUNTS_FOREIGN)
			vec__push(&sweep.marks,
				  { branch->from, branch->taken ? MARK_TAKEN : MARK_NOT_TAKEN,
				    branch });
		if (branch->to != COUNTS_FOREIGN)
			vec__push(&sweep.marks, { branch->to, MARK_TARGET, branch });
	}
	vec__sort(&sweep.marks, by_address);
	while (sweep.count || sweep.next < sweep.marks.nr) {
		if (!sweep.count)
			addr = sweep.marks.v[sweep.next].addr;
		sweep__step(&sweep, binary, &addr);
	}
	vec__exit(&sweep.marks);
	vec__exit(&sweep.open);
}
