// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include "util/convert/count/code.h"
#include "util/convert/count/retpolines.h"
#include "util/convert/samples/runs.h"

/* It calls a place close by, which overwrites the return address with one instruction, and returns. */
static bool retpoline__at(const struct binary *binary, u64 address)
{
	struct code_insn call, store, ret;

	return code__decode(binary, address, &call) && call.flow == INSN_CALL &&
	       call.target > address + call.size && call.target - address < RETPOLINE_MAX_CALL &&
	       code__decode(binary, call.target, &store) && store.flow == INSN_PLAIN &&
	       code__decode(binary, call.target + store.size, &ret) && ret.flow == INSN_RETURN;
}

bool branch__is_direct(const struct branch *branch, const struct binary *binary)
{
	struct code_insn insn;

	return code__decode(binary, branch->from, &insn) && insn.target &&
	       !retpoline__at(binary, insn.target);
}

/* How often the instruction at @from went to a thunk. */
static u64 calls_of_thunk(const struct counts *counts, const struct binary *binary, u64 from)
{
	size_t i = vec__count_below(&counts->branches, from, from);

	if (i == counts->branches.nr || counts->branches.v[i].from != from ||
	    !retpoline__at(binary, counts->branches.v[i].to))
		return 0;
	return counts->branches.v[i].count;
}

void counts__settle_retpolines(struct counts *counts, const struct binary *binary)
{
	struct branch *list = counts->retpolines.v;
	size_t nr = 0;

	branches__sort(&counts->retpolines);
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
