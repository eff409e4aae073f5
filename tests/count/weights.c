// SPDX-License-Identifier: GPL-2.0
/* Look-ahead's weights, on made-up programs whose true times and counts are known. */
#include <math.h>
#include "tests/tests.h"
#include "util/convert/samples/weights/predictor.h"
#include "util/convert/samples/weights/weights.h"

#define DEPTH 1000
#define NR_TICKS 12000
#define PERIOD 1000000
#define NR_BLOCKS 512
#define BLOCK_BYTES 16
#define SYSCALL 0

/* One execution of a block, which ends in a taken branch. Block SYSCALL is a barrier. */
struct step {
	unsigned int block;
	unsigned int estimate, time; /* what the recorder takes it to cost, and what it does cost */
};

struct program {
	VEC(struct step) steps;
	struct run_weights *weights;
	struct runs runs;
	unsigned int
		cut_block; /* Unless it is 0, runs from this block on get a fifth of the depth. */
	unsigned int stand_in; /* Runs from this block on have thrice their period, and say so. */
	unsigned int idle_ticks; /* After each run, this many ticks give only their addresses. */
	bool predicted; /* Its system calls leave the predictors as they were. */
};

static u64 start_of(unsigned int block)
{
	return place__at(1, block * BLOCK_BYTES);
}

static u64 end_of(unsigned int block)
{
	return start_of(block) + BLOCK_BYTES - 2;
}

/* Run the @nr blocks from @first, @turns times. */
static void add_loop(struct program *program, unsigned int first, unsigned int nr, int turns,
		     unsigned int cycles)
{
	while (turns--)
		for (unsigned int i = 0; i < nr; i++)
			vec__push(&program->steps, { first + i, cycles, cycles });
}

static void add_run(struct program *program, size_t at, u64 time)
{
	struct branch_entry entries[DEPTH], *newest = entries + DEPTH;
	const struct step *step = &program->steps.v[at];
	const struct step *last = &program->steps.v[program->steps.nr - 1];
	u32 positions[DEPTH], nr = 0;
	bool stands_in = program->stand_in && step->block >= program->stand_in;
	u32 depth = program->cut_block && step->block >= program->cut_block ? DEPTH / 5 : DEPTH;

	for (; nr < depth && step < last && step->block != SYSCALL; step++, nr++) {
		struct run *run = runs__get(&program->runs, nr ? start_of(step->block) : 0,
					    end_of(step->block), start_of(step[1].block), time);

		positions[nr] = run - program->runs.list.v;
		*--newest = (struct branch_entry){ run->from, run->to, step->estimate << 4 };
	}
	if (!nr)
		return;
	if (step->block == SYSCALL)
		newest->flags |= 1 << 3 | program->predicted << 1;
	newest->flags |= stands_in << 2;
	run_weights__add(program->weights, &program->runs,
			 &(struct sample){ .time = time,
					   .period = stands_in ? 3 * PERIOD : PERIOD,
					   .nr_branches = nr,
					   .branches = newest },
			 positions, time % 2);
}

/* Start a run at each of NR_TICKS moments, one at random in each equal part of the true time. */
static void record(struct program *program)
{
	double total = 0, elapsed = 0;
	unsigned int seed = 1;
	size_t at = 0;

	program->weights = run_weights__new(false);
	vec__for_each(&program->steps, step)
		total += step->time;
	for (u64 tick = 0; tick < NR_TICKS; tick++) {
		double due = (tick + rand_r(&seed) / (RAND_MAX + 1.0)) * total / NR_TICKS;

		while (elapsed + program->steps.v[at].time < due)
			elapsed += program->steps.v[at++].time;
		if (tick % (program->idle_ticks + 1) == 0)
			add_run(program, at, tick / (program->idle_ticks + 1) + 1);
		run_weights__add_tick(program->weights, end_of(program->steps.v[at].block), PERIOD);
	}
}

/* Give @block some exact measurements, as from a breakpoint. */
static void measure(struct program *program, unsigned int block)
{
	u64 count = 0;

	vec__for_each(&program->steps, step)
		count += step->block == block;
	for (u64 i = 0; i < 8; i++)
		run_weights__add_rate(program->weights, end_of(block), (2 * i + 1) * NR_TICKS / 16,
				      count);
}

/* Return the greatest ratio between two blocks' errors, among the @nr @blocks. This frees @program. */
static double spread(struct program *program, const unsigned int *blocks, size_t nr)
{
	double estimates[NR_BLOCKS] = {}, counts[NR_BLOCKS] = {}, least = INFINITY, most = 0;

	run_weights__apply(program->weights, &program->runs);
	vec__for_each(&program->runs.list, run)
		estimates[place__offset(run->start) / BLOCK_BYTES] += run->count;
	vec__for_each(&program->steps, step)
		counts[step->block]++;
	for (size_t i = 0; i < nr; i++) {
		least = fmin(least, estimates[blocks[i]] / counts[blocks[i]]);
		most = fmax(most, estimates[blocks[i]] / counts[blocks[i]]);
	}
	run_weights__delete(program->weights);
	runs__exit(&program->runs);
	vec__exit(&program->steps);
	return most / least;
}

#define SPREAD(program, ...)                                   \
	spread(program, (const unsigned int[]){ __VA_ARGS__ }, \
	       sizeof((const unsigned int[]){ __VA_ARGS__ }) / sizeof(unsigned int))

static int test__phases(void)
{
	struct program program = {};

	add_loop(&program, 10, 4, 200000, 3);
	add_loop(&program, 20, 4, 50000, 40);
	record(&program);
	TEST_ASSERT(SPREAD(&program, 11, 21) < 1.03);
	return TEST_OK;
}

/* Return the share of @block's count that is in the first half. */
static double share_in_half(struct program *program, unsigned int block)
{
	const struct run *run;

	run_weights__apply(program->weights, &program->runs);
	run = runs__get(&program->runs, start_of(block), end_of(block), start_of(block + 1), 0);
	return run->half / run->count;
}

/*
 * Each phase has half of the counts, but the fast one has only 12 of the ticks, and one tick in 30
 * starts a run. In some tries one starts there, and in others it is only reached from before.
 */
static int test__brief_phase(void)
{
	for (int before = 25000; before < 25125; before += 25) {
		struct program program = { .idle_ticks = 29 };

		add_loop(&program, 20, 4, before, 3000);
		add_loop(&program, 10, 4, 50000, 3);
		add_loop(&program, 20, 4, 50000 - before, 3000);
		record(&program);
		TEST_ASSERT(SPREAD(&program, 11, 21) < 1.3);
	}
	return TEST_OK;
}

/* The fast phase comes twice, for one run each. The halves must not agree for having one each. */
static int test__lucky_halves(void)
{
	struct program program = { .idle_ticks = 5 };

	for (int i = 0; i < 2; i++) {
		add_loop(&program, 10, 4, 25000, 3);
		add_loop(&program, 20, 4, 24975 + 50 * i, 3000);
	}
	record(&program);
	TEST_ASSERT(fabs(share_in_half(&program, 11) - 0.5) > 0.4);
	TEST_ASSERT(fabs(share_in_half(&program, 21) - 0.5) < 0.01);
	TEST_ASSERT(SPREAD(&program, 11, 21) < 1.3);
	return TEST_OK;
}

/* The recorder has passed the time of ticks that gave no run to the wrong phase. */
static int test__stand_ins(void)
{
	struct program program = { .stand_in = 20, .idle_ticks = 3 };

	add_loop(&program, 10, 4, 100000, 10);
	add_loop(&program, 20, 4, 100000, 10);
	record(&program);
	TEST_ASSERT(SPREAD(&program, 11, 21) < 1.03);
	return TEST_OK;
}

/* Runs that are all cut short, as by a limit on time, are no sign of a barrier. */
static int test__cut_runs(void)
{
	struct program program = { .cut_block = 20 };

	add_loop(&program, 10, 4, 100000, 10);
	add_loop(&program, 20, 4, 100000, 10);
	record(&program);
	TEST_ASSERT(SPREAD(&program, 11, 21) < 1.03);
	return TEST_OK;
}

/* In one phase, a block takes two thirds of the time, though the recorder finds it cheap. */
static int test__stall(void)
{
	struct program program = {};

	add_loop(&program, 10, 50, 20000, 5);
	for (int i = 0; i < 20000; i++) {
		add_loop(&program, 100, 49, 1, 5);
		vec__push(&program.steps, { 149, 5, 505 });
	}
	record(&program);
	/* The estimates alone are three times off. */
	TEST_ASSERT(SPREAD(&program, 20, 120) < 1.15);
	return TEST_OK;
}

static void add_syscall(struct program *program)
{
	vec__push(&program->steps, { SYSCALL, 0, 0 });
	vec__push(&program->steps, { 1, 5, 105 });
}

/* A helper is called both just after a system call and long after it. */
static int test__between_barriers(void)
{
	struct program program = {};

	for (int i = 0; i < 997; i++) {
		add_syscall(&program);
		add_loop(&program, 10, 5, 1, 8);
		add_loop(&program, 400, 3, 1, 8);
		add_loop(&program, 20, 200, 1, 8);
		add_loop(&program, 400, 3, 1, 8);
		add_loop(&program, 300, 5, 1, 8);
	}
	record(&program);
	TEST_ASSERT(SPREAD(&program, 13, 30, 120, 210, 303, 401) < 1.15);
	return TEST_OK;
}

/* One phase has a system call after every @turns turns of its loop, and the other has none. */
static double spread_with_loop(int turns)
{
	struct program program = {};

	add_loop(&program, 100, 4, 250000, 8);
	for (int i = 0; i < 250000 / turns; i++) {
		add_syscall(&program);
		add_loop(&program, 10, 20, 1, 8);
		add_loop(&program, 50, 4, turns, 8);
		add_loop(&program, 60, 3, 1, 8);
	}
	record(&program);
	return SPREAD(&program, 25, 51, 61, 101);
}

/* One phase is a few branches around a system call, which slows the code after it unless @predicted. */
static double spread_with_tight_loop(bool predicted)
{
	struct program program = { .predicted = predicted, .idle_ticks = 5 };

	add_loop(&program, 100, 4, 25000, 8);
	for (int i = 0; i < 100000; i++) {
		vec__push(&program.steps, { SYSCALL, 0, 0 });
		vec__push(&program.steps, { 1, 5, predicted ? 5 : 105 });
		add_loop(&program, 10, 5, 1, 4);
	}
	record(&program);
	return SPREAD(&program, 13, 101);
}

/* A long loop leads into a tight one, which is just a jump back and a call of the kernel. */
static double spread_with_entered_loop(void)
{
	struct program program = { .predicted = true, .idle_ticks = 5 };

	for (int i = 0; i < 211; i++) {
		add_loop(&program, 100, 4, 500, 8);
		add_loop(&program, 30, 1, 1, 4);
		for (int turn = 0; turn < 200; turn++) {
			add_loop(&program, 10, 2, 1, 4);
			vec__push(&program.steps, { SYSCALL, 0, 0 });
			vec__push(&program.steps, { 12, 4, 7 });
		}
	}
	record(&program);
	return SPREAD(&program, 11, 101);
}

static int test__loop_and_barrier(void)
{
	TEST_ASSERT(spread_with_entered_loop() < 1.3);
	TEST_ASSERT(spread_with_tight_loop(true) < 1.3);
	TEST_ASSERT(spread_with_tight_loop(false) < 1.3);
	TEST_ASSERT(spread_with_loop(10) < 1.2);
	TEST_ASSERT(spread_with_loop(100) < 1.2);
	/* These take longer than a run does. */
	TEST_ASSERT(spread_with_loop(300) < 1.2);
	TEST_ASSERT(spread_with_loop(700) < 1.2);
	return TEST_OK;
}

/* Two kinds of request share their code, but one finds the caches cold and takes thrice as long. */
static double spread_of_requests(bool measured)
{
	struct program program = {};

	for (int i = 0; i < 3001; i++) {
		size_t first = program.steps.nr;
		bool cold = i % 3;

		add_syscall(&program);
		add_loop(&program, 10, 30, 1, 8);
		add_loop(&program, cold ? 100 : 200, 30, 1, 8);
		add_loop(&program, 50, 10, 1, 8);
		while (cold && first < program.steps.nr)
			program.steps.v[first++].time *= 3;
	}
	record(&program);
	if (measured) {
		measure(&program, 20);
		measure(&program, 120);
		measure(&program, 220);
	}
	return SPREAD(&program, 30, 110, 210, 55);
}

static int test__rates(void)
{
	TEST_ASSERT(spread_of_requests(false) > 2.5);
	TEST_ASSERT(spread_of_requests(true) < 1.2);
	return TEST_OK;
}

/* Return the share of branches that are foreseen, of a pattern with this @period or, with 0, none. */
static double foreseen(unsigned int period)
{
	struct predictor *predictor = xcalloc(1, sizeof(*predictor));
	unsigned int seed = 1, hits = 0;

	for (u32 depth = 0; depth < 20000; depth++)
		hits += predictor__take(predictor, depth,
					period ? depth % period == 0 : rand_r(&seed) >> 8 & 1);
	free(predictor);
	return hits / 20000.0;
}

static int test__predictor(void)
{
	TEST_ASSERT(foreseen(3) > 0.999 && foreseen(40) > 0.995);
	TEST_ASSERT(fabs(foreseen(0) - 0.5) < 0.03);
	return TEST_OK;
}

DEFINE_SUITE(weights, "look-ahead's weights", TEST_CASE("a fast phase and a slow one", phases),
	     TEST_CASE("a fast phase that few runs see", brief_phase),
	     TEST_CASE("a few heavy runs do not make the halves agree", lucky_halves),
	     TEST_CASE("runs that stand in for others", stand_ins),
	     TEST_CASE("runs that are cut short", cut_runs),
	     TEST_CASE("a stall that only the ticks show", stall),
	     TEST_CASE("code between system calls", between_barriers),
	     TEST_CASE("a loop between system calls", loop_and_barrier),
	     TEST_CASE("measured rates correct the times", rates),
	     TEST_CASE("the predictor learns patterns, and not noise", predictor));
