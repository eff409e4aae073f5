// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include "util/convert/assess.h"

/* A profile that has no count where this share of the ticks fell is not yet true. */
#define MISSED_SHARE 0.05
/* Smaller shares of code with no debug information, or in blind spots, are not mentioned. */
#define UNDESCRIBED_PERCENT 10
#define BLIND_PERCENT 2
/* A kernel runs much assembly, such as its entry code and thunks. */
#define KERNEL_UNDESCRIBED_PERCENT 50

static enum fate fate_of(enum image_kind kind)
{
	if (kind == IMAGE_FILE)
		return FATE_OTHER_BINARIES;
	return kind == IMAGE_MEMORY ? FATE_NO_FILE : FATE_KERNEL;
}

void conversion__fates(const struct conversion *conversion, u64 fates[NR_FATES])
{
	const struct totals *totals = &conversion->totals;

	memset(fates, 0, NR_FATES * sizeof(*fates));
	fates[FATE_KERNEL] = totals->discards.kernel;
	fates[FATE_UNMAPPED] = totals->discards.unmapped;
	fates[FATE_USED] = totals->rates;
	fates[FATE_OTHER_EVENTS] = totals->other_events - totals->rates;
	fates[FATE_DAMAGED] = totals->malformed;
	vec__for_each(&totals->binaries, binary)
		fates[fate_of(binary->image.kind)] += sampled_binary__samples(binary);
	vec__for_each(&conversion->profiles, profile) {
		/* Sparse branch stacks still give the targets of indirect calls. */
		u64 used = profile->samples + profile->ticks + profile->unused_stacks;

		fates[fate_of(profile->image_kind)] -= used + profile->stackless;
		fates[FATE_USED] += used;
		fates[FATE_NO_STACK] += profile->stackless;
	}
}

/* How many times as many samples would be enough, if it is not blind; at most 1 if these are. */
static double converted__shortfall(const struct converted *converted)
{
	const struct blind_spots *blind = &converted->blind;
	/* A few ticks say little, so one that was missed is put down to chance. */
	double by_chance = blind->missed - blind->hot - 1.0 / (converted->ticks ?: 1);

	if (converted->whole_run)
		return 0;
	return fmax(resolve_stats__shortfall(&converted->stats, converted->samples),
		    by_chance / MISSED_SHARE);
}

/* Whether it lacks hot code that no number of further samples would bring. */
static bool converted__is_blind(const struct converted *converted)
{
	return !converted->blind.filled && converted->blind.hot > MISSED_SHARE;
}

bool converted__is_enough(const struct converted *converted)
{
	return converted__shortfall(converted) <= 1 && !converted__is_blind(converted);
}

double converted__run_longer(const struct converted *converted)
{
	double factor = converted__shortfall(converted);
	double unit = pow(10, floor(log10(fmax(factor, 1))));

	return factor <= 1 ? 1 : ceil(factor / unit) * unit;
}

static void tell_blind_spots(const struct blind_spots *blind, struct messages *messages)
{
	char names[512] = "";
	size_t length = 0;

	if (100 * blind->hot < BLIND_PERCENT)
		return;
	vec__for_each(&blind->names, name)
		length += snprintf(names + length, sizeof(names) - length, "%s%.150s",
				   length ? ", " : "", *name);
	if (blind->filled)
		messages__note(
			messages,
			"Look-ahead could not follow the code that takes %.0f%% of the time (in %s); its counts are inferred from the timer's addresses.",
			100 * blind->hot, names);
	else
		messages__warn(
			messages,
			"the profile lacks the code that takes %.0f%% of the time (in %s), as look-ahead could not follow it; convert with -e cpu-clock to use the timer's addresses instead",
			100 * blind->hot, names);
}

static void tell_verdict(const struct converted *profile, struct messages *messages)
{
	const struct resolve_stats *stats = &profile->stats;
	const char *rate = profile->by_period ? "as long, or sample more often (a lower -c)" :
						"as long, or sample more often (-F)";
	double needed = resolve_stats__needed_agreement(stats, profile->samples);
	double longer = converted__run_longer(profile);

	if (profile->whole_run)
		messages__note(messages, "Enough data: these are all the branches of the run.");
	else if (converted__is_blind(profile))
		messages__note(
			messages,
			"Not a true profile: hot code is missing, and a longer run would not bring it.");
	else if (longer <= 1 && profile->kind != COUNTS_TRACED)
		messages__note(
			messages,
			"Enough data: two halves of the samples overlap by %.2f. Counts from addresses alone stay approximate, however many there are.",
			stats->agreement);
	else if (longer <= 1)
		messages__note(messages, "Enough data: two halves of the samples overlap by %.2f.",
			       stats->agreement);
	else if (stats->agreement < needed)
		messages__note(
			messages,
			"Not enough data yet: two halves of the samples overlap by %.3f, and with this many they must by %.3f. Run about %.0f times %s.",
			floor(1000 * stats->agreement) / 1000, ceil(1000 * needed) / 1000, longer,
			rate);
	else if (resolve_stats__shortfall(stats, profile->samples) > 1)
		messages__note(messages,
			       "Not enough data yet: %" PRIu64
			       " samples are too few to judge by. Run about %.0f times %s.",
			       profile->samples, longer, rate);
	else
		messages__note(
			messages,
			"Not enough data yet: %.0f%% of the time is in code that no branch stack reached. Run about %.0f times %s.",
			100 * blind_spots__unfilled(&profile->blind), longer, rate);
}

void converted__assess(const struct converted *profile, struct messages *messages)
{
	const struct resolve_stats *stats = &profile->stats;

	if (profile->unused_stacks)
		messages__note(
			messages,
			"Its %" PRIu64
			" branch stacks reach too little of the code, and give only the targets of calls; more of them (a longer run, or -F) make a better profile.",
			profile->unused_stacks);
	tell_blind_spots(&profile->blind, messages);
	if (stats->impossible)
		messages__note(
			messages,
			"%" PRIu64 " of %" PRIu64
			" ranges are set aside: the code cannot have run straight through them.",
			stats->impossible, stats->ranges);
	if (profile->undescribed >=
	    (profile->image_kind == IMAGE_FILE ? UNDESCRIBED_PERCENT : KERNEL_UNDESCRIBED_PERCENT))
		messages__warn(
			messages,
			"%.0f%% of what ran in %s has no debug information, and is not in the profile; compile all of it with -g",
			profile->undescribed, profile->binary);
	tell_verdict(profile, messages);
	vec__for_each(&profile->advice, advice)
		messages__note(messages, "%s", *advice);
}
