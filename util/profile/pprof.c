// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <linux/kernel.h>
#include "util/base/bytes.h"
#include "util/profile/pprof.h"

void pprof__exit(struct pprof *pprof)
{
	vec__for_each(&pprof->columns, column)
		vec__exit(&column->values);
	vec__exit(&pprof->columns);
	vec__exit(&pprof->mappings);
	vec__exit(&pprof->functions);
	vec__exit(&pprof->locations);
	vec__exit(&pprof->samples);
	vec__exit(&pprof->lines);
	vec__exit(&pprof->stacks);
	vec__exit(&pprof->labels);
	strtab__exit(&pprof->strings);
	strtab__exit(&pprof->mapping_keys);
	strtab__exit(&pprof->function_keys);
	strtab__exit(&pprof->location_keys);
	strtab__exit(&pprof->sample_keys);
	*pprof = (struct pprof){};
}

u64 pprof__string(struct pprof *pprof, const char *text)
{
	/* The format wants string 0 to be empty. */
	if (!pprof->strings.strings.nr)
		strtab__intern(&pprof->strings, "");
	return strtab__id(strtab__intern(&pprof->strings, text));
}

void pprof__add_column(struct pprof *pprof, const char *name, const char *unit)
{
	struct pprof_column *column = vec__add(&pprof->columns);

	column->name = pprof__string(pprof, name);
	column->unit = pprof__string(pprof, unit);
}

const struct pprof_column *pprof__find_column(const struct pprof *pprof, const char *name)
{
	vec__for_each(&pprof->columns, column)
		if (!strcmp(pprof__text(pprof, column->name), name))
			return column;
	return NULL;
}

static bool is_for_go(const struct pprof *pprof, const struct pprof_column *column)
{
	const char *name = pprof__text(pprof, column->name),
		   *unit = pprof__text(pprof, column->unit);

	return (!strcmp(name, PPROF_SAMPLES) && !strcmp(unit, "count")) ||
	       (!strcmp(name, PPROF_CPU) && !strcmp(unit, "nanoseconds"));
}

const struct pprof_column *pprof__calls(const struct pprof *pprof)
{
	vec__for_each(&pprof->columns, column)
		if (is_for_go(pprof, column))
			return column;
	return NULL;
}

/* Append the @size bytes of words at @data to @key. The ULEB128 of a number above 0 has no NUL. */
static void key__add(struct bytes *key, const void *data, size_t size)
{
	const u64 *words = data;

	for (size_t i = 0; i < size / sizeof(*words); i++) {
		bytes__add_uleb(key, (words[i] >> 32) + 1);
		bytes__add_uleb(key, (words[i] & UINT32_MAX) + 1);
	}
}

/* Return the id of the item whose contents are @key, which is freed. A new item has the next id. */
static u64 key__to_id(struct bytes *key, struct strtab *keys)
{
	u64 id = strtab__id(strtab__intern_len(keys, (const char *)key->v, key->nr)) + 1;

	vec__exit(key);
	return id;
}

u64 pprof__mapping(struct pprof *pprof, struct pprof_mapping mapping)
{
	struct bytes key = {};
	u64 id;

	key__add(&key, &mapping, sizeof(mapping));
	id = key__to_id(&key, &pprof->mapping_keys);
	if (id > pprof->mappings.nr)
		vec__push(&pprof->mappings, mapping);
	return id;
}

u64 pprof__function(struct pprof *pprof, struct pprof_function function)
{
	struct bytes key = {};
	u64 id;

	key__add(&key, &function, sizeof(function));
	id = key__to_id(&key, &pprof->function_keys);
	if (id > pprof->functions.nr)
		vec__push(&pprof->functions, function);
	return id;
}

u64 pprof__location(struct pprof *pprof, u64 mapping, u64 address, const struct pprof_line *lines,
		    size_t nr)
{
	struct bytes key = {};
	u64 id;

	key__add(&key, (u64[]){ mapping, address }, 2 * sizeof(u64));
	key__add(&key, lines, nr * sizeof(*lines));
	id = key__to_id(&key, &pprof->location_keys);
	if (id > pprof->locations.nr) {
		vec__push(&pprof->locations, { mapping, address, pprof->lines.nr, nr });
		vec__append(&pprof->lines, lines, nr);
	}
	return id;
}

static u64 add_up(u64 a, u64 b)
{
	return min_t(u64, count__add(a, b), INT64_MAX);
}

void pprof__add_sample(struct pprof *pprof, const u64 *stack, size_t nr,
		       const struct pprof_label *labels, size_t nr_labels, const u64 *values)
{
	struct bytes key = {};
	u64 id;

	key__add(&key, &(u64){ nr }, sizeof(u64));
	key__add(&key, stack, nr * sizeof(*stack));
	key__add(&key, labels, nr_labels * sizeof(*labels));
	id = key__to_id(&key, &pprof->sample_keys);
	if (id > pprof->samples.nr) {
		vec__push(&pprof->samples, { pprof->stacks.nr, nr, pprof->labels.nr, nr_labels });
		vec__append(&pprof->stacks, stack, nr);
		vec__append(&pprof->labels, labels, nr_labels);
		vec__for_each(&pprof->columns, column)
			vec__push(&column->values, 0);
	}
	vec__for_each(&pprof->columns, column)
		column->values.v[id - 1] = add_up(column->values.v[id - 1], *values++);
}

double pprof__weight(const struct pprof *pprof)
{
	const struct pprof_column *column = pprof__calls(pprof);
	double sum = 0;

	for (size_t i = 0; column && i < column->values.nr; i++)
		sum += column->values.v[i];
	return sum;
}

/* The state of adding one profile to another. Only what a remaining sample uses is copied. */
struct adder {
	struct pprof *sum;
	const struct pprof *src;
	u64 *strings,
		*locations; /* by position in @src: the same item in @sum, or 0 until needed */
};

static u64 adder__string(struct adder *adder, u64 string)
{
	if (string && !adder->strings[string])
		adder->strings[string] = pprof__string(adder->sum, pprof__text(adder->src, string));
	return adder->strings[string];
}

static u64 adder__mapping(struct adder *adder, u64 id)
{
	struct pprof_mapping mapping;

	if (!id)
		return 0;
	mapping = adder->src->mappings.v[id - 1];
	mapping.file = adder__string(adder, mapping.file);
	mapping.build_id = adder__string(adder, mapping.build_id);
	return pprof__mapping(adder->sum, mapping);
}

static u64 adder__function(struct adder *adder, u64 id)
{
	struct pprof_function function = adder->src->functions.v[id - 1];

	function.name = adder__string(adder, function.name);
	function.system_name = adder__string(adder, function.system_name);
	function.file = adder__string(adder, function.file);
	return pprof__function(adder->sum, function);
}

static u64 adder__location(struct adder *adder, u64 id)
{
	const struct pprof_location *location = &adder->src->locations.v[id - 1];
	u64 *copy = &adder->locations[id - 1];
	VEC(struct pprof_line) lines = {};

	if (*copy)
		return *copy;
	for (size_t i = 0; i < location->nr; i++) {
		struct pprof_line line = adder->src->lines.v[location->first + i];

		line.function = adder__function(adder, line.function);
		vec__push(&lines, line);
	}
	*copy = pprof__location(adder->sum, adder__mapping(adder, location->mapping),
				location->address, lines.v, lines.nr);
	vec__exit(&lines);
	return *copy;
}

static void adder__sample(struct adder *adder, const struct pprof_sample *sample, const u64 *values)
{
	VEC(struct pprof_label) labels = {};
	VEC(u64) stack = {};

	for (size_t i = 0; i < sample->nr; i++)
		vec__push(&stack, adder__location(adder, adder->src->stacks.v[sample->first + i]));
	for (size_t i = 0; i < sample->nr_labels; i++) {
		struct pprof_label label = adder->src->labels.v[sample->first_label + i];

		label.key = adder__string(adder, label.key);
		label.text = adder__string(adder, label.text);
		label.unit = adder__string(adder, label.unit);
		vec__push(&labels, label);
	}
	pprof__add_sample(adder->sum, stack.v, stack.nr, labels.v, labels.nr, values);
	vec__exit(&labels);
	vec__exit(&stack);
}

/* Return the column of @src that has the name and the unit of @column of @sum, or NULL. */
static const struct pprof_column *counterpart(const struct pprof *sum,
					      const struct pprof_column *column,
					      const struct pprof *src)
{
	const struct pprof_column *found = pprof__find_column(src, pprof__text(sum, column->name));

	return found && !strcmp(pprof__text(src, found->unit), pprof__text(sum, column->unit)) ?
		       found :
		       NULL;
}

/*
 * Keep the columns of @sum that @src has too, and point @from at those of @src. Return false, with
 * no change, if Go could read none of them.
 */
static bool pprof__match_columns(struct pprof *sum, const struct pprof *src,
				 const struct pprof_column **from)
{
	bool usable = false;
	size_t kept = 0;

	if (!sum->columns.nr) {
		vec__for_each(&src->columns, column)
			pprof__add_column(sum, pprof__text(src, column->name),
					  pprof__text(src, column->unit));
		sum->default_column = pprof__string(sum, pprof__text(src, src->default_column));
	}
	vec__for_each(&sum->columns, column)
		usable |= is_for_go(sum, column) && counterpart(sum, column, src);
	if (!usable)
		return false;
	vec__for_each(&sum->columns, column) {
		from[kept] = counterpart(sum, column, src);
		if (from[kept])
			sum->columns.v[kept++] = *column;
		else
			vec__exit(&column->values);
	}
	sum->columns.nr = kept;
	if (!pprof__find_column(sum, pprof__text(sum, sum->default_column)))
		sum->default_column = 0;
	return true;
}

static u64 weighted(u64 value, double weight)
{
	long double product = roundl((long double)value * weight);

	return product < (long double)INT64_MAX ? (u64)product : INT64_MAX;
}

int pprof__add(struct pprof *sum, const struct pprof *src, const char *path, double weight,
	       struct error *err)
{
	const struct pprof_column *from[PPROF_MAX_COLUMNS];
	struct adder adder = { .sum = sum, .src = src };

	if (!pprof__match_columns(sum, src, from))
		return error__set(
			err, -EINVAL,
			"%s: has neither samples nor CPU time in common with those before it; the two cannot be added up",
			path);
	sum->period = max(sum->period, src->period);
	sum->duration = add_up(sum->duration, src->duration);
	if (src->start_time && (!sum->start_time || src->start_time < sum->start_time))
		sum->start_time = src->start_time;

	adder.strings = xcalloc(src->strings.strings.nr + 1, sizeof(u64));
	adder.locations = xcalloc(src->locations.nr + 1, sizeof(u64));
	/* The viewer takes the first mapping for the program. */
	if (!sum->mappings.nr && src->mappings.nr)
		adder__mapping(&adder, 1);
	for (size_t i = 0; i < src->samples.nr; i++) {
		u64 values[PPROF_MAX_COLUMNS] = {}, any = 0;

		for (size_t column = 0; column < sum->columns.nr; column++) {
			values[column] = weighted(from[column]->values.v[i], weight);
			any |= values[column];
		}
		if (any)
			adder__sample(&adder, &src->samples.v[i], values);
	}
	free(adder.locations);
	free(adder.strings);
	return 0;
}

/* The state of turning stacks into counts by line. */
struct viewer {
	const struct pprof *pprof;
	struct profile *profile;
	const struct profile_name **names; /* by function id; NULL until needed */
	VEC(struct pprof_line) frames; /* of the current sample, the innermost first */
};

/* Function 0 stands for all code that has no symbols. */
static const struct profile_name *viewer__name(struct viewer *viewer, u64 id)
{
	const struct pprof *pprof = viewer->pprof;
	const struct pprof_function *function = id ? &pprof->functions.v[id - 1] : NULL;

	if (viewer->names[id])
		return viewer->names[id];
	viewer->names[id] = profile__name(
		viewer->profile, function ? pprof__text(pprof, function->name) : "[unknown]", NULL);
	if (function)
		profile__set_source(viewer->profile, viewer->names[id],
				    pprof__text(pprof, function->file), function->start_line);
	return viewer->names[id];
}

static struct profile_loc viewer__loc(const struct viewer *viewer, struct pprof_line frame)
{
	u64 start = frame.function ? viewer->pprof->functions.v[frame.function - 1].start_line : 0;

	return (struct profile_loc){ .offset = (frame.line - start) & PROFILE_MAX_OFFSET };
}

/* List the frames of the innermost @depth locations of @sample. */
static void viewer__list_frames(struct viewer *viewer, const struct pprof_sample *sample,
				size_t depth)
{
	const struct pprof *pprof = viewer->pprof;

	viewer->frames.nr = 0;
	for (size_t i = 0; i < min(depth, sample->nr) && viewer->frames.nr < PROFILE_MAX_DEPTH;
	     i++) {
		const struct pprof_location *location =
			&pprof->locations.v[pprof->stacks.v[sample->first + i] - 1];

		if (location->nr)
			vec__append(&viewer->frames, pprof->lines.v + location->first,
				    min(location->nr, PROFILE_MAX_DEPTH - viewer->frames.nr));
		else
			vec__add(&viewer->frames);
	}
}

/* Add @count to the line of the innermost frame, as inlined into the others. */
static void viewer__add_cost(struct viewer *viewer, u64 count)
{
	const struct pprof_line *frame = &viewer->frames.v[viewer->frames.nr - 1];
	struct profile *profile = viewer->profile;
	struct profile_func *func = profile__func(profile, viewer__name(viewer, frame->function));
	struct profile_line *line;

	for (; frame > viewer->frames.v; frame--)
		func = profile__inlined(profile, func, viewer__loc(viewer, *frame),
					viewer__name(viewer, frame[-1].function));
	line = profile__line(profile, func, viewer__loc(viewer, *frame));
	line->count = count__add(line->count, count);
}

/* Add @count calls of frame @inner by the frame around it. Returns the function that is called. */
static struct profile_func *viewer__add_calls(struct viewer *viewer, size_t inner, u64 count)
{
	const struct pprof_line *frames = viewer->frames.v + inner;
	const struct profile_name *callee = viewer__name(viewer, frames[0].function);
	struct profile *profile = viewer->profile;
	struct profile_func *caller = profile__func(profile,
						    viewer__name(viewer, frames[1].function));

	profile__add_calls(profile, profile__line(profile, caller, viewer__loc(viewer, frames[1])),
			   callee, count);
	return profile__func(profile, callee);
}

void pprof__to_profile(const struct pprof *pprof, struct profile *profile)
{
	const struct pprof_column *instructions = pprof__find_column(pprof, PPROF_INSTRUCTIONS);
	const struct pprof_column *calls = pprof__calls(pprof), *costs = instructions ?: calls;
	struct viewer viewer = { pprof, profile,
				 .names = xcalloc(pprof->functions.nr + 1, sizeof(void *)) };

	for (size_t i = 0; calls && i < pprof->samples.nr; i++) {
		const struct pprof_sample *sample = &pprof->samples.v[i];
		struct profile_func *callee;
		size_t inlined;

		if (!sample->nr)
			continue;
		viewer__list_frames(&viewer, sample, instructions ? sample->nr : 1);
		if (costs->values.v[i])
			viewer__add_cost(&viewer, costs->values.v[i]);
		inlined = instructions ? 0 : viewer.frames.nr - 1;
		viewer__list_frames(&viewer, sample, 2);
		if (!calls->values.v[i] || viewer.frames.nr < inlined + 2)
			continue;
		callee = viewer__add_calls(&viewer, inlined, calls->values.v[i]);
		/* In Go's own files a call is weighed by the callee's time, and not counted. */
		if (instructions)
			callee->head = count__add(callee->head, calls->values.v[i]);
	}
	profile__sum_totals(profile);
	vec__exit(&viewer.frames);
	free(viewer.names);
}
