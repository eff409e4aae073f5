// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include "util/convert/count/code.h"
#include "util/convert/count/retpolines.h"
#include "util/convert/annotate/tail-merge.h"

static void predecessors__add(struct predecessors *preds, u64 end, bool jumps, double count)
{
	if (count >= 0.5)
		vec__push(preds, { end, jumps, round(count) });
}

/* Whether the code runs from @start to @end with no branch or call. */
static bool is_straight(const struct binary *binary, u64 start, u64 end)
{
	struct code_insn insn;

	while (start < end && code__decode(binary, start, &insn) && insn.flow <= INSN_PADDING)
		start += insn.size;
	return start == end;
}

static bool always_jumps(const struct binary *binary, u64 addr)
{
	struct code_insn insn;

	return code__decode(binary, addr, &insn) && insn.flow == INSN_JUMP;
}

void predecessors__find(struct predecessors *preds, const struct placer *job,
			const struct branch *call)
{
	const struct elf_symbol *function = binary__symbol_at(job->binary, call->from);
	const struct counts *counts = job->counts;
	double runs = counts__at(counts, call->from), left = runs;
	struct code_insn insn;
	u64 start = 0;

	if (!job->corrections.undoes_tail_merging || !function || !runs ||
	    !code__decode(job->binary, call->from, &insn) || branch__is_direct(call, job->binary))
		return;
	/* The merged code starts at the last target of an unconditional jump before the call. */
	for (size_t i = vec__count_below(&counts->branches, from, function->address);
	     i < counts->branches.nr; i++) {
		const struct branch *jump = &counts->branches.v[i];

		if (jump->from - function->address >= function->size)
			break;
		if (jump->to < start || !is_straight(job->binary, jump->to, call->from) ||
		    !always_jumps(job->binary, jump->from))
			continue;
		if (jump->to > start) {
			preds->nr = 0;
			left = runs;
		}
		start = jump->to;
		left -= jump->count;
		predecessors__add(preds, jump->from, true, call->count * (jump->count / runs));
	}
	/* The rest fell through. */
	start = start ?: call->from;
	predecessors__add(preds, start, false,
			  call->count * fmin(left, counts__at(counts, start - 1)) / runs);
}
