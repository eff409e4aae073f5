// SPDX-License-Identifier: GPL-2.0
/*
 * Accesses that a mask controls. Gathers and scatters have an address in each lane, so the host
 * cannot run them on our copy. Other masked operands may reach into a page that they do not touch.
 */
#include <linux/kernel.h>
#include "arch/x86/model/model.h"

#define VECTOR_SIZE 64
#define XMM_AT 160

/* XSAVE's state components, by number. */
enum {
	COMPONENT_XMM = 1,
	COMPONENT_YMM, /* bytes 16 to 31 of the first 16 registers */
	COMPONENT_MASKS = 5,
	COMPONENT_ZMM, /* bytes 32 to 63 of those */
	COMPONENT_HIGH, /* all of the other 16 */
};

static const u16 component_sizes[] = { [COMPONENT_XMM] = 256,
				       [COMPONENT_YMM] = 256,
				       [COMPONENT_MASKS] = 64,
				       [COMPONENT_ZMM] = 512,
				       [COMPONENT_HIGH] = 1024 };

/* NULL if this CPU lacks it. XSAVE does not store one that is all zeros, so that is done here. */
static u8 *component(struct core *core, unsigned int nr)
{
	u8 *at = (u8 *)&core->xstate + (nr == COMPONENT_XMM ? XMM_AT : x86_host__xsave_offset(nr));

	if (!(core->xsave_mask >> nr & 1))
		return NULL;
	if (!(core->xstate.present >> nr & 1))
		memset(at, 0, component_sizes[nr]);
	core->xstate.present |= 1 << nr;
	return at;
}

/* Copy between vector register @reg and the 64 bytes at @value. */
static void move_vector(struct core *core, unsigned int reg, u8 *value, bool store)
{
	static const struct {
		u8 component, first_reg, offset, size;
	} parts[] = { { COMPONENT_XMM, 0, 0, 16 },
		      { COMPONENT_YMM, 0, 16, 16 },
		      { COMPONENT_ZMM, 0, 32, 32 },
		      { COMPONENT_HIGH, 16, 0, 64 } };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		u8 *at = (reg & 16) == parts[i].first_reg ? component(core, parts[i].component) :
							    NULL;

		if (!at)
			continue;
		at += reg % 16 * parts[i].size;
		if (store)
			memcpy(at, value + parts[i].offset, parts[i].size);
		else
			memcpy(value + parts[i].offset, at, parts[i].size);
	}
}

/* Returns a bit for each element that the mask selects. */
static u64 read_mask(struct core *core, struct masking masking)
{
	u8 mask[VECTOR_SIZE] = {};
	u64 selected = 0;

	if (masking.evex) {
		const u8 *masks = component(core, COMPONENT_MASKS);

		if (masks)
			memcpy(&selected, masks + masking.reg * sizeof(u64), sizeof(u64));
		return selected & -1ULL >> (64 - masking.nr_elements);
	}
	move_vector(core, masking.reg, mask, false);
	for (unsigned int i = 0; i < masking.nr_elements; i++)
		selected |= (u64)(mask[(i + 1) * masking.element_size - 1] >> 7) << i;
	return selected;
}

static struct regmask mask_register(bool evex, unsigned int nr)
{
	struct regmask set = { .others = evex ? REGS_MASK(nr) : 0 };

	regmask__add_vector(&set, ZYDIS_REGISTER_XMM0 + nr, evex ? 0 : LANES_ALL);
	return set;
}

static void clear_mask(struct core *core, struct masking masking)
{
	u8 zeros[VECTOR_SIZE] = {};

	if (masking.evex)
		memset(component(core, COMPONENT_MASKS) + masking.reg * sizeof(u64), 0,
		       sizeof(u64));
	else
		move_vector(core, masking.reg, zeros, true);
}

/*
 * A mask of which nothing is known may as well be 0, so that the host touches nothing. The pointer
 * still leads to the part of the operand that we have, as a store marks those bytes as unknown.
 */
static void *access_with_unknown_mask(struct model *model, u64 addr, bool write)
{
	struct masking masking = model->core->masking;
	size_t size = masking.nr_elements * masking.element_size;
	size_t in_first_page = min_t(size_t, size, MODEL_PAGE - addr % MODEL_PAGE);
	u8 *at = x86_model__access(model, addr, in_first_page, write);

	clear_mask(model->core, masking);
	if (at || in_first_page == size)
		return at;
	at = x86_model__access(model, addr + in_first_page, size - in_first_page, write);
	return at ? at - in_first_page : NULL;
}

void *x86_model__access_masked(struct model *model, u64 addr, bool write)
{
	struct core *core = model->core;
	struct masking masking = core->masking;
	struct regmask mask = mask_register(masking.evex, masking.reg);
	u64 selected = read_mask(core, masking);
	size_t first, end;
	u8 *at;

	if (regmask__contains(core->unknown, mask))
		return access_with_unknown_mask(model, addr, write);
	if (!regmask__contains(regmask__without(mask, core->unknown), mask)) {
		model->run->end = MODEL_UNKNOWN;
		return NULL;
	}
	/* The instruction will touch nothing, so any memory of ours will do. */
	if (!selected)
		return x86_model__access(model, model__page_of(core->sp), VECTOR_SIZE, false);
	first = __builtin_ctzll(selected) * masking.element_size;
	end = (64 - __builtin_clzll(selected)) * masking.element_size;
	at = x86_model__access(model, addr + first, end - first, write);
	return at ? at - first : NULL;
}

/* Return a bit for each lane that takes part, and clear the mask as the instruction does. */
static u64 take_mask(struct core *core, const struct gather *gather)
{
	struct masking masking = { gather->data_size, gather->lanes, gather->mask, gather->evex };
	u64 lanes = read_mask(core, masking);

	clear_mask(core, masking);
	return lanes;
}

static s64 lane_index(const u8 *indices, const struct gather *gather, unsigned int lane)
{
	s64 index = 0;

	memcpy(&index, indices + lane * gather->index_size, gather->index_size);
	return gather->index_size == sizeof(s32) ? (s32)index : index;
}

bool x86_model__gather(struct model *model, const struct gather *gather)
{
	struct core *core = model->core;
	u8 indices[VECTOR_SIZE] = {}, data[VECTOR_SIZE] = {};
	size_t size = gather->data_size, used = gather->lanes * size;
	u64 base = gather->displacement, mask;
	struct regmask result = {};
	bool unknown = false;

	if (!(core->xsave_mask >> (gather->evex ? COMPONENT_MASKS : COMPONENT_YMM) & 1)) {
		model->run->end = MODEL_FAULT;
		return false;
	}
	if (gather->base >= 0)
		base += gather->base == RSP ? core->sp : core->frame->regs[gather->base];
	move_vector(core, gather->index, indices, false);
	move_vector(core, gather->data, data, false);
	mask = take_mask(core, gather);

	for (unsigned int lane = 0; lane < gather->lanes; lane++) {
		u64 addr = base + (u64)lane_index(indices, gather, lane) * gather->scale;
		u8 *at;

		if (!(mask >> lane & 1))
			continue;
		at = x86_model__access(model, addr, size, gather->scatters);
		if (!at)
			return false;
		if (gather->scatters) {
			memcpy(at, data + lane * size, size);
			x86_model__copy_marks(model, at, NULL, size);
		} else {
			memcpy(data + lane * size, at, size);
			unknown |= x86_model__is_marked(model, at, size);
		}
	}
	if (!gather->scatters) {
		memset(data + used, 0, sizeof(data) - used);
		move_vector(core, gather->data, data, true);
		regmask__add_vector(&result, ZYDIS_REGISTER_XMM0 + gather->data, LANES_ALL);
		if (unknown)
			core->unknown = regmask__or(core->unknown, result);
		else if (mask == (1U << gather->lanes) - 1)
			core->unknown = regmask__without(core->unknown, result);
	}
	x86_model__stall(model, costs__gather(&model->costs, gather->lanes));
	return true;
}

static size_t register_size(ZydisRegister reg)
{
	return ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg) / 8;
}

/* Returns the register's number. */
static u8 require_vector(struct regmask *required, ZydisRegister reg)
{
	regmask__add_vector(required, reg, register_size(reg) > 16 ? LANES_ALL : LANES_XMM);
	return ZydisRegisterGetId(reg);
}

bool x86_gather__decode(struct gather *gather, struct regmask *required, const struct insn *insn)
{
	const ZydisDecodedInstruction *info = &insn->info;
	bool evex = info->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
	bool scatters = info->meta.category == ZYDIS_CATEGORY_SCATTER;
	const ZydisDecodedOperand *ops = insn->operands;
	const ZydisDecodedOperand *memory = &ops[scatters ? 0 : 1 + evex];
	ZydisRegister data = ops[scatters ? 2 : 0].reg.value, mask = ops[evex ? 1 : 2].reg.value;

	/* The Xeon Phi has other encodings, and forms that only prefetch. */
	if ((!evex && info->encoding != ZYDIS_INSTRUCTION_ENCODING_VEX) ||
	    (info->opcode & 0xfc) != (scatters ? 0xa0 : 0x90) || info->address_width != 64 ||
	    info->attributes & ZYDIS_ATTRIB_HAS_SEGMENT)
		return false;
	*required = (struct regmask){};
	*gather = (struct gather){
		.displacement = memory->mem.disp.value,
		.base = x86_gpr(memory->mem.base),
		.scale = memory->mem.scale,
		.index = require_vector(required, memory->mem.index),
		.index_size = info->opcode & 1 ? 8 : 4,
		.data_size = (evex ? info->raw.evex.W : info->raw.vex.W) ? 8 : 4,
		.evex = evex,
		.scatters = scatters,
	};
	gather->data = scatters ? require_vector(required, data) : ZydisRegisterGetId(data);
	gather->mask = evex ? ZydisRegisterGetId(mask) : require_vector(required, mask);
	if (evex)
		required->others |= REGS_MASK(gather->mask);
	if (gather->base >= 0)
		required->others |= REGS_GPR(gather->base);
	gather->lanes = min(register_size(memory->mem.index) / gather->index_size,
			    register_size(data) / gather->data_size);
	return true;
}
