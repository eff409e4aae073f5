// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <linux/string.h>
#include "util/convert/assess.h"
#include "util/convert/emit.h"
#include "util/convert/match.h"
#include "util/convert/privileges.h"
#include "util/optimize/drift/adapt.h"
#include "util/optimize/intercept/symbols.h"
#include "util/optimize/stages/handover.h"
#include "util/optimize/stages/training.h"
#include "util/symbol/dwarf-file.h"
#include "util/symbol/locate.h"

/* The traits in which the labels of two builds differ so that their counts cannot be added up. */
#define LABEL_TRAITS (TRAIT_PROBES | TRAIT_FLOW_SENSITIVE)
/* A binary that the folder of symbols lacks is mentioned if it has this percentage of the samples. */
#define MENTIONED_PERCENT 10

struct reader {
	struct production *production;
	const struct optimize_request *request;
	struct path folder; /* The conversions are written here. */
	struct convert_options recordings;
	struct conversion conversion;
	u64 own_samples; /* These are in binaries that could be found. */
};

static void producers__add_unit(Dwarf_Die *unit, void *ctx)
{
	struct producer found = producer__parse(die__string(unit, DW_AT_producer) ?: "");
	struct producer *known = (struct producer *)ctx + found.toolchain.compiler;
	unsigned int lto = (known->traits | found.traits) & TRAIT_LTO;

	if (!known->toolchain.compiler || !known->level || producer__has(known, TRAIT_UNOPTIMIZED))
		*known = found;
	known->traits |= lto;
}

int producers__read(struct producer producers[COMPILER_GO + 1], const char *binary,
		    struct error *err)
{
	memset(producers, 0, (COMPILER_GO + 1) * sizeof(*producers));
	return dwarf_file__for_each_unit(binary, producers__add_unit, producers, err);
}

static void contribution__delete(struct contribution *contribution)
{
	anchored_profile__exit(&contribution->anchored);
	probe_places__exit(&contribution->probes);
	free(contribution->label);
	free(contribution->binary);
	free(contribution);
}

struct contribution *production__add(struct production *production, enum origin origin,
				     const char *path)
{
	struct contribution *added = xcalloc(1, sizeof(*added));
	u32 checksum = 0;

	path__checksum(path, false, &checksum, NULL);
	production->checksum = crc32(production->checksum, (const u8 *)&checksum, sizeof(checksum));
	added->origin = origin;
	vec__push(&production->list, added);
	return added;
}

/* The name of the binary that the profile at @path seems to be for: app.afdo and app@gcc.afdo give app. */
static char *binary_of_profile(const char *path)
{
	const char *name = basename(path);
	const char *end = strchr(name, '@') ?: strrchr(name, '.') ?: strchr(name, '\0');

	return xstrndup(name, end - name);
}

static int production__add_file(struct production *production, const char *path, struct error *err)
{
	struct contribution *added = production__add(production, ORIGIN_FILE, path);
	int ret = anchored_profile__read(&added->anchored, path, err);

	added->label = xstrdup(path);
	added->binary = binary_of_profile(path);
	added->date = UINT64_MAX;
	if (added->anchored.format == PROFILE_PPROF)
		added->compiler = COMPILER_GO;
	else if (profile_format__is_gcov(added->anchored.format))
		added->compiler = COMPILER_GCC;
	return ret;
}

/* A damaged result adds nothing. */
static void production__add_existing(struct production *production,
				     const struct optimize_request *request)
{
	struct result *result = &production->existing;
	const char *folder = request->folder;
	struct error why;
	u32 stamp;

	if (!path__exists(result__path(folder, MANIFEST).str))
		return;
	if (result__read(result, folder, &why) || result__stamp(result, folder, &stamp, &why)) {
		messages__warn(request->messages, "the existing result is left out: %s", why.msg);
		result__exit(result);
	}
	for (size_t i = 0; i < result->profiles.nr; i++) {
		const struct result_profile *profile = &result->profiles.v[i];
		struct contribution *added = production__add(
			production, ORIGIN_RESULT, result__path(folder, profile->name).str);

		added->label = xasprintf("%s/%s", folder, profile->name);
		added->binary = binary_of_profile(profile->name);
		added->compiler = profile->toolchain.compiler;
		added->traits = flags__traits(&profile->flags, added->compiler);
		added->is_minor = strchr(profile->name, '@');
		if (result__read_anchored(result, folder, i, &added->anchored, &why)) {
			messages__warn(request->messages, "%s is left out: %s", added->label,
				       why.msg);
			contribution__delete(production->list.v[--production->list.nr]);
		}
	}
}

/* Add the profile of @binary for the compiler @minor or, with NULL, for that of most of its code. */
static int reader__convert(struct reader *reader, const struct sampled_binary *sampled,
			   struct binary *binary, const struct source_index *index,
			   const struct toolchain *minor, struct error *err)
{
	struct path path = handover__profile(reader->folder.str, reader->production->list.nr);
	struct convert_options opts = { .output = path.str, .target.base_names = true };
	struct conversion *conversion = &reader->conversion;
	char hex[BUILD_ID_TEXT_SIZE];
	const struct converted *converted;
	struct contribution *added;
	int ret;

	if (minor)
		convert_options__set_compiler(&opts, minor);
	ret = emit__profile(conversion, sampled, binary, &opts, err);
	if (ret)
		return ret;
	converted = &conversion->profiles.v[conversion->profiles.nr - 1];
	added = production__add(reader->production, ORIGIN_RECORDINGS, opts.output);
	added->binary = xstrdup(index->binary ?: basename(sampled->image.path));
	added->label = xasprintf("%s (build id %.8s)", added->binary,
				 build_id__text(&binary->id, hex));
	added->compiler = minor ? minor->compiler : converted->build.toolchain.compiler;
	added->traits = converted->build.traits;
	added->is_minor = minor;
	added->date = index->date;
	added->samples = sampled_binary__samples(sampled);
	added->sufficiency = 1 / converted__run_longer(converted);
	ret = anchored_profile__read(&added->anchored, opts.output, err);
	if (!ret && added->anchored.profile.probes)
		ret = probe_places__read(&added->probes, binary, &added->anchored.profile, err);
	return ret ?: anchored_profile__anchor(&added->anchored, binary, index, err);
}

static int reader__convert_all(struct reader *reader, const struct sampled_binary *sampled,
			       struct binary *binary, const struct source_index *index,
			       struct error *err)
{
	struct producer producers[COMPILER_GO + 1];
	enum compiler major;
	int ret = reader__convert(reader, sampled, binary, index, NULL, err);

	if (!ret)
		ret = producers__read(producers, (binary->debug_file ?: binary->file)->path, err);
	if (ret)
		return ret;
	major = reader->production->list.v[reader->production->list.nr - 1]->compiler;
	for (enum compiler each = COMPILER_GCC; !ret && each <= COMPILER_GO; each++) {
		if (each != major && producers[each].toolchain.compiler)
			ret = reader__convert(reader, sampled, binary, index,
					      &producers[each].toolchain, err);
		ret = ret == -ENODATA ? 0 : ret;
	}
	return ret;
}

/*
 * Open the binary of @sampled, or set *@binary to NULL if it is none of the project's. Without a folder
 * of symbols, it may be any that has debug information.
 */
static int reader__open(const struct reader *reader, const struct sampled_binary *sampled,
			struct binary **binary, struct source_index *index, struct error *err)
{
	const struct image *image = &sampled->image;
	const char *symbols = reader->request->symbols;
	struct elf_file *stored = locate__in_symbols(symbols, &image->id);
	struct binary_query query = { stored ? stored->path : image->path, &image->id,
				      .symbols = symbols };
	char hex[BUILD_ID_TEXT_SIZE];
	struct path path;
	bool is_found = stored ||
			(!symbols && image->id.size && !match__is_runtime_library(image->path));

	is_found = is_found && !binary__find(&query, binary, NULL);
	elf_file__close(stored);
	if (is_found)
		binary__load(*binary);
	if (!is_found || !binary__has_debuginfo(*binary, NULL)) {
		if (is_found)
			binary__close(*binary);
		*binary = NULL;
		return 0;
	}
	path = symbols__path(symbols ?: "/dev/null", build_id__text(&(*binary)->id, hex),
			     SOURCE_INDEX_SUFFIX);
	return path__exists(path.str) ? source_index__read(index, path.str, err) : 0;
}

static void reader__tell_missing(const struct reader *reader, const struct sampled_binary *sampled)
{
	double share = totals__share(&reader->conversion.totals, sampled_binary__samples(sampled));
	struct error why;

	if (!reader->request->symbols || share < MENTIONED_PERCENT ||
	    match__is_runtime_library(sampled->image.path))
		return;
	locate__not_in_symbols(sampled->image.path, &sampled->image.id, reader->request->symbols,
			       &why);
	messages__warn(reader->request->messages, "%.0f%% of the samples are left out: %s", share,
		       why.msg);
}

static int reader__add_binary(struct reader *reader, const struct sampled_binary *sampled,
			      struct error *err)
{
	u64 samples = sampled_binary__samples(sampled);
	struct source_index index = {};
	struct binary *binary;
	int ret = reader__open(reader, sampled, &binary, &index, err);

	if (!binary) {
		reader__tell_missing(reader, sampled);
		return ret;
	}
	reader->own_samples += samples;
	if (!ret && samples >= FEWEST_SAMPLES)
		ret = reader__convert_all(reader, sampled, binary, &index, err);
	binary__close(binary);
	source_index__exit(&index);
	return ret;
}

static int reader__refuse(const struct reader *reader, struct error *err)
{
	if (reader->own_samples || reader->conversion.totals.samples < FEWEST_SAMPLES)
		return error__set(
			err, -ENODATA,
			"too little data: the recordings have %" PRIu64
			" samples of the program, and a profile takes at least %d of one binary; record it for longer, while it is busy",
			reader->own_samples, FEWEST_SAMPLES);
	if (reader->request->symbols)
		error__format(
			err, -ENODATA,
			"the recordings are of another program, or of a release that %s lacks",
			reader->request->symbols);
	else
		error__format(err, -ENODATA,
			      "no recorded binary was found with its debug information");
	match__list_binaries(&reader->conversion.totals, err);
	error__append(
		err,
		"; give --symbols the folder that 'perf autofdo build --symbols' wrote for the recorded release");
	return -ENODATA;
}

static int reader__add_recordings(struct reader *reader, struct error *err)
{
	int ret = convert__read(&reader->conversion, &reader->recordings, err);

	vec__for_each(&reader->conversion.totals.binaries, sampled)
		if (!ret && sampled->image.kind == IMAGE_FILE)
			ret = reader__add_binary(reader, sampled, err);
	if (!ret && !reader->production->list.nr)
		return reader__refuse(reader, err);
	return ret;
}

/* This is the part that parses the recorded binaries. It leaves its results in the folder. */
static int reader__hand_over(void *ctx, struct error *err)
{
	const struct reader *outer = ctx;
	struct optimize_request request = *outer->request;
	struct production production = {};
	struct reader reader = { &production, &request, outer->folder,
				 .recordings = outer->recordings };
	struct messages messages = {};
	struct error failure = {};
	int ret;

	request.messages = &messages;
	failure.code = reader__add_recordings(&reader, &failure);
	ret = handover__write(reader.folder.str, &production, &messages, &failure, err);
	conversion__exit(&reader.conversion);
	production__exit(&production);
	messages__exit(&messages);
	return ret;
}

static int reader__add_recordings_confined(struct reader *reader, struct error *err)
{
	struct privileges kept = { .folder = reader->folder.str };
	int ret = path__make_folder(kept.folder, err);

	privileges__allow_reading(&kept, reader->request->symbols);
	vec__for_each(&reader->recordings.inputs, path)
		privileges__allow_reading(&kept, *path);
	if (!ret)
		ret = privileges__run(&kept, reader__hand_over, reader, err);
	return ret   ?:
		       handover__read(kept.folder, reader->production, reader->request->messages,
				      err);
}

static int reader__add_inputs(struct reader *reader, struct error *err)
{
	vec__for_each(&reader->request->profiles, path) {
		enum file_kind kind = file__kind(*path, true);
		int ret = 0;

		if (kind == FILE_PROFILE || kind == FILE_PPROF)
			ret = production__add_file(reader->production, *path, err);
		else
			vec__push(&reader->recordings.inputs, *path);
		if (ret)
			return ret;
	}
	return reader->recordings.inputs.nr ? reader__add_recordings_confined(reader, err) : 0;
}

static int newest_first(const void *left, const void *right)
{
	const struct contribution *a = *(void *const *)left, *b = *(void *const *)right;

	return compare(a->is_minor, b->is_minor) ?:
		       compare(b->date, a->date) ?:
						   strcmp(a->label, b->label);
}

static unsigned int contribution__labels(const struct contribution *contribution)
{
	const struct profile *profile = &contribution->anchored.profile;

	return (profile->probes ? TRAIT_PROBES : 0) |
	       (profile->flow_sensitive ? TRAIT_FLOW_SENSITIVE : 0);
}

static bool contribution__may_be_clangs(const struct contribution *contribution)
{
	return contribution->compiler == COMPILER_CLANG || !contribution->compiler;
}

/* The newest data for Clang decides how the code is labelled. Data with other labels is left out. */
static int production__choose_variant(struct production *production,
				      const struct optimize_request *request, struct error *err)
{
	const struct variant *only = request->only && !variant__is_stage(request->only) ?
					     request->only :
					     NULL;
	const struct variant *variant = only ?: production->existing.variant;
	const struct contribution *newest = NULL;
	unsigned int labels = 0;
	size_t nr = 0;

	vec__for_each(&production->list, each) {
		if (!newest && contribution__may_be_clangs(*each)) {
			newest = *each;
			labels = contribution__labels(newest);
		}
		if (!contribution__may_be_clangs(*each) || contribution__labels(*each) == labels) {
			production->list.v[nr++] = *each;
			continue;
		}
		messages__warn(
			request->messages,
			"%s is left out: its code is labelled in another way than that of %s",
			(*each)->label, newest->label);
		contribution__delete(*each);
	}
	production->list.nr = nr;

	if (variant && (variant->traits & LABEL_TRAITS) == labels &&
	    (only || variant->releases[production->list.v[0]->compiler]))
		production->variant = variant;
	else if (only)
		return error__set(
			err, -EINVAL,
			"the variant '%s' needs a training of its own; leave --variant out",
			variant->name);
	else
		production->variant = variant__find(labels & TRAIT_PROBES ? "probes" : "profile");
	return 0;
}

int production__read(struct production *production, const struct optimize_request *request,
		     const char *temp, struct error *err)
{
	struct reader reader = { production, request,
				 .folder = path__format("%s/converted", temp) };
	int ret = locate__check_symbols(request->symbols, err) ?: reader__add_inputs(&reader, err);

	vec__exit(&reader.recordings.inputs);
	if (ret)
		return ret;
	vec__sort(&production->list, newest_first);
	production__add_existing(production, request);
	return production__choose_variant(production, request, err);
}

void production__exit(struct production *production)
{
	vec__for_each(&production->list, each)
		contribution__delete(*each);
	vec__exit(&production->list);
	result__exit(&production->existing);
}
