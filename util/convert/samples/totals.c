// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <linux/kernel.h>
#include "util/base/debug.h"
#include "util/convert/samples/event-choice.h"
#include "util/convert/samples/totals.h"

#define MAX_WORKERS 8
/* About as many as look-ahead records at its densest. */
#define ENTRIES_PER_PERIOD 900
/* A few samples outside the mappings are normal: a task's first and last instructions. */
#define MISATTRIBUTED_PERCENT 2

struct job {
	struct totals *totals;
	const struct totals_request *request;
	struct datafile_paths paths;
	struct hist_progress progress;
	pthread_mutex_t lock; /* for the totals and what follows */
	size_t next, failed; /* inputs; the first to fail is the one reported */
	struct error err;
};

/* The header gives ids by path, for mappings that came without one. perf reads them as it ends. */
static void name_images(struct hist *hist)
{
	struct hashmap by_path = {};

	vec__for_each(&hist->rec.build_ids, known)
		hashmap__get(&by_path, (unsigned long)known->path, 0)->ptr = known;
	vec__for_each(&hist->spaces.images, image) {
		const char *path = strtab__find(&hist->rec.strings, image->path);
		struct hashmap_entry *entry = hashmap__find(&by_path, (unsigned long)path, 0);

		if (entry && !image->id.size && !image->replaced)
			image->id = ((const struct recorded_id *)entry->ptr)->id;
	}
	hashmap__exit(&by_path);
}

static const char *totals__keep(struct totals *totals, const char *text)
{
	return text ? strtab__intern(&totals->strings, text) : NULL;
}

/* The entry of ->index for @image, by its id or else its path. */
static struct hashmap_entry *totals__entry(struct totals *totals, const struct image *image)
{
	struct build_id padded = { .size = RECORDED_ID_SIZE };
	const char *anchor = totals__keep(totals, image->anchor), *key;
	char text[BUILD_ID_TEXT_SIZE];

	memcpy(padded.data, image->id.data, image->id.size);
	key = totals__keep(totals, image->id.size ? build_id__text(&padded, text) : image->path);
	return hashmap__get(&totals->index, (unsigned long)key,
			    (unsigned long)anchor + 2 * image->kind + image->replaced);
}

/* List the binaries of earlier reads, so that further samples join theirs. */
static void totals__index(struct totals *totals)
{
	vec__for_each(&totals->binaries, binary)
		totals__entry(totals, &binary->image)->val = binary - totals->binaries.v + 1;
}

/* The binary that @image is. */
static struct sampled_binary *totals__binary(struct totals *totals, const struct image *image)
{
	struct hashmap_entry *entry = totals__entry(totals, image);
	const char *anchor = totals__keep(totals, image->anchor);
	const char *path = totals__keep(totals, image->path);
	struct sampled_binary *binary;

	if (!entry->val) {
		vec__push(&totals->binaries, { .image = { .kind = image->kind,
							  .path = path,
							  .anchor = anchor,
							  .id = image->id,
							  .replaced = image->replaced } });
		entry->val = totals->binaries.nr;
	}
	/* Of a build's several paths, take the same one in whatever order the files are read. */
	binary = &totals->binaries.v[entry->val - 1];
	if (strcmp(path, binary->image.path) < 0)
		binary->image.path = path;
	return binary;
}

/* This adds one recording's histogram to the totals. */
struct merger {
	struct totals *totals;
	const struct hist *hist;
	u32 *positions; /* in totals->binaries, plus 1, by the hist's binary number */
	double entry_scale, address_scale; /* from weights to counts */
};

static struct sampled_binary *merger__binary(struct merger *merger, u32 number)
{
	struct totals *totals = merger->totals;

	if (!merger->positions[number]) {
		struct sampled_binary *binary =
			totals__binary(totals, &merger->hist->spaces.images.v[number - 1]);

		merger->positions[number] = binary - totals->binaries.v + 1;
	}
	return &totals->binaries.v[merger->positions[number] - 1];
}

static u64 own_place(u64 place, u32 number)
{
	return place__binary(place) == number ? place__at(PLACE_SELF, place__offset(place)) : 0;
}

/* Add the part of @run that lies in binary @number to that binary. */
static void merger__add_side(struct merger *merger, struct run run, u32 number)
{
	struct sampled_binary *binary;

	if (!number)
		return;
	binary = merger__binary(merger, number);
	if (binary->image.kind == IMAGE_MEMORY)
		return;
	if (place__binary(run.start))
		run.start = own_place(run.start, number);
	run.from = own_place(run.from, number);
	run.to = own_place(run.to, number);
	runs__add(&binary->runs, &run);
}

/*
 * A stack's entries share its period, and one core type's stacks may be deeper than another's.
 * Look-ahead's weights have allowed for that.
 */
static double entry_share(const struct hist *hist, const struct event_hist *event)
{
	return hist->rules.unweighted || event->weights || !event->entries.nr ?
		       1 :
		       event->samples / event->entries.nr;
}

/* Counts are rounded here, file by file, so that those of several files add up exactly. */
static void merger__add_run(struct merger *merger, const struct event_hist *event, struct run run)
{
	double scale = run__is_address(&run) ?
			       merger->address_scale :
			       merger->entry_scale * entry_share(merger->hist, event);
	double whole = fmax(round(run.count * scale), 1);
	u32 from = place__binary(run.from ?: run.start), to = place__binary(run.to);

	run.half *= whole / run.count;
	run.mispredicts = round(run.mispredicts * whole / run.count);
	run.count = whole;
	merger__add_side(merger, run, from);
	if (to != from)
		merger__add_side(merger, run, to);
}

static void merger__add_event(struct merger *merger, size_t index, bool chosen)
{
	const struct event_hist *event = &merger->hist->events.v[index];
	const struct datafile *rec = &merger->hist->rec;
	struct totals *totals = merger->totals;
	const char *culprit;

	vec__for_each(&event->hits, hits) {
		struct sampled_binary *binary;

		if (!hits->all && !hits->traced && !hits->addressed)
			continue;
		binary = merger__binary(merger, hits - event->hits.v + 1);
		binary->hits.all += hits->all;
		binary->hits.traced += chosen ? hits->traced : 0;
		binary->hits.addressed += chosen ? hits->addressed : 0;
		if (chosen && event__is_lookahead_timer(rec, &rec->events.v[index]))
			binary->hits.ticks += hits->addressed;
	}
	if (!chosen) {
		totals->other_events += event->samples;
		return;
	}

	totals->discards.unmapped += event->discards.unmapped;
	totals->discards.kernel += event->discards.kernel;
	totals->discards.crossing += event->discards.crossing;
	totals->discards.doubled += event->discards.doubled;
	totals->discards.wrong_path += event->discards.wrong_path;
	culprit = event__misattributes(rec, &rec->events.v[index]);
	if (culprit && event->discards.unmapped * 100 > event->samples * MISATTRIBUTED_PERCENT) {
		totals->misattributed += event->discards.unmapped;
		totals->misattributed_by = culprit;
	}
	vec__for_each(&event->runs.list, run)
		merger__add_run(merger, event, *run);
	vec__for_each(&event->retpolines.list, run)
		merger__add_side(merger, *run, place__binary(run->from));
}

/*
 * What the counts of an event's branch entries are to add up to: one for each. But look-ahead
 * samples more densely at some times than at others, so its files count by the time they cover.
 */
static double entries_due(const struct hist *hist, size_t index)
{
	const struct recorded_event *event = &hist->rec.events.v[index];
	const struct event_hist *sums = &hist->events.v[index];

	if (!sums->weights || !event->attr.sample_period || index + 1 == hist->rec.events.nr ||
	    !event__is_lookahead_timer(&hist->rec, event + 1))
		return sums->entries.nr;
	return sums->periods / event->attr.sample_period * ENTRIES_PER_PERIOD;
}

static void totals__add(struct totals *totals, struct hist *hist, const bool *chosen)
{
	struct merger merger = { totals, hist,
				 .positions = xcalloc(hist->spaces.images.nr + 1, sizeof(u32)) };
	struct weighed entries = {}, addresses = {};

	name_images(hist);
	totals->samples += hist->rec.samples;
	totals->branches += hist->rec.branches;
	totals->lost += hist->rec.lost;
	totals->malformed += hist->rec.malformed;
	totals->unknown += hist->rec.unknown;

	/* One scale for all the chosen events keeps the core types in proportion. */
	for (size_t i = 0; i < hist->events.nr; i++) {
		if (!chosen[i])
			continue;
		entries.nr += entries_due(hist, i);
		entries.weight += hist->events.v[i].entries.weight *
				  entry_share(hist, &hist->events.v[i]);
		addresses.nr += hist->events.v[i].addresses.nr;
		addresses.weight += hist->events.v[i].addresses.weight;
	}
	merger.address_scale = addresses.nr ? addresses.nr / addresses.weight : 0;
	merger.entry_scale = entries.nr ? entries.nr / entries.weight : 0;
	for (size_t i = 0; i < hist->events.nr; i++) {
		merger__add_event(&merger, i, chosen[i]);
		if (event__is_lookahead_rates(&hist->rec, &hist->rec.events.v[i]) &&
		    chosen[i - 2] && hist->events.v[i - 2].weights)
			totals->rates += hist->events.v[i].samples;
	}
	free(merger.positions);
}

static int job__read(struct job *job, size_t index, struct error *err)
{
	struct hist hist = { .rules = job->request->rules, .progress = &job->progress };
	struct totals_input *input = &job->totals->inputs.v[index];
	int ret = hist__read(&hist, job->paths.list.v[index], err);

	input->chosen = xcalloc(hist.rec.events.nr + 1, sizeof(bool));
	if (!ret) {
		event__choose(&hist.rec, job->request->event, input->chosen);
		pthread_mutex_lock(&job->lock);
		totals__add(job->totals, &hist, input->chosen);
		pthread_mutex_unlock(&job->lock);
	}
	hist__exit(&hist);
	input->rec = hist.rec;
	if (!ret)
		return 0;
	if (job->request->skip_bad) {
		input->failure = xstrdup(err->msg);
		return 0;
	}
	if (job->paths.list.nr > 1)
		error__append(err, "; 'convert --skip-bad' leaves such a file out");
	return ret;
}

/* Move the inputs that failed from ->inputs to ->skipped. Fails if none is left. */
static int totals__drop_failed(struct totals *totals, struct error *err)
{
	size_t nr = 0, first = totals->skipped.nr;

	vec__for_each(&totals->inputs, input) {
		if (!input->failure) {
			totals->inputs.v[nr++] = *input;
			continue;
		}
		texts__add(&totals->skipped, "%s", input->failure);
		datafile__exit(&input->rec);
		free(input->chosen);
		free(input->failure);
	}
	totals->inputs.nr = nr;
	if (!nr && totals->skipped.nr > first)
		return error__set(err, -ENODATA, "none of the recordings can be read");
	return 0;
}

static void *job__work(void *arg)
{
	struct job *job = arg;
	struct error err;

	pthread_mutex_lock(&job->lock);
	while (job->next < job->failed) {
		size_t index = job->next++;
		int ret;

		pthread_mutex_unlock(&job->lock);
		ret = job__read(job, index, &err);
		pthread_mutex_lock(&job->lock);
		if (ret && index < job->failed) {
			job->failed = index;
			job->err = err;
		}
	}
	pthread_mutex_unlock(&job->lock);
	return NULL;
}

static int job__run(struct job *job, struct error *err)
{
	size_t nr = job->paths.list.nr, wanted = min_t(size_t, nr, MAX_WORKERS), started = 0;
	pthread_t helpers[MAX_WORKERS];
	cpu_set_t cpus;

	while (job->totals->inputs.nr < nr)
		vec__add(&job->totals->inputs);
	job->failed = nr;
	job->progress.total = job->paths.bytes;
	if (!sched_getaffinity(0, sizeof(cpus), &cpus))
		wanted = min_t(size_t, wanted, CPU_COUNT(&cpus));

	while (started + 1 < wanted && !pthread_create(&helpers[started], NULL, job__work, job))
		started++;
	job__work(job);
	while (started)
		pthread_join(helpers[--started], NULL);
	progress__end();
	return job->failed < nr ? error__set(err, job->err.code, "%s", job->err.msg) : 0;
}

static int by_samples(const void *left, const void *right)
{
	const struct sampled_binary *a = left, *b = right;

	if (sampled_binary__samples(a) != sampled_binary__samples(b))
		return compare(sampled_binary__samples(b), sampled_binary__samples(a));
	if (a->hits.all != b->hits.all)
		return compare(b->hits.all, a->hits.all);
	return strcmp(a->image.path, b->image.path) ?:
		       memcmp(&a->image.id, &b->image.id, sizeof(a->image.id));
}

int totals__read(struct totals *totals, const struct totals_request *request, struct error *err)
{
	struct job job = { .totals = totals,
			   .request = request,
			   .paths.skipped = request->skip_bad ? &totals->skipped : NULL,
			   .lock = PTHREAD_MUTEX_INITIALIZER };
	int ret = request->nr_paths ? 0 : datafile_paths__add(&job.paths, "perf.data", err);

	for (size_t i = 0; !ret && i < request->nr_paths; i++)
		ret = datafile_paths__add(&job.paths, request->paths[i], err);
	totals__index(totals);
	if (!ret)
		ret = job__run(&job, err);
	ret = totals__drop_failed(totals, err) ?: ret;
	datafile_paths__exit(&job.paths);
	hashmap__exit(&totals->index);
	vec__sort(&totals->binaries, by_samples);
	return ret;
}

void totals__exit(struct totals *totals)
{
	vec__for_each(&totals->inputs, input) {
		datafile__exit(&input->rec);
		free(input->chosen);
	}
	vec__exit(&totals->inputs);
	texts__exit(&totals->skipped);
	vec__for_each(&totals->binaries, binary)
		runs__exit(&binary->runs);
	vec__exit(&totals->binaries);
	strtab__exit(&totals->strings);
}

static u64 totals__chosen(const struct totals *totals)
{
	return totals->samples - totals->malformed - totals->other_events;
}

double totals__share(const struct totals *totals, u64 samples)
{
	return samples ? 100.0 * samples / totals__chosen(totals) : 0;
}

double totals__mapped(const struct totals *totals)
{
	u64 unmapped = totals->discards.unmapped;

	return unmapped ?
		       100 - 100.0 * unmapped / (totals__chosen(totals) - totals->discards.kernel) :
		       100;
}
