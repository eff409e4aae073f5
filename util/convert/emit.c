// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <sys/stat.h>
#include "util/convert/emit.h"
#include "util/convert/infer/infer.h"
#include "util/toolchain/response-file.h"
#include "util/convert/output/bolt.h"

/* With a larger share of impossible ranges, the binary is not the one that was recorded. */
#define WRONG_CODE_PERCENT 50
/*
 * Look-ahead's runs are too sparse if they miss this share of the ticks, outside of blind spots.
 * The ticks alone then make the better profile, given so many of them.
 */
#define SPARSE_SHARE 0.4
#define FEWEST_TICKS 100
#define FEW_RUNS 20
#define MOST_TICKS_PER_RUN 50

/* The state of converting one binary's samples to a file. */
struct emitter {
	const struct conversion *conversion;
	const struct convert_options *opts;
	const struct output_format *format;
	const struct sampled_binary *sampled;
	struct binary *binary;
	struct counts counts;
	struct lost_units lost;
	struct converted out;
};

static bool same_file(const char *a, const char *b)
{
	struct stat st_a, st_b;

	return !stat(a, &st_a) && !stat(b, &st_b) && S_ISREG(st_a.st_mode) &&
	       st_a.st_dev == st_b.st_dev && st_a.st_ino == st_b.st_ino;
}

static bool is_written(const struct conversion *conversion, const char *path)
{
	vec__for_each(&conversion->profiles, done)
		if (!strcmp(done->path, path))
			return true;
	return false;
}

/* Only a base name is taken from the recording, whose paths cannot be trusted. */
static char *default_path(const struct emitter *em, const char *suffix)
{
	bool named = em->opts->binaries.nr;
	const char *name = named ? em->binary->path : em->sampled->image.path;
	char *path;

	if (!named && em->sampled->image.kind == IMAGE_KERNEL)
		name = "vmlinux";
	name = basename(name);
	path = xasprintf("%s%s", name, suffix);
	for (unsigned int i = 2; is_written(em->conversion, path); i++) {
		free(path);
		path = xasprintf("%s.%u%s", name, i, suffix);
	}
	for (char *c = path; *c; c++)
		if (iscntrl((unsigned char)*c))
			*c = '_';
	return path;
}

static int emitter__name(struct emitter *em, const char *suffix, struct error *err)
{
	bool is_input;

	em->out.path = em->opts->output ? xstrdup(em->opts->output) : default_path(em, suffix);
	em->out.binary = xstrdup(em->binary->path);

	is_input = same_file(em->out.path, em->binary->path);
	vec__for_each(&em->conversion->totals.inputs, input)
		is_input |= same_file(em->out.path, input->rec.path);
	if (is_input)
		return error__set(
			err, -EEXIST,
			"the profile would replace %s, which it is made from; give it another name",
			em->out.path);
	return 0;
}

static int emitter__write(struct emitter *em, struct error *err)
{
	const struct convert_options *opts = em->opts;
	struct converted *out = &em->out;
	struct output_job job = { .binary = em->binary,
				  .counts = &em->counts,
				  .target = opts->target,
				  .propeller = opts->propeller,
				  .edit = opts->edit,
				  .edit_ctx = opts->edit_ctx,
				  .messages = opts->messages,
				  .flags = &out->flags,
				  .advice = &out->advice };
	int ret = output_format__settle(&em->format, &job, err) ?: em->format->choose(&job, err);

	/* A verdict alone needs the choice too, to leave out the binaries that writing would. */
	if (ret || opts->judge_only)
		return ret;
	ret = emitter__name(em, job.suffix, err) ?: em->format->write(&job, out->path, err);
	out->format = job.name;
	out->description = job.description;
	out->use = job.use ?: "Rebuild";
	out->functions = job.functions;
	out->undescribed = job.undescribed;
	out->build = job.target.build;
	if (!ret && opts->response_files &&
	    response_file__write(out->path, &out->flags, producer__has(&out->build, TRAIT_LTO),
				 &out->flags_file, err))
		messages__warn(opts->messages, "%s has no response file: %s", out->path, err->msg);
	return ret;
}

static int emitter__resolve(struct emitter *em, enum counts_kind kind, struct error *err)
{
	struct resolve_stats *stats = &em->out.stats;
	int ret;

	counts__exit(&em->counts);
	*stats = (struct resolve_stats){};
	ret = counts__resolve(&em->counts, kind, em->sampled, em->binary, stats, err);
	if (!ret && stats->impossible * 100 > stats->ranges * WRONG_CODE_PERCENT)
		return error__set(
			err, -ESTALE,
			"%.0f%% of the recorded branches do not fit the code of %s, so it is not the build that ran; record again, or give that build with --binary",
			100.0 * stats->impossible / stats->ranges, em->binary->path);
	return ret;
}

static bool emitter__may_infer(const struct emitter *em)
{
	return em->format->stage != OUTPUT_FROM_COUNTS && !em->opts->target.raw;
}

/* Nearly all runs failed. The few that did not may cover the hot code, but say little of it. */
static bool has_few_runs(const struct hits *hits)
{
	return hits->traced < FEW_RUNS && hits->ticks > hits->traced * MOST_TICKS_PER_RUN;
}

/* Check look-ahead's counts against its timer's addresses, and mend them with those. */
static int emitter__use_ticks(struct emitter *em, struct error *err)
{
	const struct hits *hits = &em->sampled->hits;
	struct blind_spots *blind = &em->out.blind;
	struct resolve_stats unused = {};
	struct counts ticks = {};
	int ret = counts__resolve(&ticks, COUNTS_SAMPLED, em->sampled, em->binary, &unused, err);

	if (!ret)
		blind_spots__find(blind, &em->counts, &ticks, em->binary, hits->traced,
				  emitter__may_infer(em));
	counts__exit(&ticks);
	em->out.ticks = hits->ticks;
	if (ret || !emitter__may_infer(em) || hits->ticks < FEWEST_TICKS ||
	    (blind_spots__unfilled(blind) < SPARSE_SHARE && !has_few_runs(hits)))
		return ret;
	blind_spots__exit(blind);
	*blind = (struct blind_spots){};
	return emitter__resolve(em, COUNTS_SAMPLED, err);
}

/* QEMU and Arm SPE always sample after a fixed number of a CPU's events. */
static void converted__describe_events(struct converted *out, const struct totals *totals)
{
	out->whole_run = true;
	vec__for_each(&totals->inputs, input) {
		for (size_t i = 0; input->chosen && i < input->rec.events.nr; i++) {
			const struct recorded_event *event = &input->rec.events.v[i];
			const struct perf_event_attr *attr = &event->attr;

			if (!input->chosen[i])
				continue;
			out->by_period |= !attr->freq && attr->type != PERF_TYPE_SOFTWARE &&
					  attr->type != PERF_TYPE_BREAKPOINT;
			out->whole_run &= event->name && !strcmp(event->name, SHORT_RUN_EVENT);
		}
	}
}

static int emitter__count(struct emitter *em, struct error *err)
{
	const struct hits *hits = &em->sampled->hits;
	bool traced = sampled_binary__is_traced(em->sampled) && (hits->traced || !hits->addressed);
	struct converted *out = &em->out;
	int ret;

	binary__load(em->binary);
	ret = emitter__resolve(em, traced ? COUNTS_TRACED : COUNTS_SAMPLED, err);
	if (!ret && traced && hits->ticks)
		ret = emitter__use_ticks(em, err);
	if (ret)
		return ret;

	if (em->counts.kind == COUNTS_TRACED) {
		out->samples = hits->traced;
		out->stackless = hits->addressed - hits->ticks;
	} else {
		out->samples = hits->addressed + (hits->ticks ? 0 : hits->traced);
		out->unused_stacks = hits->ticks ? hits->traced : 0;
		out->ticks = 0;
	}
	if (!em->counts.spans.nr || !out->samples)
		return error__set(
			err, CONVERT_UNSAMPLED,
			"no samples in the code of %s; record a longer run of this very build",
			em->binary->path);
	if (em->counts.kind == COUNTS_SAMPLED && emitter__may_infer(em) && !em->opts->judge_only)
		counts__infer(&em->counts, em->binary);
	out->kind = em->counts.kind;
	converted__describe_events(out, &em->conversion->totals);
	out->image_kind = em->sampled->image.kind;
	return 0;
}

/* Debug information can be lacking for other reasons than a build without -g. @ret is the result so far. */
static int emitter__explain_gaps(struct emitter *em, int ret, struct error *err)
{
	const struct lost_units *lost = &em->lost;

	if (lost->nr && ret == -ENODATA)
		return error__set(err, lost->first.code, "%s", lost->first.msg);
	if (ret == -ENODATA && output_format__needs_debuginfo(em->format) &&
	    bolt__has_rewritten(em->binary))
		error__append(
			err,
			"; as it went through BOLT, also give llvm-bolt --update-debug-sections, or use --format bolt");
	if (lost->nr && !ret && !em->opts->judge_only) {
		messages__warn(
			em->opts->messages,
			"the profile lacks %zu compilation unit%s, with %.0f%% of what ran: %s",
			lost->nr, lost->nr == 1 ? "" : "s", em->out.undescribed, lost->first.msg);
		em->out.undescribed = 0;
	}
	return ret;
}

int emit__profile(struct conversion *conversion, const struct sampled_binary *sampled,
		  struct binary *binary, const struct convert_options *opts, struct error *err)
{
	struct emitter em = { .conversion = conversion,
			      .opts = opts,
			      .format = output_format__or_default(opts->format),
			      .sampled = sampled,
			      .binary = binary };
	int ret = emitter__count(&em, err);

	binary->lost_units = &em.lost;
	ret = ret ?: emitter__explain_gaps(&em, emitter__write(&em, err), err);
	binary->lost_units = NULL;
	if (ret)
		converted__exit(&em.out);
	else
		vec__push(&conversion->profiles, em.out);
	counts__exit(&em.counts);
	return ret;
}

void converted__exit(struct converted *converted)
{
	free(converted->path);
	free(converted->binary);
	free(converted->flags_file);
	texts__exit(&converted->flags);
	texts__exit(&converted->advice);
	blind_spots__exit(&converted->blind);
}
