// SPDX-License-Identifier: GPL-2.0
#include "util/convert/count/code.h"

static bool jumps_within(const struct binary *binary, const struct code_insn *insn, u64 site)
{
	const struct elf_symbol *function = binary__symbol_at(binary, site);

	return insn->flow == INSN_JUMP && function &&
	       insn->target - function->address < function->size;
}

/* The file does not tell which alternative the CPU got, so the result allows for each. */
static void apply_alternative(const struct binary *binary, const struct patch_site *site,
			      struct code_insn *insn)
{
	struct code_insn other;

	if (site->other && code__decode_file(binary, site->other, &other) &&
	    jumps_within(binary, &other, site->address)) {
		insn->flow = INSN_BRANCH;
		insn->target = other.target;
	} else if (jumps_within(binary, insn, site->address)) {
		insn->flow = INSN_BRANCH;
	} else if (insn->flow == INSN_CALL) {
		insn->target = 0;
	}
}

static void apply_patch(const struct binary *binary, const struct patch_site *site,
			struct code_insn *insn)
{
	/* A conditional tail call stays as it is: it has no form without a target. */
	if (insn->flow == INSN_BRANCH)
		return;
	switch (site->kind) {
	case PATCH_FTRACE:
		insn->flow = INSN_PLAIN;
		insn->target = insn->data = 0;
		break;
	case PATCH_RETURN:
		insn->flow = INSN_RETURN;
		insn->target = 0;
		break;
	case PATCH_INDIRECT:
		insn->target = 0;
		break;
	case PATCH_STATIC_KEY:
		insn->flow = INSN_BRANCH;
		insn->target = site->other;
		break;
	case PATCH_ALTERNATIVE:
		apply_alternative(binary, site, insn);
		break;
	}
}

void code__apply_patches(const struct binary *binary, u64 addr, struct code_insn *insn)
{
	const patch_site_list *sites = &binary->patch_sites;

	for (size_t i = vec__count_below(sites, address, addr);
	     i < sites->nr && sites->v[i].address == addr; i++)
		apply_patch(binary, &sites->v[i], insn);
}
