// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include "util/convert/samples/diagnose.h"
#include "util/convert/samples/event-choice.h"

/* Fewer samples than this outside the mappings are normal. */
#define UNMAPPED_PERCENT 5
/* A binary with fewer gets no profile unless it is named. */
#define NOTABLE_PERCENT 2

static void check_spe(const struct datafile *rec, struct messages *to)
{
	if (rec->spe.overflows)
		messages__warn(to,
			       "the Arm SPE buffer of %s was full %" PRIu64
			       " times, so there are gaps; a larger -m or -c avoids that",
			       rec->path, rec->spe.overflows);
	if (rec->spe.guessed)
		messages__warn(
			to,
			"%" PRIu64
			" samples of %s have no time, and several processes ran, so some may count for the wrong one; record with ts_enable=1 and without -k",
			rec->spe.guessed, rec->path);
}

static void check_files(const struct totals *totals, struct messages *to)
{
	const struct datafile *traced = NULL;

	vec__for_each(&totals->skipped, why)
		messages__warn(to, "skipped: %s", *why);
	vec__for_each(&totals->inputs, input) {
		if (input->rec.unfinished)
			messages__warn(to,
				       "%s is cut short or damaged after byte %" PRIu64
				       ", as when its recorder is killed; what is whole is used",
				       input->rec.path, input->rec.whole_size);
		if (input->rec.has_trace)
			traced = traced ?: &input->rec;
		check_spe(&input->rec, to);
	}
	if (traced)
		messages__note(
			to,
			"%s holds a hardware trace, which is not used; 'perf inject --itrace=i100000il --strip' turns it into samples",
			traced->path);
	if (totals->unknown)
		messages__note(to,
			       "%" PRIu64 " records of kinds newer than this program were skipped",
			       totals->unknown);
	if (totals->malformed)
		messages__warn(to, "%" PRIu64 " samples are damaged, and are left out",
			       totals->malformed);
	if (totals->lost)
		messages__warn(
			to,
			"%" PRIu64
			" samples were lost while recording; a larger -m or a lower rate avoids that",
			totals->lost);
}

static void check_binaries(const struct totals *totals, struct messages *to)
{
	vec__for_each(&totals->binaries, binary)
		if (binary->image.replaced &&
		    totals__share(totals, sampled_binary__samples(binary)) >= NOTABLE_PERCENT)
			messages__warn(
				to,
				"%s was replaced during the recording, whose mappings have no build ids, so the %.1f%% of the samples that are in its earlier files are of an unknown build; record with --buildid-mmap or with 'perf autofdo record' to use them",
				binary->image.path,
				totals__share(totals, sampled_binary__samples(binary)));
}

static void check_events(const struct totals *totals, struct messages *to)
{
	const struct recorded_event *filtered = NULL, *empty = NULL, *odd = NULL;

	vec__for_each(&totals->inputs, input) {
		for (size_t i = 0; input->chosen && i < input->rec.events.nr; i++) {
			const struct recorded_event *event = &input->rec.events.v[i];

			if (!input->chosen[i] || !event->samples)
				continue;
			if (event__gives(event) == EVENT_SOME_BRANCHES)
				filtered = event;
			if (event__gives(event) < event__promises(&event->attr) &&
			    !event__is_lookahead_timer(&input->rec, event))
				empty = event;
			if (!event__follows_execution(&input->rec, event))
				odd = event;
		}
	}
	if (filtered)
		messages__warn(
			to,
			"the branch stacks of %s are filtered, so they give no ranges: the samples' addresses and calls are used; record with -b for full counts",
			filtered->name);
	if (empty)
		messages__warn(
			to,
			"the branch stacks of %s are all empty: the samples' addresses are used",
			empty->name);
	if (odd)
		messages__warn(
			to,
			"samples of %s show where that event happens, not what runs most; record cycles or branches for a compiler",
			odd->name);
}

static void check_discards(const struct totals *totals, struct messages *to)
{
	const struct discards *discards = &totals->discards;

	if (totals->misattributed)
		messages__warn(
			to,
			"%.1f%% of the samples lie outside their task's mappings, and are left out: the event allows %s, which gives samples to the wrong task; record with -F or with 'perf autofdo record', which keep it off",
			totals__share(totals, totals->misattributed), totals->misattributed_by);
	else if (totals__share(totals, discards->unmapped) >= UNMAPPED_PERCENT)
		messages__warn(
			to,
			"%.1f%% of the samples lie outside their task's mappings, and are left out: the recording lacks some mapping records",
			totals__share(totals, discards->unmapped));
	if (discards->crossing || discards->doubled || discards->wrong_path)
		messages__note(to,
			       "%" PRIu64 " of %" PRIu64 " branch entries are set aside: %" PRIu64
			       " kernel entries, %" PRIu64 " doubled, %" PRIu64 " on a wrong path",
			       discards->crossing + discards->doubled + discards->wrong_path,
			       totals->branches, discards->crossing, discards->doubled,
			       discards->wrong_path);
}

void totals__diagnose(const struct totals *totals, struct messages *to)
{
	check_files(totals, to);
	check_binaries(totals, to);
	check_events(totals, to);
	check_discards(totals, to);
}
