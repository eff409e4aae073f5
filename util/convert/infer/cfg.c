// SPDX-License-Identifier: GPL-2.0
#include "util/base/cursor.h"
#include "util/convert/infer/cfg.h"

static struct cfg_insn *insn_at(const struct cfg *cfg, u64 addr)
{
	size_t i = vec__count_below(&cfg->insns, addr, addr);

	return i < cfg->insns.nr && cfg->insns.v[i].addr == addr ? &cfg->insns.v[i] : NULL;
}

static bool ends_block(const struct cfg_insn *insn)
{
	if (insn->is.flow == INSN_CALL)
		return insn->never_returns;
	return insn->is.flow != INSN_PLAIN && insn->is.flow != INSN_PADDING;
}

static bool jumps(enum insn_flow flow)
{
	return flow == INSN_BRANCH || flow == INSN_JUMP;
}

static int cfg__decode(struct cfg *cfg, const struct binary *binary,
		       const struct elf_symbol *function, struct noreturn *noreturn)
{
	for (u64 addr = function->address; addr - function->address < function->size;) {
		struct cfg_insn insn = { .addr = addr };

		if (!code__decode(binary, addr, &insn.is))
			return -EILSEQ;
		cfg->has_switch |= insn.is.flow == INSN_JUMP && !insn.is.target;
		addr += insn.is.size;
		insn.never_returns = noreturn__leads_there(noreturn, function, &insn.is) ||
				     (insn.is.flow == INSN_CALL &&
				      addr - function->address == function->size);
		vec__push(&cfg->insns, insn);
	}
	return cfg->insns.nr ? 0 : -EILSEQ;
}

/* The instruction that a jump table's next entry names: by address, or by distance from @table. */
static struct cfg_insn *next_case(const struct cfg *cfg, struct cursor *cur, u64 table,
				  bool relative)
{
	u32 distance;
	u64 addr;

	if (relative)
		return cursor__u32(cur, &distance, NULL) ? NULL :
							   insn_at(cfg, table + (s32)distance);
	return cursor__u64(cur, &addr, NULL) ? NULL : insn_at(cfg, addr);
}

/* Read any data that the function refers to as a jump table, up to its first invalid entry. */
static void cfg__mark_cases(struct cfg *cfg, const struct binary *binary, u64 table)
{
	size_t size;
	const u8 *data = binary__data(binary, table, &size);

	for (int relative = 0; data && relative < 2; relative++) {
		struct cursor cur = cursor__over(binary->path, data, size);
		struct cfg_insn *target;

		while ((target = next_case(cfg, &cur, table, relative)))
			target->is_leader = target->is_case = true;
	}
}

static void cfg__mark_leaders(struct cfg *cfg, const struct binary *binary)
{
	bool after_end = true, in_gap = false;

	vec__for_each(&cfg->insns, insn) {
		struct cfg_insn *target = jumps(insn->is.flow) ? insn_at(cfg, insn->is.target) :
								 NULL;
		bool padding = insn->is.flow == INSN_PADDING;

		if (target)
			target->is_leader = true;
		if (cfg->has_switch && insn->is.data)
			cfg__mark_cases(cfg, binary, insn->is.data);
		/* Padding that nothing falls into is a block of its own. */
		insn->is_leader |= after_end || (in_gap && !padding);
		after_end = ends_block(insn);
		in_gap = (in_gap && padding) || (after_end && insn->is.flow != INSN_BRANCH);
	}
}

static void cfg__link(struct cfg *cfg, struct cfg_block *block)
{
	const struct code_insn *last = &cfg__last(cfg, block)->is;
	const struct cfg_insn *target = insn_at(cfg, last->target);
	u32 next = block - cfg->blocks.v + 1;

	block->next = block->taken = CFG_NONE;
	if (!ends_block(cfg__last(cfg, block)) || last->flow == INSN_BRANCH)
		block->next = next < cfg->blocks.nr ? next : CFG_OUTSIDE;
	if (last->flow == INSN_RETURN || cfg__last(cfg, block)->never_returns)
		block->taken = CFG_OUTSIDE;
	else if (jumps(last->flow) && !last->target)
		block->taken = CFG_SWITCH;
	else if (jumps(last->flow))
		block->taken = target ? vec__count_below(&cfg->blocks, first,
							 (u32)(target - cfg->insns.v)) :
					CFG_OUTSIDE;
}

static bool is_padding(const struct cfg *cfg, const struct cfg_block *block)
{
	for (u32 i = 0; i < block->nr; i++)
		if (cfg->insns.v[block->first + i].is.flow != INSN_PADDING)
			return false;
	return true;
}

static void cfg__find_orphans(struct cfg *cfg)
{
	struct cfg_block *blocks = cfg->blocks.v;

	vec__for_each(&cfg->blocks, block)
		block->is_orphan = block > blocks && !block->is_case;
	vec__for_each(&cfg->blocks, block)
		if (block->taken < cfg->blocks.nr)
			blocks[block->taken].is_orphan = false;
	vec__for_each(&cfg->blocks, block) {
		if (block->is_orphan && is_padding(cfg, block)) {
			block->is_orphan = false;
			block->next = CFG_NONE;
		}
		if (block->next < cfg->blocks.nr)
			blocks[block->next].is_orphan = false;
		/* Not every jump table can be read from the file. */
		if (block->is_orphan && cfg->has_switch) {
			block->is_orphan = false;
			block->is_case = true;
		}
	}
}

int cfg__build(struct cfg *cfg, const struct binary *binary, const struct elf_symbol *function,
	       struct noreturn *noreturn)
{
	int ret = cfg__decode(cfg, binary, function, noreturn);

	if (ret)
		return ret;
	cfg__mark_leaders(cfg, binary);
	vec__for_each(&cfg->insns, insn) {
		if (insn->is_leader)
			vec__push(&cfg->blocks,
				  { .first = insn - cfg->insns.v, .is_case = insn->is_case });
		cfg->blocks.v[cfg->blocks.nr - 1].nr++;
	}
	vec__for_each(&cfg->blocks, block)
		cfg__link(cfg, block);
	cfg__find_orphans(cfg);
	return 0;
}

u32 cfg__search(const struct cfg *cfg, u32 avoided, u32 *order, u32 *parents)
{
	u32 nr = 0, switcher = CFG_NONE;

	memset(parents, 0xff, cfg->blocks.nr * sizeof(*parents));
	order[nr++] = parents[0] = 0;
	if (avoided != CFG_NONE)
		parents[avoided] = avoided;
	for (u32 done = 0; done < nr; done++) {
		const struct cfg_block *block = &cfg->blocks.v[order[done]];
		u32 successors[] = { block->next, block->taken };

		for (int i = 0; i < 2; i++) {
			if (successors[i] < cfg->blocks.nr && parents[successors[i]] == CFG_NONE) {
				parents[successors[i]] = order[done];
				order[nr++] = successors[i];
			}
		}
		if (block->taken != CFG_SWITCH || switcher != CFG_NONE)
			continue;
		switcher = order[done];
		for (u32 i = 0; i < cfg->blocks.nr; i++) {
			if (cfg->blocks.v[i].is_case && parents[i] == CFG_NONE) {
				parents[i] = switcher;
				order[nr++] = i;
			}
		}
	}
	return nr;
}

bool cfg__can_avoid(const struct cfg *cfg, u32 avoided)
{
	u32 *order = xcalloc(cfg->blocks.nr, 2 * sizeof(*order));
	u32 reached = avoided ? cfg__search(cfg, avoided, order, order + cfg->blocks.nr) : 0;
	bool returns = false;

	for (u32 i = 0; i < reached && !returns; i++) {
		const struct cfg_block *block = &cfg->blocks.v[order[i]];

		returns = block->taken == CFG_OUTSIDE && !cfg__last(cfg, block)->never_returns;
	}
	free(order);
	return returns;
}

void cfg__exit(struct cfg *cfg)
{
	vec__exit(&cfg->insns);
	vec__exit(&cfg->blocks);
}
