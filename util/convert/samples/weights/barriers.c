// SPDX-License-Identifier: GPL-2.0
/*
 * No run goes through a barrier such as a system call, so the code after one is seen only by the runs
 * that start in between. A run does not show how long before its start the barrier lay, but longer
 * runs that went through its start do.
 */
#include <linux/kernel.h>
#include "util/convert/samples/weights/batch.h"

/* The kernel leaves the caches and predictors cold, so the first instructions after it are slow. */
#define AFTER_BARRIER_CYCLES 100
/* Where they stay warm, the pipeline is still empty, which delays the first branch by this much. */
#define REFILL_CYCLES 3
/* A range follows a barrier if it is this unlikely that chance kept it near the start of all runs. */
#define LOG_SIGNIFICANCE (-9)
/* Distances to a barrier are compared by this many of their leading bits. */
#define DISTANCE_BITS 3
/* A trace stays in a loop if its first range comes this often in its second half. */
#define LEAST_TURNS 8
/* This many short traces, with no longer one, show a tight loop. Fewer do if they jump back. */
#define LEAST_TIGHT_TRACES 4
#define LEAST_LOOPING_TRACES 2
#define TIGHT_LOOP_BYTES 256
/* The fractional parts of its multiples are spread evenly. */
#define GOLDEN_RATIO 1.618033988749895

/* Where the runs have seen a range. */
struct sightings {
	u32 traces, blocked_traces;
	u32 max_depth;
	u32 loop_branches; /* If it ends a tight loop around a barrier, this is that loop's length. */
	float max_progress; /* its greatest depth, as a share of what the trace could have reached */
	float depths; /* the sum of the branches before it */
	float elapsed; /* the sum of the cycles before it, if it is early */
	/* Their ratio is the mean time from which runs could start and get there. */
	double periods, weights;
};

/* The same two sums for one range at one distance from the next barrier. It fits a map's value. */
struct window {
	float periods, weights;
};

struct barrier_search {
	struct batch *batch;
	struct sightings *sightings; /* by range */
	bool *early; /* whether each range is only seen soon after a barrier */
	struct hashmap windows; /* (range, distance) -> struct window */
	struct hashmap starts; /* (range, distance) -> how many blocked traces start so */
	struct hashmap
		jump_depths; /* the place of a short jump back -> the greatest depth that it has */
};

/*
 * A walk along a trace. Each entry stands for ->weight executions of its ->visit's range, and is reached
 * ->elapsed cycles after the trace's start.
 */
struct trace_walk {
	u32 at;
	struct visit *visit;
	double elapsed, cycles, weight;
};

static inline bool trace_walk__next(struct trace_walk *walk, const struct batch *batch,
				    const struct trace *trace)
{
	if (walk->at == trace->nr)
		return false;
	walk->visit = &batch->visits.v[batch->entries.v[trace->first + walk->at]];
	walk->elapsed += walk->cycles;
	walk->cycles = batch->cycles.v[trace->first + walk->at++] *
		       (1 + batch->stalls[walk->visit->range]);
	walk->weight = trace->period / min(trace->lead + walk->elapsed, trace->reach);
	return true;
}

/* Declares @walk, which is at each entry of @trace in turn. */
#define trace__for_each_entry(batch, trace, walk) \
	for (struct trace_walk walk = {}; trace_walk__next(&walk, batch, trace);)

static u32 coarse_distance(u32 branches)
{
	int shift = max(32 - __builtin_clz(branches | 1) - DISTANCE_BITS, 0);

	return branches >> shift << shift;
}

/* A trace's first entry has only the end of a range, so its second stands for its start. */
static u32 trace__opening(const struct trace *trace, const struct batch *batch)
{
	return trace__range_at(trace, batch, trace->nr > 1);
}

/* Return the depth that runs were given, or a guess at it if none of them got that far. */
static u32 batch__depth(const struct batch *batch)
{
	u32 full = 0, blocked = 0;

	vec__for_each(&batch->traces, trace) {
		if (trace->blocked)
			blocked = max(blocked, trace->nr);
		else
			full = max(full, trace->nr);
	}
	return full * 1.1 >= blocked ? full : 2 * blocked;
}

static bool barrier_search__has_early(const struct barrier_search *search,
				      const struct trace *trace)
{
	trace__for_each_visit(search->batch, trace, visit)
		if (search->early[visit->range])
			return true;
	return false;
}

/* Set the cycles and the reach of each trace, and find the ranges that lie soon after a barrier. */
static void barrier_search__survey(struct barrier_search *search)
{
	struct batch *batch = search->batch;
	u32 depth = batch__depth(batch);

	vec__for_each(&batch->traces, trace) {
		float step = 1.0f / (trace->blocked ? depth : trace->nr ?: 1);

		trace__for_each_visit(batch, trace, visit) {
			struct sightings *seen = &search->sightings[visit->range];

			seen->traces++;
			seen->blocked_traces += trace->blocked;
			seen->max_depth = max(seen->max_depth, visit->max_depth);
			seen->max_progress = max(seen->max_progress, (visit->max_depth + 1) * step);
			seen->depths += visit->depths;
		}
		trace->cycles = trace__stalled_cycles(trace, batch);
		trace->reach = trace__reach(
			trace, trace->blocked ? trace->cycles * depth / trace->nr : trace->cycles);
	}
	for (size_t i = 0; i < batch->nr_ranges; i++) {
		const struct sightings *seen = &search->sightings[i];
		const struct run *range = &batch->ranges[i];

		if (seen->traces && range->to && range->from - range->to < TIGHT_LOOP_BYTES) {
			struct hashmap_entry *depth = hashmap__get(&search->jump_depths,
								   range->from, 0);

			depth->val = max_t(u64, depth->val, seen->max_depth);
		}
		search->early[i] = seen->depths && seen->max_progress < 0.8 &&
				   seen->traces * log(seen->max_progress) < LOG_SIGNIFICANCE;
	}
	vec__for_each(&batch->traces, trace) {
		if (!barrier_search__has_early(search, trace))
			continue;
		trace__for_each_entry(batch, trace, walk)
			if (search->early[walk.visit->range])
				search->sightings[walk.visit->range].elapsed += walk.elapsed;
	}
}

/* Return an upper bound on the time from a barrier to an early range. */
static double sightings__max_window(const struct sightings *seen)
{
	return seen->max_depth * seen->elapsed / seen->depths * (1 + 1.0 / seen->traces);
}

/*
 * If @trace stays in a loop that takes longer than a run does, return the time from the barrier
 * before that loop to the one after it, and otherwise INFINITY. The longer that time, the smaller
 * is the share of the loop's runs that end at the barrier.
 */
static double barrier_search__loop_time(const struct barrier_search *search,
					const struct trace *trace)
{
	u32 opening = trace__opening(trace, search->batch), late_turns = 0;
	const struct sightings *seen = &search->sightings[opening];

	if (!seen->blocked_traces || seen->blocked_traces == seen->traces)
		return INFINITY;
	for (u32 at = trace->nr / 2; at < trace->nr; at++)
		late_turns += trace__range_at(trace, search->batch, at) == opening;
	return late_turns < LEAST_TURNS ? INFINITY :
					  trace->reach * seen->traces / seen->blocked_traces;
}

/* A trace of full depth began soon after a barrier if it has a range that is only seen early. */
static double barrier_search__lead_of_full(const struct barrier_search *search,
					   const struct trace *trace)
{
	double lead = INFINITY;

	if (barrier_search__has_early(search, trace)) {
		trace__for_each_entry(search->batch, trace, walk) {
			const struct sightings *seen = &search->sightings[walk.visit->range];

			if (search->early[walk.visit->range])
				lead = fmin(lead, sightings__max_window(seen) - walk.elapsed);
		}
	}
	if (lead == INFINITY) {
		/* Traces start all over the part of a loop that leaves room for them. */
		double part = (trace - search->batch->traces.v + 1) * GOLDEN_RATIO;

		lead = (part - floor(part)) *
		       (barrier_search__loop_time(search, trace) - trace->cycles);
	}
	return fmax(lead, 0) + AFTER_BARRIER_CYCLES;
}

/*
 * No other trace went through the start of this one. If many start on its first quarter, it is the
 * earliest of them, and began close to the barrier. If none does, nothing is known.
 */
static double barrier_search__lead_of_longest(const struct barrier_search *search,
					      const struct trace *trace)
{
	u32 quarter = trace->nr / 4, last_range = 0, last_distance = 0;
	double followers = 0;

	for (u32 at = 1; at <= quarter + 1 && at < trace->nr; at++) {
		u32 range = trace__range_at(trace, search->batch, at);
		u32 distance = coarse_distance(trace->nr - at);
		const struct hashmap_entry *starts = hashmap__find(&search->starts, range,
								   distance);

		if (starts && (range != last_range || distance != last_distance))
			followers += starts->val;
		last_range = range;
		last_distance = distance;
	}
	return AFTER_BARRIER_CYCLES + trace->cycles / fmax(4 * followers - 3, 1);
}

/*
 * If all runs that got to a barrier were very short, they are in a tight loop around it. Long runs
 * get there too if they lead into the loop, but they never take its jump back.
 * Note the length of such a loop in @last, the sightings of the last range of @trace.
 */
static void barrier_search__find_tight_loop(const struct barrier_search *search,
					    const struct trace *trace, struct sightings *last)
{
	if (last->traces >= LEAST_TIGHT_TRACES && last->max_depth < TIGHT_LOOP_BRANCHES)
		last->loop_branches = last->max_depth + 1;
	for (u32 at = 0; at < trace->nr; at++) {
		u32 range = trace__range_at(trace, search->batch, at);
		const struct hashmap_entry *depth =
			hashmap__find(&search->jump_depths, search->batch->ranges[range].from, 0);

		if (depth && depth->val < TIGHT_LOOP_BRANCHES &&
		    search->sightings[range].traces >= LEAST_LOOPING_TRACES)
			last->loop_branches = max_t(u32, last->loop_branches,
						    depth->val + trace->nr - at);
	}
}

/*
 * A tight loop stays in the caches, and so runs at full speed unless the barrier clears the predictors.
 * Return the time of the branches that @trace lacks from such a loop, or else 0.
 */
static double barrier_search__lead_in_tight_loop(struct barrier_search *search,
						 const struct trace *trace)
{
	struct sightings *last;

	if (!trace->predicted || trace->nr < 2 || trace->nr > TIGHT_LOOP_BRANCHES)
		return 0;
	last = &search->sightings[trace__range_at(trace, search->batch, trace->nr - 1)];
	barrier_search__find_tight_loop(search, trace, last);
	if (last->loop_branches < trace->nr)
		return 0;
	/* On average a run starts halfway to its first branch. */
	return REFILL_CYCLES + (last->loop_branches + 0.5 - trace->nr) * trace->cycles / trace->nr;
}

/* The distance to the barrier ahead tells a loop's turns, and a function's callers, apart. */
static double barrier_search__lead_of_blocked(const struct barrier_search *search,
					      const struct trace *trace)
{
	u32 opening = trace__opening(trace, search->batch);
	const struct hashmap_entry *same = hashmap__find(&search->windows, opening,
							 coarse_distance(trace->nr - 1));
	const struct sightings *seen = &search->sightings[opening];
	double first_cycles = search->batch->cycles.v[trace->first], window;

	if (same) {
		struct window sums;

		memcpy(&sums, &same->val, sizeof(sums));
		window = sums.periods / sums.weights;
	} else if (seen->weights) {
		window = fmin(seen->periods / seen->weights,
			      barrier_search__loop_time(search, trace) - trace->cycles);
	} else {
		return barrier_search__lead_of_longest(search, trace);
	}
	return fmax(window - first_cycles, AFTER_BARRIER_CYCLES);
}

/* Set the ->executions of the visits of @trace, whose ->lead is known. */
static void trace__weigh(const struct trace *trace, const struct batch *batch)
{
	bool is_even = trace->lead >= trace->reach;
	double weight = is_even ? trace->period / trace->reach : 0;

	trace__for_each_visit(batch, trace, visit)
		visit->executions = weight * visit->count;
	if (!is_even)
		trace__for_each_entry(batch, trace, walk)
			walk.visit->executions += walk.weight;
}

/* Weigh @trace, and note its windows for the shorter traces that start on its path. */
static void barrier_search__note(struct barrier_search *search, const struct trace *trace)
{
	trace__weigh(trace, search->batch);
	trace__for_each_visit(search->batch, trace, visit) {
		search->sightings[visit->range].periods += trace->period * visit->count;
		search->sightings[visit->range].weights += visit->executions;
	}
	if (!trace->blocked)
		return;
	trace__for_each_entry(search->batch, trace, walk) {
		u32 range = walk.visit->range, distance = coarse_distance(trace->nr - walk.at + 1);
		struct hashmap_entry *entry;
		struct window sums;

		if (!hashmap__find(&search->starts, range, distance))
			continue;
		entry = hashmap__get(&search->windows, range, distance);
		memcpy(&sums, &entry->val, sizeof(sums));
		sums.periods += trace->period;
		sums.weights += walk.weight;
		memcpy(&entry->val, &sums, sizeof(sums));
	}
}

static int longest_first(const void *left, const void *right)
{
	const struct trace *a = *(struct trace *const *)left, *b = *(struct trace *const *)right;

	return compare(b->nr, a->nr) ?: compare(a, b);
}

void batch__find_barriers(struct batch *batch)
{
	struct barrier_search search = {
		batch,
		.sightings = xcalloc(batch->nr_ranges, sizeof(struct sightings)),
		.early = xcalloc(batch->nr_ranges, sizeof(bool)),
	};
	VEC(struct trace *) blocked = {};

	barrier_search__survey(&search);
	vec__for_each(&batch->traces, trace) {
		if (trace->blocked) {
			vec__push(&blocked, trace);
			hashmap__add(&search.starts, trace__opening(trace, batch),
				     coarse_distance(trace->nr - 1), 1);
			continue;
		}
		trace->lead = barrier_search__lead_of_full(&search, trace);
		barrier_search__note(&search, trace);
	}
	vec__sort(&blocked, longest_first);
	vec__for_each(&blocked, trace) {
		(*trace)->lead = barrier_search__lead_in_tight_loop(&search, *trace) ?:
					 barrier_search__lead_of_blocked(&search, *trace);
		barrier_search__note(&search, *trace);
	}
	vec__exit(&blocked);
	hashmap__exit(&search.windows);
	hashmap__exit(&search.starts);
	hashmap__exit(&search.jump_depths);
	free(search.sightings);
	free(search.early);
}
