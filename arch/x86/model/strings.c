// SPDX-License-Identifier: GPL-2.0
/* MOVS, STOS, CMPS and SCAS, forwards: they can span many pages, so the host cannot run them. */
#include <linux/kernel.h>
#include "arch/x86/model/model.h"

/* Copying is this much cheaper than running code, byte for byte. */
#define BYTES_PER_WORK 8

/* The flags after CMP of two bytes. */
static u64 compare_flags(u8 a, u8 b)
{
	u8 diff = a - b;

	return (a < b) | !__builtin_parity(diff) << 2 | ((a ^ b ^ diff) & 0x10) | !diff << 6 |
	       (diff & 0x80) | ((a ^ b) & (a ^ diff) & 0x80) << 4;
}

static size_t page_left(u64 addr)
{
	return MODEL_PAGE - addr % MODEL_PAGE;
}

/* Fill or copy as much as lies in one page of each side. Returns the elements done, or -1. */
static long bulk(struct model *model, const u64 *regs, unsigned int kind, u64 count)
{
	size_t size = kind & STRING_SIZE, bytes = page_left(regs[RDI]);
	const u8 *from = NULL;
	u8 *to;

	if (kind & STRING_READS) {
		bytes = min(bytes, page_left(regs[RSI]));
		/* A copy that overlaps its source reads what it has written. */
		if (regs[RDI] - regs[RSI] < bytes)
			bytes = regs[RDI] - regs[RSI];
	}
	count = min(count, (u64)(bytes / size));
	if (!count)
		return 0;
	bytes = count * size;
	if (kind & STRING_READS) {
		from = x86_model__access(model, regs[RSI], bytes, false);
		if (!from)
			return -1;
	}
	to = x86_model__access(model, regs[RDI], bytes, true);
	if (!to)
		return -1;
	x86_model__copy_marks(model, to, from, bytes);
	if (from) {
		memmove(to, from, bytes);
	} else {
		memcpy(to, &regs[RAX], size);
		for (size_t done = size; done < bytes; done *= 2)
			memcpy(to + done, to, min(done, bytes - done));
	}
	return count;
}

/* One element, which may straddle pages. */
static bool step(struct model *model, struct frame *frame, unsigned int kind)
{
	size_t size = kind & STRING_SIZE;
	u64 value = frame->regs[RAX];
	bool unknown = false;
	u8 *at;

	if (kind & STRING_READS) {
		at = x86_model__access(model, frame->regs[RSI], size, false);
		if (!at)
			return false;
		memcpy(&value, at, size);
		unknown = x86_model__is_marked(model, at, size);
	}
	at = x86_model__access(model, frame->regs[RDI], size, !(kind & STRING_COMPARES));
	if (!at)
		return false;
	if (unknown || (kind & STRING_COMPARES && x86_model__is_marked(model, at, size))) {
		model->run->end = MODEL_UNKNOWN;
		return false;
	}
	if (kind & STRING_COMPARES) {
		frame->flags = (frame->flags & ~FLAGS_ARITHMETIC) | compare_flags(value, *at);
		model->core->unknown.others &= ~REGS_FLAGS(FLAGS_ARITHMETIC);
	} else {
		memcpy(at, &value, size);
		x86_model__copy_marks(model, at, NULL, size);
	}
	return true;
}

bool x86_model__string(struct model *model, unsigned int kind)
{
	struct frame *frame = model->core->frame;
	u64 *regs = frame->regs, once = 1;
	u64 *count = kind & STRING_REPEATS ? &regs[RCX] : &once;

	while (*count) {
		long done = kind & STRING_COMPARES ? 0 : bulk(model, regs, kind, *count);
		u64 bytes;

		if (!done)
			done = step(model, frame, kind) ? 1 : -1;
		if (done < 0)
			return false;
		bytes = done * (kind & STRING_SIZE);
		if (!x86_model__spend(model, 16 + bytes / BYTES_PER_WORK))
			return false;
		x86_model__stall(model, costs__string(&model->costs, kind, bytes));
		*count -= done;
		regs[RDI] += bytes;
		if (kind & STRING_READS)
			regs[RSI] += bytes;
		if (kind & STRING_COMPARES &&
		    !(frame->flags & FLAG_ZERO) == !(kind & STRING_UNTIL_EQUAL))
			break;
	}
	return true;
}
