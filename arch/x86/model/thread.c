// SPDX-License-Identifier: GPL-2.0
/* A real thread's registers, as a sample or a ptrace stop gives them. */
#include <linux/kernel.h>
#include "arch/x86/model/model.h"

#define FLAG_DIRECTION 0x400
/* Positions among a sample's registers. */
#define SAMPLE_RCX 2
#define SAMPLE_IP 8

_Static_assert(STOPPED_XSTATE * sizeof(u64) + XSTATE_SIZE <=
		       sizeof(((struct model_registers *)0)->words),
	       "room for the registers");

static bool peek(struct model *model, u64 addr, size_t index, u64 *word)
{
	return model->run->memory->peek(model->run->memory, addr + index * sizeof(*word), word);
}

static bool load_regs(struct start *start, const u64 *regs)
{
	static const u8 order[] = { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP };

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		start->regs[order[i]] = *regs++;
	start->ip = *regs++;
	start->flags = *regs++;
	memcpy(start->regs + 8, regs, 8 * sizeof(*regs));
	return !(start->flags & FLAG_DIRECTION);
}

bool x86_thread__load_sample(struct model *model, const u64 *regs, u64 robust_list)
{
	struct start *start = &model->start;

	start->robust_list = robust_list;
	start->complete = false;
	start->unknown = (struct regmask){ { -1, -1 }, ~REGS_SAMPLED };
	return load_regs(start, regs);
}

/* SYSCALL leaves its return address in %rcx, and the kernel returns with interrupts off. */
bool x86_thread__was_in_kernel(const u64 *regs)
{
	return regs[SAMPLE_RCX] == regs[SAMPLE_IP];
}

bool x86_thread__load_stopped(struct model *model, const struct model_registers *regs)
{
	struct start *start = &model->start;

	memcpy(&start->xstate, regs->words + STOPPED_XSTATE, sizeof(start->xstate));
	start->xstate.present &= model->core->xsave_mask;
	start->thread_pointer = regs->words[STOPPED_FS_BASE];
	start->complete = true;
	start->unknown = (struct regmask){};
	return load_regs(start, regs->words);
}

/*
 * glibc tells the kernel of each thread's list of robust mutexes, whose head is a little way
 * into the block that %fs points at. That block's first and third words are its own address.
 */
static u64 glibc_thread_pointer(struct model *model)
{
	const u64 alignment = 64, reach = 1024;
	u64 head = model->start.robust_list;

	for (u64 at = head & -alignment; at && head - at < reach; at -= alignment) {
		u64 first, third;

		if (!peek(model, at, 0, &first) || !peek(model, at, 2, &third))
			break;
		if (first == at && third == at)
			return at;
	}
	return 0;
}

/*
 * Go code keeps its goroutine's descriptor in %r14. That starts with the bounds of the stack, and
 * points at the descriptor of the thread, which points back in up to three places: as the
 * scheduler's goroutine, in the thread's TLS slot, and as the current goroutine. Returns in how many,
 * and sets *@slot to the address of the first after the scheduler's.
 */
static int count_go_references(struct model *model, u64 *slot)
{
	enum {
		STACK_LOW,
		STACK_HIGH,
		THREAD = 6
	};
	enum {
		FIRST_SLOT = 8,
		THREAD_WORDS = 32
	};
	u64 goroutine = model->start.regs[R14], sp = model->start.regs[RSP];
	u64 low, high, thread, word;
	int nr = 0;

	if (!peek(model, goroutine, STACK_LOW, &low) ||
	    !peek(model, goroutine, STACK_HIGH, &high) || sp < low || sp > high ||
	    !peek(model, goroutine, THREAD, &thread))
		return 0;
	for (int i = THREAD_WORDS - 1; i >= FIRST_SLOT; i--) {
		if (peek(model, thread, i, &word) && word == goroutine) {
			*slot = thread + i * sizeof(word);
			nr++;
		}
	}
	return nr + (peek(model, thread, 0, &word) && word == goroutine);
}

bool x86_thread__is_go(struct model *model)
{
	if (model->go_references < 0)
		model->go_references = count_go_references(model, &model->go_tls_slot);
	return model->go_references;
}

u64 x86_thread__pointer(struct model *model)
{
	u64 pointer = glibc_thread_pointer(model);

	/* Without a C library, Go's TLS slot is in its thread's descriptor, just below the pointer. */
	if (!pointer && x86_thread__is_go(model) && model->go_references >= 2)
		return model->go_tls_slot + sizeof(u64);
	return pointer;
}
