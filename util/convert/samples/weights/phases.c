// SPDX-License-Identifier: GPL-2.0
/*
 * The ticks are several times as many as the runs, and fall everywhere. In two cases they tell the
 * time of a program's phases better than the runs' periods do.
 *
 * Beside slow code, such as large copies, a fast phase can have half of the counts in a hundredth of
 * the time. Only a handful of runs start there, or none, so their number says little about its time.
 *
 * Where branches depend on vector registers, many ticks give no run. The recorder can only pass their
 * time to whichever run next comes by.
 */
#include "util/convert/samples/weights/batch.h"

/* A trace is fast if it takes this many times as many branches in a cycle as the batch does. */
#define FAST_FACTOR 4
/* Code belongs to the fast traces if others have no more than this share of its executions. */
#define MOST_SHARED 0.25
/* If more traces than this saw it, they are a better guide than the ticks and an estimate of cycles. */
#define FEW_TRACES 24
/* A trace keeps this share of its period even if no tick fell in its code. */
#define LEAST_KEPT 0.25

/* All traces are fitted to the ticks if those that stand in for others have this share of the time. */
#define LEAST_STAND_IN_SHARE 0.25
#define FIT_ROUNDS 3

/* What the traces add up to for one range. */
struct range_times {
	double executions, slow_executions;
	double time, ticks;
	u32 traces; /* how many saw it */
};

static void trace__add_cycles(struct trace *trace, const struct batch *batch)
{
	u64 cycles = 0;

	for (u32 at = 0; at < trace->nr; at++)
		cycles += batch->cycles.v[trace->first + at];
	trace->cycles = cycles;
}

/* Set the ->cycles of each trace, and return the most cycles for each branch that a fast one takes. */
static double batch__fast_limit(struct batch *batch)
{
	double time = 0, branches = 0;

	vec__for_each(&batch->traces, trace) {
		trace__add_cycles(trace, batch);
		time += trace->period;
		branches += trace->nr ? trace->period * trace->nr / trace->cycles : 0;
	}
	return branches ? time / branches / FAST_FACTOR : 0;
}

static bool trace__is_fast(const struct trace *trace, double limit)
{
	return !trace->blocked && trace->nr >= TRACE_FEW_BRANCHES &&
	       trace->cycles < limit * trace->nr;
}

/* Return the number of branches in the fast end of @trace. */
static u32 trace__fast_tail(const struct trace *trace, const struct batch *batch, double limit)
{
	const u16 *end = batch->cycles.v + trace->first + trace->nr;
	double most_saved = 0;
	u64 cycles = 0;
	u32 tail = 0;

	for (u32 nr = 1; nr < trace->nr; nr++) {
		double saved;

		cycles += *--end;
		/* The rest of the trace could not make up for this much. */
		if (cycles >= limit * trace->nr)
			break;
		saved = limit * nr - cycles;
		if (saved > most_saved) {
			most_saved = saved;
			tail = nr;
		}
	}
	return tail;
}

/* A run that goes on into a fast phase may be the only one to show it. The weights stay as they were. */
static void batch__split_tails(struct batch *batch, double limit)
{
	__typeof__(batch->traces) split = {};

	vec__for_each(&batch->traces, trace) {
		struct trace tail = *trace;

		tail.nr = trace__fast_tail(trace, batch, limit);
		tail.first += trace->nr - tail.nr;
		trace__add_cycles(&tail, batch);
		if (!trace__is_fast(&tail, limit) || 2 * tail.cycles > trace->cycles) {
			vec__push(&split, *trace);
			continue;
		}
		tail.period *= tail.cycles / trace->cycles;
		trace->nr -= tail.nr;
		trace->cycles -= tail.cycles;
		trace->period -= tail.period;
		vec__push(&split, *trace);
		vec__push(&split, tail);
	}
	vec__exit(&batch->traces);
	batch->traces = split;
}

static void batch__add_up_times(const struct batch *batch, double limit, struct range_times *times)
{
	vec__for_each(&batch->traces, trace) {
		double weight = trace->nr ? trace->period / trace->cycles : 0;
		double slow_weight = trace__is_fast(trace, limit) ? 0 : weight;

		trace__for_each_visit(batch, trace, visit) {
			struct range_times *range = &times[visit->range];

			range->traces++;
			range->executions += weight * visit->count;
			range->slow_executions += slow_weight * visit->count;
			range->time += weight * visit->cycles;
		}
	}
}

/* Share each tick among the ranges that go through it. Returns the time for each tick, or 0. */
static double batch__share_ticks(struct batch *batch, struct range_times *times)
{
	double time = 0, ticks = 0;

	batch__clear_sites(batch);
	for (size_t i = 0; i < batch->nr_ranges; i++) {
		range__for_each_site(batch, i, site)
			site->executions += times[i].executions;
	}
	for (size_t i = 0; i < batch->nr_ranges; i++) {
		if (!times[i].executions)
			continue;
		range__for_each_site(batch, i, site)
			times[i].ticks += site->ticks * times[i].executions / site->executions;
		time += times[i].time;
		ticks += times[i].ticks;
	}
	return ticks ? time / ticks : 0;
}

/* Code that slow traces go through as well may take longer there, so its ticks are not used. */
static bool range_times__are_of_brief_phase(const struct range_times *range)
{
	return range->traces <= FEW_TRACES &&
	       range->slow_executions <= MOST_SHARED * range->executions;
}

/* Give the fast traces, or @all that no barrier ended, the time of the ticks in their code. */
static void batch__match_ticks(struct batch *batch, double limit, bool all)
{
	struct range_times *times = xcalloc(batch->nr_ranges, sizeof(*times));
	double tick_time;

	batch__add_up_times(batch, limit, times);
	tick_time = batch__share_ticks(batch, times);
	vec__for_each(&batch->traces, trace) {
		double cycles = 0;

		if (!tick_time || !trace->nr ||
		    (all ? trace->blocked : !trace__is_fast(trace, limit)))
			continue;
		trace__for_each_visit(batch, trace, visit) {
			const struct range_times *range = &times[visit->range];
			bool matches = all || range_times__are_of_brief_phase(range);

			cycles += visit->cycles *
				  (matches ? range->ticks * tick_time / range->time : 1);
		}
		trace->period *= fmax(cycles / trace->cycles, LEAST_KEPT);
	}
	free(times);
}

static bool batch__has_fast_trace(const struct batch *batch, double limit)
{
	vec__for_each(&batch->traces, trace)
		if (trace__is_fast(trace, limit))
			return true;
	return false;
}

static bool batch__has_many_stand_ins(const struct batch *batch)
{
	double time = 0, standing_in = 0;

	vec__for_each(&batch->traces, trace) {
		time += trace->period;
		standing_in += trace->stands_in ? trace->period : 0;
	}
	return standing_in > LEAST_STAND_IN_SHARE * time;
}

void batch__weigh_phases(struct batch *batch)
{
	double limit = batch__fast_limit(batch);

	batch__split_tails(batch, limit);
	batch__list_visits(batch);
	if (batch->sites.nr && batch__has_fast_trace(batch, limit))
		batch__match_ticks(batch, limit, false);
	if (batch->sites.nr && batch__has_many_stand_ins(batch))
		for (int round = 0; round < FIT_ROUNDS; round++)
			batch__match_ticks(batch, limit, true);
}
