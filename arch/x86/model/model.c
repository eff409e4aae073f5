// SPDX-License-Identifier: GPL-2.0
/* A run: start translated code, and serve its requests until one ends it. */
#include <linux/kernel.h>
#include "arch/x86/model/model.h"
#include "util/base/clock.h"

/* A run may cover this many bytes of code for each branch asked for, and a little more. */
#define WORK_PER_BRANCH 256
#define WORK_FLOOR (256 << 10)
/* A run takes far longer than the thread will, so its clock advances by this for each branch. */
#define CYCLES_PER_BRANCH 8
/* An offset in the descriptor of a goroutine. */
#define GO_STACK_LIMIT 16

/* As HELPER_JUMP computes it. */
static struct slot *jump_slot(struct core *core, u64 addr)
{
	return &core->jumps[core->jumps_offset / sizeof(struct slot) +
			    ((u32)addr * 0x61c88647U >> 20)];
}

static void forget_jumps(struct core *core)
{
	/* An address that belongs in another slot never matches. */
	for (size_t i = 0; i < ARRAY_SIZE(core->jumps); i++)
		core->jumps[i].addr = !(i % JUMPS_SIZE);
}

static void forget_page(struct core *core, u64 addr)
{
	size_t i = addr / MODEL_PAGE % TLB_SIZE;

	core->loads.pages[i].addr = core->stores.pages[i].addr = (i ^ 1) * MODEL_PAGE;
}

static void forget_lines(struct core *core)
{
	for (size_t i = 0; i < LINES_SIZE; i++)
		core->loads.lines[i].addr = core->stores.lines[i].addr = (i ^ 1) * MODEL_LINE;
}

/* Let translated code find our copy, @at, of @addr's page or, if @by_line, of its cache line. */
static void tlb__add(struct tlb *tlb, u64 addr, u8 *at, bool by_line)
{
	size_t offset = addr % (by_line ? MODEL_LINE : MODEL_PAGE);
	struct slot *slot = by_line ? &tlb->lines[addr / MODEL_LINE % LINES_SIZE] :
				      &tlb->pages[addr / MODEL_PAGE % TLB_SIZE];

	*slot = (struct slot){ addr - offset, at - offset };
}

static void x86_model__forget_code(struct model *model)
{
	model->cache->next = x86_host__first_block(model);
	model->edges.nr = model->gathers.nr = 0;
	costs__forget(&model->costs);
	forget_jumps(model->core);
}

static size_t trace_room(const struct model_run *run)
{
	return min(run->depth - run->nr, (size_t)TRACE_SIZE);
}

/* How many branches the run has taken, with those that are still in the core's trace. */
static size_t position(const struct model *model)
{
	return model->run->nr + trace_room(model->run) - model->core->left;
}

static void add_cycles(u16 *sum, u64 cycles)
{
	*sum = min(*sum + cycles, (u64)UINT16_MAX);
}

void x86_model__stall(struct model *model, u64 cycles)
{
	add_cycles(&model->run->cycles[position(model)], cycles);
}

void *x86_model__access(struct model *model, u64 addr, size_t size, bool write)
{
	struct model_memory *memory = model->run->memory;
	struct core *core = model->core;
	u8 *at;

	memory->position = position(model);
	at = memory->data(memory, addr, size, write);
	if (!at) {
		model->run->end = memory->failure;
		return NULL;
	}
	if (addr % MODEL_PAGE + size > MODEL_PAGE) {
		forget_lines(core);
		forget_page(core, addr);
		forget_page(core, addr + MODEL_PAGE);
	}
	if (memory->first)
		x86_model__stall(model, FIRST_ACCESS_CYCLES);
	if (memory->first || memory->cold)
		x86_model__stall(model, costs__miss(&model->costs, core->frame, addr, at, write,
						    memory->cold));
	tlb__add(&core->loads, addr, at, memory->watched);
	if (write)
		tlb__add(&core->stores, addr, at, memory->watched);
	return at;
}

bool x86_model__is_marked(const struct model *model, const u8 *copy, size_t size)
{
	for (size_t i = 0; model->tracking && i < size; i++)
		if (copy[model->core->marks_offset + i])
			return true;
	return false;
}

void x86_model__copy_marks(const struct model *model, u8 *copy, const u8 *source, size_t size)
{
	s64 offset = model->core->marks_offset;

	if (model->tracking && source)
		memmove(copy + offset, source + offset, size);
	else if (model->tracking)
		memset(copy + offset, 0, size);
}

bool x86_model__spend(struct model *model, u64 work)
{
	if (work > model->work_left) {
		model->run->end = MODEL_LIMIT;
		return false;
	}
	model->work_left -= work;
	return true;
}

static void set_tracking(struct model *model, bool tracking)
{
	model->tracking = tracking;
	model->core->jumps_offset = tracking * JUMPS_SIZE * sizeof(struct slot);
	model->run->memory->has_marks |= tracking;
}

/* Return the module that holds @addr, and let its translations know where the thread has it. */
static struct model_module enter_module(struct model *model, u64 addr)
{
	struct model_module module = model->run->memory->module(model->run->memory, addr);

	model->core->bases[module.number] = module.base;
	model->module_keys[module.number] = module.key;
	return module;
}

static u64 block_key(const struct model *model, struct model_module module)
{
	return 2 * module.key + model->tracking;
}

static u8 *find_block(const struct model *model, struct model_module module, u64 addr)
{
	return model->cache->find(model->cache, block_key(model, module), addr - module.base);
}

/* On NULL the run's ->end is set. */
static u8 *get_block(struct model *model, u64 addr)
{
	struct model_module module = enter_module(model, addr);
	u8 *block = find_block(model, module, addr);

	if (block)
		return block;
	block = x86_model__translate(model, module, addr);
	if (block)
		model->cache->add(model->cache, block_key(model, module), addr - module.base,
				  block);
	return block;
}

/* Move the trace to the run's branches. Returns the bytes of code between them. */
static u64 collect_trace(struct model *model)
{
	struct model_run *run = model->run;
	struct model_branch *branch = run->branches + run->nr;
	u64 at = run->nr ? branch[-1].to : run->start, bytes = 0;
	u16 *cycles = run->cycles + run->nr;
	struct edge *edges = model->edges.v;
	struct core *core = model->core;

	for (size_t i = trace_room(run), left = core->left; i > left; i--) {
		struct edge *edge = &edges[core->trace[i].edge];
		u64 base = core->bases[edge->module], start = at - base;

		if (edge->start != start) {
			edge->start = start;
			edge->cycles = costs__range(&model->costs, model->module_keys[edge->module],
						    start, edge->from, edge->to == start);
		}
		add_cycles(cycles++, edge->cycles);
		bytes += edge->from - start;
		/* With no branch of our own, which the CPU could not predict. */
		at = ((base + edge->to) & -(u64) !!edge->to) |
		     (core->trace[i].target & -(u64)!edge->to);
		*branch++ = (struct model_branch){ base + edge->from, at };
	}
	run->nr = branch - run->branches;
	core->left = trace_room(run);
	return bytes;
}

/* Each of these returns whether the run goes on, and sets its ->end if not. */
static bool end_run(struct model *model, enum model_end why)
{
	model->run->end = why;
	return false;
}

static bool serve_trace(struct model *model)
{
	u64 bytes;

	if (model->core->left)
		return true;
	bytes = collect_trace(model);
	return model->core->left ? x86_model__spend(model, bytes) : end_run(model, MODEL_DEPTH);
}

static bool serve_jump(struct model *model)
{
	struct core *core = model->core;

	core->next = get_block(model, core->target);
	if (!core->next)
		return false;
	*jump_slot(core, core->target) = (struct slot){ core->target, core->next };
	return true;
}

static bool serve_link(struct model *model, struct frame *frame)
{
	const struct edge *edge = &model->edges.v[frame->argument];
	u64 addr = model->core->bases[edge->module] + edge->to;
	struct model_module module = enter_module(model, addr);
	/* In another process, another module may lie elsewhere. */
	bool may_link = module.number == edge->module;
	u8 *end = model->cache->next, *site = frame->caller - LINK_SIZE, *block;

	/* The newest block can simply grow into its successor. */
	if (may_link && frame->caller == end && !find_block(model, module, addr))
		model->cache->next = site;
	block = get_block(model, addr);
	if (!block) {
		model->cache->next = end;
		return false;
	}
	if (may_link && block != site && !x86_model__link(model, site, block))
		return end_run(model, MODEL_LIMIT);
	frame->caller = block;
	return true;
}

static bool serve_access(struct model *model, struct frame *frame, unsigned int helper)
{
	bool write = helper >= HELPER_STORE;
	size_t size = 1 << (helper - (write ? HELPER_STORE : HELPER_LOAD));
	u64 addr = frame->regs[RSI];
	void *at;

	/* Go's scheduler preempts a goroutine by changing the stack limit that each function checks. */
	if (addr == model->start.regs[R14] + GO_STACK_LIMIT && x86_thread__is_go(model))
		model->run->memory->interrupt_flag = addr;
	at = x86_model__access(model, addr, size, write);
	if (!at && model->core->masking.element_size)
		at = x86_model__access_masked(model, addr, write);
	frame->regs[RSI] = (uintptr_t)at;
	return at;
}

static bool serve_requirement(struct model *model, struct frame *frame)
{
	struct requirement required;

	memcpy(&required, frame->caller + CALL_DATA, sizeof(required));
	if (frame->argument == REQUIRE_GO_ZERO) {
		/* An unknown register starts as 0 here. */
		if (x86_thread__is_go(model))
			model->core->unknown = regmask__without(model->core->unknown,
								required.regs);
		return true;
	}
	if (model->tracking)
		return end_run(model, MODEL_UNKNOWN);
	set_tracking(model, true);
	frame->caller = get_block(model, model->core->bases[required.module] + required.offset);
	return frame->caller;
}

/* The instruction will add the same offset to the pointer. */
static bool serve_bit(struct model *model, struct frame *frame)
{
	const struct core *core = model->core;
	size_t size = core->target & BIT_SIZE;
	s64 bit = size == 8 ? (s64)core->spare : size == 4 ? (s32)core->spare : (s16)core->spare;
	u64 offset = (bit >> 3) & -size;
	void *at = x86_model__access(model, frame->regs[RSI] + offset, size,
				     core->target & BIT_WRITES);

	if (at && x86_model__is_marked(model, at, size))
		return end_run(model, MODEL_UNKNOWN);
	frame->regs[RSI] = (uintptr_t)at - offset;
	return at;
}

static bool serve_lock(struct model *model, const struct frame *frame)
{
	struct model_memory *memory = model->run->memory;

	memory->position = position(model);
	if (memory->lock)
		memory->lock(memory, frame->regs[RSI]);
	return true;
}

static bool serve_clock(struct model *model, struct frame *frame)
{
	u64 now = model->clock + position(model) * CYCLES_PER_BRANCH;
	u32 cpu = 0;

	model->clock += model->costs.clock;
	frame->regs[RAX] = (u32)now;
	frame->regs[RDX] = now >> 32;
	/* We run on the thread's CPU. */
	if (frame->argument == CLOCK_RDTSCP) {
		x86_host__clock(&cpu);
		frame->regs[RCX] = cpu;
	}
	return true;
}

static bool serve(struct model *model)
{
	struct core *core = model->core;
	struct frame *frame = core->frame;

	switch (core->request) {
	case HELPER_TLS:
		if (model->start.complete)
			return end_run(model, MODEL_FAULT);
		core->thread_pointer = x86_thread__pointer(model);
		frame->regs[RSI] += core->thread_pointer;
		return core->thread_pointer || end_run(model, MODEL_UNKNOWN);
	case HELPER_REQUIRE:
		return serve_requirement(model, frame);
	case HELPER_NOTE:
		return serve_trace(model);
	case HELPER_JUMP:
		return serve_trace(model) && serve_jump(model);
	case HELPER_LINK:
		return serve_link(model, frame);
	case HELPER_STRING:
		return x86_model__string(model, frame->argument);
	case HELPER_CLOCK:
		return serve_clock(model, frame);
	case HELPER_GATHER:
		return x86_model__gather(model, &model->gathers.v[frame->argument]);
	case HELPER_BIT:
		return serve_bit(model, frame);
	case HELPER_LOCK:
		return serve_lock(model, frame);
	case HELPER_END:
		return end_run(model, frame->argument);
	case HELPER_FAULT:
		return end_run(model, MODEL_FAULT);
	default:
		return serve_access(model, frame, core->request);
	}
}

/* Have the core resume at @block, with the starting state. */
static void prepare_core(struct model *model, u8 *block)
{
	const struct start *start = &model->start;
	struct core *core = model->core;
	/* Only the members up to ->resume are popped. */
	struct frame *frame = (void *)((u8 *)core - offsetof(struct frame, caller));

	memcpy(frame->regs, start->regs, sizeof(frame->regs));
	frame->flags = start->flags & FLAGS_ARITHMETIC;
	frame->resume = block;
	core->frame = frame;
	core->sp = start->regs[RSP];
	core->left = trace_room(model->run);

	core->unknown = start->unknown;
	core->marks_offset = model->run->memory->marks_offset;
	core->masking = (struct masking){};
	core->thread_pointer = start->complete ? start->thread_pointer : 0;
	if (start->complete) {
		core->xstate = start->xstate;
	} else {
		memset(&core->xstate, 0, offsetof(struct xstate, extended));
		core->xstate.x87_control = USUAL_X87_CONTROL;
		core->xstate.mxcsr = USUAL_MXCSR;
	}
	for (size_t i = 0; i < TLB_SIZE; i++)
		forget_page(core, i * MODEL_PAGE);
	forget_lines(core);
}

static void x86_model__run(struct model *model, struct model_run *run)
{
	u8 *block;

	model->run = run;
	model->work_left = WORK_FLOOR + run->depth * WORK_PER_BRANCH;
	run->nr = 0;
	run->predicted = false;
	run->start = model->start.ip;
	memset(run->cycles, 0, (run->depth + 1) * sizeof(*run->cycles));
	model->clock = x86_host__clock(NULL);
	if (model->code_version != run->code_version)
		forget_jumps(model->core);
	model->code_version = run->code_version;
	model->go_references = -1;
	set_tracking(model, model->start.unknown.others & REGS_SAMPLED);

	block = get_block(model, run->start);
	if (!block)
		return;
	prepare_core(model, block);
	do
		x86_host__resume(model);
	while (serve(model) &&
	       (clock__now() < run->memory->deadline || end_run(model, MODEL_LIMIT)));
	collect_trace(model);
	run->predicted = run->end == MODEL_SYSCALL && model->costs.keeps_predictors;
	/* Each stretch that ends at a system call also began after one. */
	if (run->end == MODEL_SYSCALL && run->nr && !run->predicted)
		add_cycles(&run->cycles[run->nr - 1], AFTER_SYSCALL_CYCLES);
}

static void x86_model__delete(struct model *model)
{
	if (!model)
		return;
	x86_host__exit(model);
	vec__exit(&model->edges);
	vec__exit(&model->gathers);
	costs__exit(&model->costs);
	free(model);
}

static int x86_model__create(struct model **out, struct model_cache *cache, struct error *err)
{
	struct model *model = xcalloc(1, sizeof(*model));
	int ret;

	model->cache = cache;
	ret = x86_host__init(model, err);
	if (ret) {
		x86_model__delete(model);
		return ret;
	}
	ZydisDecoderInit(&model->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	/* Without shadow stacks or MPX, their instructions are the no-ops that they are encoded as. */
	ZydisDecoderEnableMode(&model->decoder, ZYDIS_DECODER_MODE_CET, false);
	ZydisDecoderEnableMode(&model->decoder, ZYDIS_DECODER_MODE_MPX, false);
	costs__init(&model->costs);
	x86_model__forget_code(model);
	*out = model;
	return 0;
}

const struct arch_model_ops x86_model_ops = {
	.sample_regs = X86_SAMPLE_REGS,
	.sample_sp = X86_SAMPLE_SP,
	.create = x86_model__create,
	.delete = x86_model__delete,
	.forget_code = x86_model__forget_code,
	.was_in_kernel = x86_thread__was_in_kernel,
	.load_sample = x86_thread__load_sample,
	.load_stopped = x86_thread__load_stopped,
	.run = x86_model__run,
	.read_stopped = x86_ptrace__read_registers,
	.read_call = x86_ptrace__read_call,
	.return_from_call = x86_ptrace__return_from_call,
	.issue_call = x86_ptrace__issue_call,
	.find_call_insn = x86_ptrace__find_call_insn,
};
