// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <linux/kernel.h>
#include "util/convert/count/code.h"
#include "util/convert/count/resolve.h"
#include "util/convert/count/retpolines.h"
#include "util/convert/count/single-branches.h"

/* If two halves overlap by this much, their sum overlaps the true profile by about 0.95. */
#define ENOUGH_AGREEMENT 0.9
/*
 * The weights of look-ahead have errors of their own, so less is left for chance. The halves of a
 * few runs can agree by luck, so with FEW_RUNS they may differ by only half as much.
 */
#define LOOKAHEAD_DISAGREEMENT 0.08
#define FEW_RUNS 200.0
/* With fewer samples than these, the halves may agree by chance. */
#define ENOUGH_ADDRESSES 200
#define ENOUGH_STACKS 20
/* Halves of plain samples are compared in stretches of code about as long as a basic block. */
#define ADDRESS_GRAIN 32

struct resolver {
	const struct binary *binary;
	enum image_kind kind;
	u64 anchor;
	extent_list extents;
	single_branch_list singles;
	struct branches retpoline_exits[RETPOLINE_MAX_EXITS];
};

/* COUNTS_FOREIGN for a place that is not in the binary's code. */
static u64 resolver__address(const struct resolver *res, u64 place)
{
	u64 addr = res->anchor + place__offset(place), start, end;

	if (!place)
		return COUNTS_FOREIGN;
	if (res->kind == IMAGE_FILE)
		return binary__offset_to_address(res->binary, addr, &addr) ? addr : COUNTS_FOREIGN;
	binary__code_extent(res->binary, &start, &end);
	return addr >= start && addr < end ? addr : COUNTS_FOREIGN;
}

static void resolver__take_single(struct resolver *res, const struct run *run,
				  struct counts *counts, struct resolve_stats *stats)
{
	struct single_branch branch = { resolver__address(res, run->from),
					resolver__address(res, run->to),
					run->start == RUN_TAKEN,
					run->count,
					run->first_time,
					run->half };

	if (counts->kind != COUNTS_TRACED ||
	    (branch.from == COUNTS_FOREIGN && branch.to == COUNTS_FOREIGN))
		return;
	stats->single_branches = true;
	stats->ranges += branch.count;
	if (res->kind == IMAGE_FILE && !single_branch__fits(&branch, res->binary)) {
		stats->impossible += branch.count;
		return;
	}
	if (branch.taken)
		vec__push(&counts->branches,
			  { branch.from, branch.to, branch.count, run->mispredicts });
	vec__push(&res->singles, branch);
}

static void resolver__take(struct resolver *res, const struct run *run, struct counts *counts)
{
	bool is_address = run__is_address(run);
	u64 start = resolver__address(res, run->start), count = run->count;
	u64 from = is_address ? start : resolver__address(res, run->from);
	u64 to = resolver__address(res, run->to);

	if (run->start - RUN_RETPOLINE < RETPOLINE_MAX_EXITS) {
		vec__push(&res->retpoline_exits[run->start - RUN_RETPOLINE],
			  { from, to, count, 0 });
		return;
	}
	if (!is_address && (from != COUNTS_FOREIGN || to != COUNTS_FOREIGN))
		vec__push(&counts->branches, { from, to, count, run->mispredicts });
	if (is_address != (counts->kind == COUNTS_SAMPLED) || start == COUNTS_FOREIGN ||
	    from == COUNTS_FOREIGN)
		return;
	vec__push(&res->extents, { start, from, from + 1, count, run->first_time, run->half });
}

static int by_extent(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(a->last, b->last);
}

static void resolver__sort(struct resolver *res)
{
	struct extent *list = res->extents.v;
	size_t nr = 0;

	vec__sort(&res->extents, by_extent);
	vec__for_each(&res->extents, extent) {
		if (!nr || by_extent(&list[nr - 1], extent)) {
			list[nr++] = *extent;
			continue;
		}
		list[nr - 1].count += extent->count;
		list[nr - 1].half += extent->half;
		list[nr - 1].first_time = min(list[nr - 1].first_time, extent->first_time);
	}
	res->extents.nr = nr;
}

/* How far the code runs straight on from one address. */
struct walk {
	u64 start, at;
	struct code_insn insn; /* the one at ->at; of size 0 if the walk is over */
};

static bool goes_on(const struct code_insn *insn, u64 addr)
{
	/* Some recorders do not count a jump to the next instruction as taken. */
	return insn->flow <= INSN_BRANCH || insn->target == addr + insn->size;
}

/* Whether @extent can have run, setting its end if so. Extents come sorted, and share a walk. */
static bool resolver__can_run(const struct resolver *res, struct walk *walk, struct extent *extent)
{
	const struct binary *binary = res->binary;

	/* The kernel patches its code as it boots, so its file says little about jumps. */
	if (res->kind != IMAGE_FILE || !code__readable(binary, extent->start))
		return extent->start <= extent->last &&
		       binary__symbol_at(binary, extent->start) ==
			       binary__symbol_at(binary, extent->last);

	if (walk->start != extent->start) {
		*walk = (struct walk){ .start = extent->start, .at = extent->start };
		code__decode(binary, walk->at, &walk->insn);
	}
	while (walk->at < extent->last && walk->insn.size && goes_on(&walk->insn, walk->at)) {
		walk->at += walk->insn.size;
		/* An instruction newer than the decoder is no evidence against the range. */
		if (!code__decode(binary, walk->at, &walk->insn))
			walk->insn.size = 0;
	}
	if (!walk->insn.size)
		return walk->at <= extent->last && binary__symbol_at(binary, extent->start) ==
							   binary__symbol_at(binary, extent->last);
	extent->end = walk->at + walk->insn.size;
	return walk->at == extent->last;
}

static void resolver__check(struct resolver *res, struct resolve_stats *stats)
{
	struct walk walk = { .start = COUNTS_FOREIGN };
	size_t nr = 0;

	vec__for_each(&res->extents, extent) {
		stats->ranges += extent->count;
		if (resolver__can_run(res, &walk, extent))
			res->extents.v[nr++] = *extent;
		else
			stats->impossible += extent->count;
	}
	res->extents.nr = nr;
}

static double resolver__agreement(const struct resolver *res, bool by_grain)
{
	double totals[2] = {}, sums[2] = {}, overlap = 0;

	vec__for_each(&res->extents, extent) {
		totals[0] += extent->half;
		totals[1] += extent->count - extent->half;
	}
	vec__for_each(&res->singles, branch) {
		totals[0] += branch->half;
		totals[1] += branch->count - branch->half;
	}
	if (totals[0] < 0.5 || totals[1] < 0.5)
		return 0;
	for (size_t i = 0; i < res->extents.nr; i++) {
		const struct extent *extent = &res->extents.v[i];

		sums[0] += extent->half;
		sums[1] += extent->count - extent->half;
		if (by_grain && i + 1 < res->extents.nr &&
		    extent[1].start / ADDRESS_GRAIN == extent->start / ADDRESS_GRAIN)
			continue;
		overlap += fmin(sums[0] / totals[0], sums[1] / totals[1]);
		sums[0] = sums[1] = 0;
	}
	vec__for_each(&res->singles, branch)
		overlap += fmin(branch->half / totals[0],
				(branch->count - branch->half) / totals[1]);
	return fmin(overlap, 1);
}

/* Where the sum of the extents changes. */
struct step {
	u64 addr, change, first_time;
};

static int by_address(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	return compare(a->addr, b->addr);
}

static void resolver__sum(const struct resolver *res, struct counts *counts)
{
	VEC(struct step) steps = {};
	u64 count = 0, time = 0;

	vec__for_each(&res->extents, extent) {
		vec__push(&steps, { extent->start, extent->count, extent->first_time });
		vec__push(&steps, { extent->end, -extent->count, 0 });
	}
	vec__sort(&steps, by_address);

	for (size_t i = 0; i + 1 < steps.nr; i++) {
		const struct step *step = &steps.v[i];

		count += step->change;
		if (step->first_time && (!time || step->first_time < time))
			time = step->first_time;
		if (step[1].addr == step->addr)
			continue;
		if (count)
			vec__push(&counts->spans, { step->addr, step[1].addr, count, time });
		time = 0;
	}
	vec__exit(&steps);
}

static void resolver__run(struct resolver *res, const struct runs *runs, struct counts *counts,
			  struct resolve_stats *stats)
{
	vec__for_each(&runs->list, run) {
		if (run__is_single_branch(run))
			resolver__take_single(res, run, counts, stats);
		else
			resolver__take(res, run, counts);
	}
	counts__sort_branches(counts);
	counts__settle_retpolines(counts, res->retpoline_exits, res->binary);
	resolver__sort(res);

	if (counts->kind == COUNTS_TRACED)
		resolver__check(res, stats);
	stats->agreement = resolver__agreement(res, counts->kind == COUNTS_SAMPLED);
	if (res->singles.nr) {
		single_branches__to_ranges(&res->singles, res->binary, &res->extents);
		resolver__sort(res);
	}
	if (counts->kind == COUNTS_TRACED) {
		vec__for_each(&res->extents, extent)
			vec__push(&counts->ranges, { extent->start, extent->last, extent->count });
	}
	resolver__sum(res, counts);
}

bool sampled_binary__is_traced(const struct sampled_binary *sampled)
{
	vec__for_each(&sampled->runs.list, run)
		if (run->start && run->from)
			return true;
	return false;
}

int counts__resolve(struct counts *counts, enum counts_kind kind,
		    const struct sampled_binary *sampled, const struct binary *binary,
		    struct resolve_stats *stats, struct error *err)
{
	struct resolver res = { .binary = binary, .kind = sampled->image.kind };

	if (sampled->image.anchor && !binary__lookup(binary, sampled->image.anchor, &res.anchor))
		return error__set(
			err, -ENOENT,
			"%s has no symbol %s, by which the recording places the kernel; give an unstripped vmlinux with --binary",
			binary->path, sampled->image.anchor);
	counts->kind = kind;
	stats->lookahead = kind == COUNTS_TRACED && sampled->hits.ticks;
	resolver__run(&res, &sampled->runs, counts, stats);
	vec__exit(&res.extents);
	vec__exit(&res.singles);
	return 0;
}

static double resolve_stats__allowed_disagreement(const struct resolve_stats *stats, u64 samples)
{
	if (stats->lookahead)
		return LOOKAHEAD_DISAGREEMENT * (samples + 1) / (samples + FEW_RUNS);
	return 1 - ENOUGH_AGREEMENT;
}

double resolve_stats__shortfall(const struct resolve_stats *stats, u64 samples)
{
	/* Chance differences between the halves shrink with the square root of the samples. */
	double excess = (1 - stats->agreement) /
			resolve_stats__allowed_disagreement(stats, samples);
	double fewest = stats->ranges && !stats->single_branches ? ENOUGH_STACKS : ENOUGH_ADDRESSES;
	double factor = 1;

	if (!stats->lookahead || excess <= 1)
		return fmax(excess * excess, fewest / (samples ?: 1));
	/* More runs also raise the disagreement that is allowed. */
	while ((1 - stats->agreement) / sqrt(factor) >
	       resolve_stats__allowed_disagreement(stats, (samples + 1) * factor))
		factor *= 1.1;
	return fmax(fmax(factor, 1.1), fewest / (samples ?: 1));
}

double resolve_stats__needed_agreement(const struct resolve_stats *stats, u64 samples)
{
	return 1 - resolve_stats__allowed_disagreement(stats, samples);
}
