// SPDX-License-Identifier: GPL-2.0
#include "util/convert/infer/noreturn.h"

/* The sizes that a call of a fixed address or GOT entry can have, on any family that we decode. */
#define MIN_CALL_SIZE 4
#define MAX_CALL_SIZE 6
#define MAX_TAIL_CALLS 8

/* Return the address of the callee, or of the pointer to it, or 0 if the call names neither. */
static u64 callee_of(const struct code_insn *call)
{
	return call->target ?: call->data;
}

void noreturn__init(struct noreturn *noreturn, const struct binary *binary)
{
	*noreturn = (struct noreturn){ .binary = binary };
	vec__for_each(&binary->symbols, function) {
		for (u64 size = MIN_CALL_SIZE; size <= MAX_CALL_SIZE && size <= function->size;
		     size++) {
			struct code_insn last;

			if (code__decode(binary, function->address + function->size - size,
					 &last) &&
			    last.flow == INSN_CALL && last.size == size && callee_of(&last) &&
			    !binary__symbol_at(binary, callee_of(&last)))
				hashmap__get(&noreturn->callees, callee_of(&last), 0)->val = 1;
		}
	}
}

void noreturn__exit(struct noreturn *noreturn)
{
	hashmap__exit(&noreturn->callees);
}

/* An indirect jump counts as leaving @function. */
static bool jumps_out(const struct elf_symbol *function, const struct code_insn *insn)
{
	return (insn->flow == INSN_JUMP || insn->flow == INSN_BRANCH) &&
	       insn->target - function->address >= function->size;
}

static bool never_returns(struct noreturn *noreturn, u64 addr, int depth);

/* Whether @function has a return, or jumps or falls into code that may return. */
static bool may_return(struct noreturn *noreturn, const struct elf_symbol *function, int depth)
{
	bool falls_out = true;
	struct code_insn insn;

	for (u64 at = 0; at < function->size; at += insn.size) {
		if (!code__decode(noreturn->binary, function->address + at, &insn) ||
		    insn.flow == INSN_RETURN)
			return true;
		if (jumps_out(function, &insn) &&
		    !never_returns(noreturn, callee_of(&insn), depth + 1))
			return true;
		if (insn.flow != INSN_PADDING)
			falls_out = insn.flow == INSN_PLAIN || insn.flow == INSN_BRANCH;
	}
	return falls_out;
}

static bool never_returns(struct noreturn *noreturn, u64 addr, int depth)
{
	const struct hashmap_entry *known = hashmap__find(&noreturn->callees, addr, 0);
	const struct elf_symbol *function;
	bool never;

	if (known)
		return known->val;
	function = binary__symbol_at(noreturn->binary, addr);
	if (!addr || !function || depth > MAX_TAIL_CALLS)
		return false;
	/* This entry ends a cycle of tail calls. */
	hashmap__get(&noreturn->callees, addr, 0);
	never = !may_return(noreturn, function, depth);
	hashmap__get(&noreturn->callees, addr, 0)->val = never;
	return never;
}

bool noreturn__leads_there(struct noreturn *noreturn, const struct elf_symbol *function,
			   const struct code_insn *insn)
{
	return (insn->flow == INSN_CALL || jumps_out(function, insn)) &&
	       never_returns(noreturn, callee_of(insn), 0);
}
