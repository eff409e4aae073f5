// SPDX-License-Identifier: GPL-2.0
#include "util/convert/bolt/guards.h"
#include "util/convert/count/code.h"

static bool has_guard(const struct binary *binary, const struct elf_symbol *function)
{
	u64 end = function->address + function->size;
	struct code_insn last = {}, insn;

	for (u64 at = function->address; at < end && code__decode_file(binary, at, &insn);
	     at += insn.size) {
		/* A trap after another return may be a block of its own. On arm64 a guard can be two instructions. */
		bool is_last_return = last.flow == INSN_RETURN && at + 2 * (u64)insn.size >= end;

		if (insn.stops_speculation &&
		    (is_last_return || (last.flow == INSN_JUMP && !last.target)))
			return true;
		last = insn;
	}
	return false;
}

int bolt__check_guards(const char *path, struct error *err)
{
	struct binary *binary;
	int ret = binary__open(path, NULL, &binary, err);

	if (ret)
		return ret;
	binary__load_as_found(binary);
	vec__for_each(&binary->symbols, function)
		if (!ret && has_guard(binary, function))
			ret = error__set(
				err, -ECHILD,
				"BOLT would remove the hardening of -mharden-sls from %s()",
				function->name);
	binary__close(binary);
	return ret;
}
