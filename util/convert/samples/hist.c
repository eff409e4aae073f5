// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/base/debug.h"
#include "util/convert/samples/event-choice.h"
#include "util/convert/samples/hist.h"

/* No compiler emits this much code without a taken branch. */
#define MAX_RUN (1 << 20)
/* A newest entry stored twice looks like one turn of a loop, but no such loop is this long. */
#define MAX_LOOP 4096

/* Resolves one sample's addresses. Most lie in the same map as the one before. */
struct locator {
	const struct addr_space *user, *kernel;
	struct map last;
};

static bool in_kernel(u64 addr)
{
	return addr >> 63;
}

static noinline struct map locator__search(const struct addr_space *user,
					   const struct addr_space *kernel, u64 addr)
{
	const struct map *map = addr_space__find(user, addr) ?: addr_space__find(kernel, addr);

	return map ? *map : (struct map){ .start = addr, .size = 1, .shift = -addr };
}

static inline u64 locator__place(struct locator *loc, u64 addr)
{
	if (unlikely(addr - loc->last.start >= loc->last.size))
		loc->last = locator__search(loc->user, loc->kernel, addr);
	return addr + loc->last.shift;
}

/* @inner is a short branch from the target of the one before. It may be the call in a retpoline. */
static noinline void add_retpoline(struct event_hist *hist, struct locator loc,
				   const struct branch_entry *inner,
				   const struct branch_entry *newest)
{
	const struct branch_entry *site = inner + 1, *ret = inner - 1;

	if (ret->from - inner->to - 1 >= RETPOLINE_MAX_STORE || site->to != inner->from)
		return;
	for (int i = 0; i < RETPOLINE_MAX_EXITS && i <= ret - newest; i++) {
		if (i && ret[-i].from - ret[1 - i].to >= RETPOLINE_MAX_CALL)
			return;
		runs__get(&hist->retpolines, RUN_RETPOLINE + i, locator__place(&loc, site->from),
			  locator__place(&loc, ret[-i].to), 0)
			->count++;
	}
}

/*
 * Returns how many runs were added. Unless it is NULL, @positions gets the place of
 * each entry's run in the list, oldest first, or RUN_WEIGHTS_NONE.
 */
static __always_inline long add_branches(struct event_hist *hist, struct locator loc,
					 const struct sample *sample, bool straight, double weight,
					 u32 *positions)
{
	const struct branch_entry *newest = sample->branches, *entry = newest + sample->nr_branches;
	const double half = hist->in_half ? weight : 0;
	const u64 longest = straight ? MAX_RUN : 0;
	u64 start = 0;
	long added = 0;

	if (straight && !positions && sample->nr_branches > 1 && newest->from == newest[1].from &&
	    newest->to == newest[1].to && newest->from - newest->to > MAX_LOOP) {
		hist->discards.doubled++;
		newest++;
	}
	while (entry > newest) {
		struct run *run;
		u64 from, to;

		entry--;
		if (positions)
			*positions++ = RUN_WEIGHTS_NONE;
		if (unlikely(BRANCH_WRONG_PATH(entry->flags))) {
			hist->discards.wrong_path++;
			continue;
		}
		from = locator__place(&loc, entry->from);
		to = locator__place(&loc, entry->to);
		if (unlikely(!from || !to || in_kernel(entry->from ^ entry->to))) {
			/* Some hardware gives the end that the user may not see as 0. */
			bool crossing = in_kernel(entry->from | entry->to) ||
					!entry->from != !entry->to;

			hist->discards.crossing += crossing;
			if (crossing || !(from | to)) {
				start = 0;
				continue;
			}
			if (!from)
				start = 0;
		}
		if (unlikely(from - start >= longest))
			start = 0;
		if (unlikely(!((from - start) | (to - from) / RETPOLINE_MAX_CALL)) && start &&
		    entry > newest)
			add_retpoline(hist, loc, entry, newest);

		run = runs__get(&hist->runs, start, from, to, sample->time);
		if (positions)
			positions[-1] = run - hist->runs.list.v;
		/* Look-ahead's entries have no weight yet, unless the counts are to be raw. */
		if (!positions || weight) {
			run->count += weight;
			run->half += half;
			run->mispredicts += weight * (int)BRANCH_MISPREDICTED(entry->flags);
		}
		added++;
		start = to;
	}
	return added;
}

static void add_address(struct event_hist *hist, u64 place, u64 time, double weight)
{
	struct run *run = runs__get(&hist->runs, place, 0, 0, time);

	run->count += weight;
	run->half += hist->in_half ? weight : 0;
	hist->addresses.nr++;
	hist->addresses.weight += weight;
}

static struct hits *hits_at(struct event_hist *hist, u64 place)
{
	while (hist->hits.nr < place__binary(place))
		vec__add(&hist->hits);
	return &hist->hits.v[place__binary(place) - 1];
}

/* Use the end of the branch stack: skid may have put the sample's address in the kernel. */
static u64 newest_place(struct locator *loc, const struct sample *sample)
{
	for (size_t i = 0; i < sample->nr_branches; i++) {
		u64 place = locator__place(loc, sample->branches[i].to);

		if (place)
			return place;
	}
	return 0;
}

/* Credit binary @number, unless that is 0, with @share of a sample. *@best is the one that is due most. */
static void credit_binary(struct event_hist *hist, u32 number, double share, u32 *best)
{
	if (!number)
		return;
	while (hist->credits.nr < number)
		vec__add(&hist->credits);
	hist->credits.v[number - 1] += share;
	if (!*best || hist->credits.v[number - 1] > hist->credits.v[*best - 1])
		*best = number;
}

/*
 * A run goes through several binaries, and where it ends says nothing of them. Each is due the
 * share of the sample that it has of the branches, and the sample goes to the one that is due
 * most. Returns a place in that binary, or 0.
 */
static u64 credit_run(struct event_hist *hist, const u32 *positions, size_t nr, long added)
{
	const struct run *runs = hist->runs.list.v;
	u32 best = 0, number = 0, branches = 0;

	/* Each stretch of branches in one binary is credited at once, when it ends. */
	for (size_t i = 0; i < nr; i++) {
		u32 next;

		/* NOLINTNEXTLINE(*.UndefinedBinaryOperatorResult): add_branches() sets them all */
		if (positions[i] == RUN_WEIGHTS_NONE)
			continue;
		next = place__binary(runs[positions[i]].from ?: runs[positions[i]].to);
		if (next != number) {
			credit_binary(hist, number, (double)branches / added, &best);
			number = next;
			branches = 0;
		}
		branches++;
	}
	credit_binary(hist, number, (double)branches / added, &best);
	if (best)
		hist->credits.v[best - 1]--;
	return place__at(best, 0);
}

/* As add_branches(), for a look-ahead sample, whose binary it puts in *@owner. */
static long add_run(struct event_hist *hist, struct locator *loc, const struct sample *sample,
		    bool unweighted, u64 *owner)
{
	u32 positions[sample->nr_branches + 1];
	long added = add_branches(hist, *loc, sample, true, unweighted, positions);

	if (!added)
		return 0;
	*owner = credit_run(hist, positions, sample->nr_branches, added);
	if (!unweighted)
		run_weights__add(hist->weights, &hist->runs, sample, positions, hist->in_half);
	return added;
}

/* As add_branches(), for the one branch of an Arm SPE sample, which lies at @from. */
static long add_single_branch(struct event_hist *hist, struct locator *loc,
			      const struct sample *sample, double weight, u64 from)
{
	const struct branch_entry *entry = sample->branches;
	u64 to = entry->to ? locator__place(loc, entry->to) : 0;
	struct run *run;

	if (entry->to && in_kernel(entry->from ^ entry->to)) {
		hist->discards.crossing++;
		return 0;
	}
	run = runs__get(&hist->runs, entry->to ? RUN_TAKEN : RUN_NOT_TAKEN, from, to, sample->time);
	run->count += weight;
	run->half += hist->in_half ? weight : 0;
	run->mispredicts += weight * (int)BRANCH_MISPREDICTED(entry->flags);
	return 1;
}

static enum event_content content_of(const struct sample *sample)
{
	if (!sample->nr_branches)
		return EVENT_ADDRESSES;
	return sample->event->is_spe ? EVENT_SINGLE_BRANCHES :
				       event__promises(&sample->event->attr);
}

static void add_sample(struct event_hist *hist, struct locator *loc, const struct sample *sample,
		       struct hist_rules rules)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	enum event_content content = rules.addresses_only ? EVENT_ADDRESSES : content_of(sample);
	bool kernel = sample->cpumode == PERF_RECORD_MISC_KERNEL || in_kernel(sample->ip);
	u64 place = locator__place(loc, sample->ip), owner = place;
	double weight = rules.unweighted ? 1 : sample->period ?: 1;
	struct hits *hits;
	long added = 0;

	/* An exact address outside the mappings means that the sample is another task's. */
	if (content >= EVENT_BRANCHES && (kernel || (!place && !attr->precise_ip)))
		owner = newest_place(loc, sample) ?: place;
	if (!owner) {
		*(kernel ? &hist->discards.kernel : &hist->discards.unmapped) += 1;
		return;
	}
	hits_at(hist, place ?: owner)->all++;

	/* A deep look-ahead comes as several samples of one time, which resemble each other. */
	hist->in_half ^= content != EVENT_LOOKAHEAD || sample->time != hist->last_time;
	hist->last_time = sample->time;
	if (content == EVENT_LOOKAHEAD)
		added = add_run(hist, loc, sample, rules.unweighted, &owner);
	else if (content == EVENT_SINGLE_BRANCHES)
		added = add_single_branch(hist, loc, sample, weight, place);
	else if (content != EVENT_ADDRESSES)
		added = add_branches(hist, *loc, sample, content >= EVENT_BRANCHES, weight, NULL);
	hits = hits_at(hist, owner);
	hist->entries.nr += added;
	/* The weights of look-ahead's entries are known only at the end. */
	if (content != EVENT_LOOKAHEAD || rules.unweighted)
		hist->entries.weight += added * weight;
	if (added && content >= EVENT_SINGLE_BRANCHES) {
		hits->traced++;
		return;
	}
	hits->addressed++;
	add_address(hist, owner, sample->time, weight);
}

/* Prepare for the weights of a run, or pass a tick or a rate on to the weights of its runs. */
static void tell_weights(struct hist *hist, struct locator *loc, const struct sample *sample)
{
	const struct datafile *rec = &hist->rec;
	size_t index = sample->event - rec->events.v;
	struct event_hist *event = &hist->events.v[index];

	if (content_of(sample) == EVENT_LOOKAHEAD) {
		bool has_rates = index + 2 < rec->events.nr &&
				 event__is_lookahead_rates(rec, sample->event + 2);

		if (!event->weights)
			event->weights = run_weights__new(!has_rates);
	} else if (event__is_lookahead_timer(rec, sample->event) && event[-1].weights) {
		run_weights__add_tick(event[-1].weights, locator__place(loc, sample->ip),
				      sample->period);
	} else if (event__is_lookahead_rates(rec, sample->event) && event[-2].weights) {
		run_weights__add_rate(event[-2].weights, locator__place(loc, sample->ip),
				      sample->time, sample->period);
	}
}

static int on_sample(void *ctx, const struct sample *sample, struct error *err __maybe_unused)
{
	struct hist *hist = ctx;
	size_t event = sample->event - hist->rec.events.v;
	struct locator loc = { .kernel = &hist->spaces.kernel };

	while (hist->events.nr <= event)
		vec__add(&hist->events);
	hist->events.v[event].samples++;
	hist->events.v[event].periods += sample->period ?: 1;
	if (sample->cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    sample->cpumode == PERF_RECORD_MISC_GUEST_USER) {
		hist->events.v[event].discards.kernel++;
		return 0;
	}
	loc.user = addr_spaces__process(&hist->spaces, sample->pid);
	if (!hist->rules.unweighted && !hist->rules.addresses_only)
		tell_weights(hist, &loc, sample);
	add_sample(&hist->events.v[event], &loc, sample, hist->rules);
	return 0;
}

static int on_mapping(void *ctx, const struct mapping *mapping, struct error *err __maybe_unused)
{
	struct hist *hist = ctx;

	addr_spaces__map(&hist->spaces, mapping);
	return 0;
}

static int on_task(void *ctx, enum task_change change, u32 pid, u32 parent,
		   struct error *err __maybe_unused)
{
	struct hist *hist = ctx;

	addr_spaces__change(&hist->spaces, change, pid, parent);
	return 0;
}

static void on_progress(void *ctx, u64 bytes)
{
	struct hist_progress *progress = ((struct hist *)ctx)->progress;

	progress__update("Reading samples",
			 __atomic_add_fetch(&progress->done, bytes, __ATOMIC_RELAXED),
			 progress->total);
}

int hist__read(struct hist *hist, const char *path, struct error *err)
{
	static const struct datafile_ops ops = { on_sample, on_mapping, on_task, on_progress };
	int ret = datafile__read(&hist->rec, path, &ops, hist, err);

	vec__for_each(&hist->events, event)
		if (!ret && event->weights)
			event->entries.weight += run_weights__apply(event->weights, &event->runs);
	return ret;
}

void hist__exit(struct hist *hist)
{
	vec__for_each(&hist->events, event) {
		runs__exit(&event->runs);
		runs__exit(&event->retpolines);
		vec__exit(&event->hits);
		vec__exit(&event->credits);
		run_weights__delete(event->weights);
	}
	vec__exit(&hist->events);
	addr_spaces__exit(&hist->spaces);
}
