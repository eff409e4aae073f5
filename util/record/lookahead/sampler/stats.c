// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include "util/base/debug.h"
#include "util/record/lookahead/sampler/stats.h"

/* A share of fewer ticks than this may be chance. */
#define FEW_TICKS 50

static const char *const outcome_names[OUTCOME_MAX] = {
	[OUTCOME_HELD] = "sampled while the thread was held",
	[OUTCOME_STOPPED] = "sampled in a brief stop",
	[OUTCOME_MISSED] = "dropped: the thread ran on, slept or ended",
	[OUTCOME_IN_KERNEL] = "dropped: the thread was in a system call",
	[OUTCOME_32_BIT] = "dropped: the program is a 32-bit one",
	[OUTCOME_FORBIDDEN] = "dropped: the process's memory may not be read",
	[OUTCOME_REALTIME] = "dropped: the thread is a real-time one",
	[OUTCOME_UNSAFE] = "dropped: a stop could have interrupted another thread",
	[OUTCOME_OVERFLOW] = "dropped: the file could not be written fast enough",
};

static const char *const end_names[MODEL_END_MAX] = {
	[MODEL_DEPTH] = "reached the full depth",
	[MODEL_SYSCALL] = "ended at a system call",
	[MODEL_UNKNOWN] = "ended at a branch or an address that depends on unknown registers",
	[MODEL_UNMODELLED] = "ended at an instruction whose result cannot be known",
	[MODEL_UNREADABLE] = "ended at memory that cannot be read",
	[MODEL_FAULT] = "ended at a fault",
	[MODEL_SPINS] = "ended in a wait for another thread",
	[MODEL_NEW_CODE] = "ended at code that was being written",
	[MODEL_ALIASED] = "ended at a page that is mapped twice",
	[MODEL_LIMIT] = "ended at the limit on one run's time or memory",
};

/* Add up the @nr counts at @counts into @sums, and return their total. */
static u64 add_up(u64 *sums, const u64 *counts, size_t nr)
{
	u64 total = 0;

	for (size_t i = 0; i < nr; i++) {
		sums[i] += counts[i];
		total += counts[i];
	}
	return total;
}

static void list_shares(const u64 *counts, const char *const *names, size_t nr, u64 total)
{
	for (size_t i = 0; i < nr; i++)
		if (counts[i])
			pr_debug("  %5.1f%% %s", 100.0 * counts[i] / total, names[i]);
}

static void warn_of_gap(const struct sampler_group *group, u64 dropped, u64 ticks,
			const char *where)
{
	if (dropped > ticks / 10)
		messages__warn(
			group->backlog.rec->messages,
			"%.0f%% of the time was spent in %s, which look-ahead cannot follow; %s",
			100.0 * dropped / ticks, where,
			group->timer ? "it has only the timer's addresses" : "it has no samples");
}

void stats__tell(const struct sampler_group *group, const struct sampler *samplers, size_t nr)
{
	const struct sandbox *sandbox = &group->sandbox;
	const struct backlog *backlog = &group->backlog;
	struct messages *messages = backlog->rec->messages;
	u64 ticks = 0, runs = 0, late;
	struct run_stats sum = {};
	bool slow_maps = false;

	for (const struct sampler *sampler = samplers; sampler < samplers + nr; sampler++) {
		const struct run_stats *stats = &sampler->channel->shared->stats;

		ticks += add_up(sum.outcomes, stats->outcomes, OUTCOME_MAX);
		ticks += add_up(sum.outcomes, sampler->outcomes, OUTCOME_MAX);
		runs += add_up(sum.ends, stats->ends, MODEL_END_MAX);
		sum.busy += sampler->busy;
		slow_maps |= sampler->channel->shared->maps_ns > MAX_MAPS_NS;
	}
	pr_debug("look-ahead: %" PRIu64 " ticks, which took %.1f ms", ticks, sum.busy / 1e6);
	list_shares(sum.outcomes, outcome_names, OUTCOME_MAX, ticks);
	pr_debug("look-ahead: %" PRIu64 " runs of up to %zu branches", runs,
		 sandbox->config->depth);
	list_shares(sum.ends, end_names, MODEL_END_MAX, runs);
	if (backlog->doubted + backlog->cut)
		pr_debug("look-ahead: of %" PRIu64
			 " branches, other threads may have misled %" PRIu64
			 " that earlier runs confirm, and %" PRIu64 " that are left out",
			 backlog->certain + backlog->doubted + backlog->cut, backlog->doubted,
			 backlog->cut);

	if (sandbox->crashes)
		messages__warn(messages,
			       "look-ahead's sandbox ended or hung %u times, and was started again",
			       sandbox->crashes);
	if (slow_maps)
		messages__warn(
			messages,
			"the program has too many mappings for look-ahead before Linux 6.11, so it got few branches; use --method timer");
	warn_of_gap(group, sum.outcomes[OUTCOME_FORBIDDEN], ticks,
		    "processes whose memory may not be read");
	warn_of_gap(group, sum.outcomes[OUTCOME_32_BIT], ticks, "32-bit programs");
	warn_of_gap(group, sum.outcomes[OUTCOME_REALTIME], ticks, "real-time threads");
	warn_of_gap(group, sum.outcomes[OUTCOME_UNSAFE], ticks,
		    "threads that cannot be stopped without disturbing another");
	if (runs >= FEW_TICKS && sum.ends[MODEL_UNKNOWN] > runs * 9 / 10)
		messages__note(
			messages,
			"nearly all runs soon met a branch that depends on vector registers, which the timer does not sample, so the profile rests on few runs and on the timer's addresses");
	late = sum.outcomes[OUTCOME_MISSED];
	if (group->timer && ticks >= FEW_TICKS && late > ticks * 9 / 10)
		messages__warn(
			messages,
			"look-ahead did not get the CPU in time for %.0f%% of the ticks, so the profile rests on the timer's addresses; --method timer gives more of those",
			100.0 * late / ticks);
}
