// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/record/lookahead/sampler/backlog.h"
#include "util/record/session/synth.h"

/* A record's size has 16 bits. */
#define RECORD_BRANCHES 2720
/* A run that meets an unknown value within this many branches shows only a part of its loop. */
#define FEW_BRANCHES 64
/* Past this many processes, those that were marked are forgotten. A second mark does no harm. */
#define MAX_MARKED 4096

struct branch_sample {
	struct sample_head head;
	u64 period, nr;
	struct perf_branch_entry entries[RECORD_BRANCHES];
};

void backlog__init(struct backlog *backlog, size_t depth, int end_fd)
{
	backlog->rates = (struct rates){ backlog, end_fd, .lock = PTHREAD_MUTEX_INITIALIZER,
					 .wake = PTHREAD_COND_INITIALIZER };
	pthread_mutex_init(&backlog->lock, NULL);
	pthread_mutex_init(&backlog->restarts.lock, NULL);
	backlog->branches = xcalloc(depth, sizeof(*backlog->branches));
	backlog->cycles = xcalloc(depth, sizeof(*backlog->cycles));
}

void backlog__exit(struct backlog *backlog)
{
	free(backlog->branches);
	free(backlog->cycles);
	paths__exit(&backlog->paths);
	deferred__exit(&backlog->deferred);
	vec__exit(&backlog->addresses);
	hashmap__exit(&backlog->first_runs);
}

static struct sample_head backlog__head(const struct backlog *backlog, int event, size_t size,
					const struct tick *tick, u64 time, u64 ip)
{
	return (struct sample_head){
		.header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, size },
		.id = backlog->rec->plan->events.v[event].ids.v[0],
		.ip = ip,
		.pid = tick->pid,
		.tid = tick->tid,
		.time = time,
	};
}

static void backlog__queue(struct backlog *backlog, int event, const struct tick *tick, u64 time,
			   u64 ip)
{
	const struct address_sample sample = {
		backlog__head(backlog, event, sizeof(sample), tick, time, ip), tick->period, 0
	};

	pthread_mutex_lock(&backlog->lock);
	vec__push(&backlog->addresses, sample);
	pthread_mutex_unlock(&backlog->lock);
}

void backlog__add_address(struct backlog *backlog, const struct tick *tick, u64 time, u64 ip)
{
	backlog__queue(backlog, BACKLOG_TICKS, tick, time, ip);
}

void backlog__add_rate(struct backlog *backlog, pid_t pid, pid_t tid, u64 addr, u64 rate)
{
	backlog__queue(backlog, BACKLOG_RATES, &(struct tick){ pid, tid, rate }, clock__now(),
		       addr);
}

/*
 * Write @run as one sample or, if no record can hold it, as several that share its time and its period.
 * Set @stands_in if much of that period is the time of ticks that gave no run.
 */
static void backlog__write_run(struct backlog *backlog, const struct queued_run *run,
			       bool stands_in)
{
	size_t records = DIV_ROUND_UP(run->nr, RECORD_BRANCHES);
	struct branch_sample sample;

	for (size_t i = 0; i < records; i++) {
		size_t end = run->nr * (i + 1) / records, nr = end - run->nr * i / records;
		size_t size = offsetof(struct branch_sample, entries) +
			      nr * sizeof(*sample.entries);

		sample.head = backlog__head(backlog, BACKLOG_RUNS, size, &run->tick, run->time,
					    backlog->branches[end - 1].to);
		sample.period = run->tick.period / records;
		sample.nr = nr;
		for (size_t j = 0, at = end - 1; j < nr; j++, at--)
			sample.entries[j] = (struct perf_branch_entry){
				.from = backlog->branches[at].from,
				.to = backlog->branches[at].to,
				.cycles = backlog->cycles[at],
			};
		/* With no cycles in the newest entry, perf does not take the estimates for measurements. */
		if (nr > 1)
			sample.entries[1].cycles = min(
				sample.entries[1].cycles + sample.entries[0].cycles, UINT16_MAX);
		sample.entries[0].cycles = 0;
		sample.entries[0].abort = run->blocked && end == run->nr;
		sample.entries[0].predicted = sample.entries[0].abort && run->predicted;
		sample.entries[0].in_tx = stands_in;
		recording__write(backlog->rec, &sample.head.header);
	}
}

/*
 * llvm-profgen reads the samples of the processes that map its binary. It takes any ticks just before
 * their first run for a call chain, and then fails. So a mapping is put in between.
 */
static void backlog__mark_first_run(struct backlog *backlog, const struct queued_run *run)
{
	struct hashmap_entry *first = hashmap__get(&backlog->first_runs, run->tick.pid, 0);

	if (first->val && first->val <= run->time)
		return;
	first->val = run->time;
	synth__marker(backlog->rec, run->tick.pid, run->time, "[lookahead]");
}

static void backlog__take_run(struct backlog *backlog, struct queued_run *run)
{
	u64 whole = run->nr, certain = min(run->certain, whole);
	u64 own_period = run->tick.period;
	double novelty;

	if (run->unknown && whole < FEW_BRANCHES) {
		restarts__add_failure(&backlog->restarts, run);
		deferred__add(&backlog->deferred, run);
		run->nr = 0;
	}
	if (!run->nr)
		return;
	restarts__add_run(&backlog->restarts, run, backlog->branches);
	novelty = paths__confirm(&backlog->paths, run, backlog->branches, backlog->cycles);
	backlog->certain += certain;
	backlog->doubted += run->nr - certain;
	backlog->cut += whole - run->nr;
	run->blocked = run->blocked && run->nr + !certain >= whole;
	if (run->blocked)
		rates__add_run(&backlog->rates, run->program, backlog->branches, run->nr);
	if (backlog->throttle)
		throttle__add_run(backlog->throttle, run->nr, novelty);
	deferred__claim(&backlog->deferred, run, backlog->branches, backlog->cycles);
	backlog__mark_first_run(backlog, run);
	backlog__write_run(backlog, run, run->tick.period > own_period + own_period / 2);
}

void backlog__flush(struct backlog *backlog, struct channel *channels, size_t nr, u64 earliest)
{
	__typeof__(backlog->addresses) addresses;

	if (!recording__part_samples(backlog->rec) || backlog->first_runs.nr > MAX_MARKED)
		hashmap__clear(&backlog->first_runs);
	for (struct channel *channel = channels; channel < channels + nr; channel++) {
		struct queued_run run;

		for (size_t i = 0; i < channel->nr_slots &&
				   channel__pop(channel, &run, backlog->branches, backlog->cycles);
		     i++) {
			/* Runs stay apart, since samples of one time count as one run. */
			run.time = max(run.time, earliest + i * nr + (channel - channels));
			backlog__take_run(backlog, &run);
		}
	}

	pthread_mutex_lock(&backlog->lock);
	addresses = backlog->addresses;
	backlog->addresses = (__typeof__(addresses)){};
	pthread_mutex_unlock(&backlog->lock);
	vec__for_each(&addresses, sample)
		recording__write(backlog->rec, &sample->head.header);
	vec__exit(&addresses);
}
