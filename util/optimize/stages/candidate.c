// SPDX-License-Identifier: GPL-2.0
#include "util/convert/emit.h"
#include "util/optimize/stages/candidate.h"
#include "util/optimize/recipe/result.h"

struct candidate {
	const struct training *training;
	struct result result;
	const struct trained *binaries[RESULT_MAX_PROFILES]; /* for each of result.profiles */
	struct strtab listed; /* the absolute paths of the files that have an entry */
};

/* The compiler that the profile of @trained was made for, as the build ran it; or NULL. */
static const struct toolchain *trained__toolchain(const struct trained *trained,
						  const struct journal *journal)
{
	const struct toolchain *built = &trained->profile.build.toolchain;
	const struct toolchain *found = NULL;

	vec__for_each(journal, call)
		if (call->toolchain.compiler == built->compiler &&
		    sources__has_call(&trained->sources, call) &&
		    (!found || call->toolchain.release == built->release))
			found = &call->toolchain;
	return found;
}

static int candidate__add_profile(struct candidate *candidate, const struct trained *trained,
				  const char *folder, struct error *err)
{
	const struct training *training = candidate->training;
	const struct toolchain *toolchain = trained__toolchain(trained, &training->build->journal);
	const char *name = basename(trained->profile.path);
	struct result *result = &candidate->result;
	struct result_profile *profile;

	if (!toolchain) {
		messages__warn(
			training->messages,
			"%s gets no profile: its hot code is from %s, which the build did not run",
			trained->ran_as, compiler__name(trained->profile.build.toolchain.compiler));
		return 0;
	}
	vec__for_each(&result->profiles, earlier) {
		if (toolchain->compiler == COMPILER_GO &&
		    earlier->toolchain.compiler == COMPILER_GO) {
			messages__note(training->messages,
				       "Go takes one profile for a build, so %s gets %s.",
				       trained->ran_as, earlier->name);
			return 0;
		}
	}
	candidate->binaries[result->profiles.nr] = trained;
	profile = vec__add(&result->profiles);
	profile->toolchain = *toolchain;
	profile->name = xstrdup(name);
	variant__add_flags(result->variant, toolchain, trained->profile.build.traits,
			   &profile->flags);
	return path__copy(trained->profile.path, path__format("%s/%s", folder, name).str, err);
}

static void candidate__add_entry(struct candidate *candidate, struct result_entry entry,
				 const char *key)
{
	entry.key = xstrdup(key);
	vec__push(&candidate->result.entries, entry);
}

/* List a source of @call or, with NULL, an included file. */
static void candidate__add_file(struct candidate *candidate, const struct journal_entry *call,
				const char *path)
{
	enum entry_kind kind = call ? ENTRY_SOURCE : ENTRY_INCLUDE;
	const char *key = result__key(path, candidate->training->builder->root.str);
	struct result_entry entry = { .kind = kind };

	/* A source that the build has removed again is listed all the same. */
	if (strtab__find(&candidate->listed, path) || strchr(key, '\n') ||
	    (source__checksum(path, &entry.checksum) && kind != ENTRY_SOURCE))
		return;
	for (size_t i = 0; i < candidate->result.profiles.nr; i++) {
		const struct sources *sources = &candidate->binaries[i]->sources;

		/* Of the compilers that built one binary, only one can read its profile. */
		if (call &&
		    call->toolchain.compiler != candidate->result.profiles.v[i].toolchain.compiler)
			continue;
		if (strtab__find(&sources->units, path) ||
		    ((kind == ENTRY_INCLUDE || sources->has_rust) &&
		     strtab__find(&sources->files, path)))
			entry.profiles |= 1ULL << i;
	}
	strtab__intern(&candidate->listed, path);
	candidate__add_entry(candidate, entry, key);
}

/* With LTO the link generates the code, and needs the profile too. */
static void candidate__add_link(struct candidate *candidate, const struct journal_entry *call)
{
	struct result_entry entry = { .kind = ENTRY_LINK };
	const char *name = basename(call->output.v[0]);
	char text[BUILD_ID_TEXT_SIZE];

	for (size_t i = 0; i < candidate->result.profiles.nr; i++)
		if (!strcmp(build_id__text(&candidate->binaries[i]->id, text), call->build_id.v[0]))
			entry.profiles |= 1ULL << i;
	vec__for_each(&candidate->result.entries, known) {
		if (known->kind == ENTRY_LINK && !strcmp(known->key, name)) {
			known->profiles |= entry.profiles;
			return;
		}
	}
	if (entry.profiles && !strchr(name, '\n'))
		candidate__add_entry(candidate, entry, name);
}

static void candidate__list_files(struct candidate *candidate, const struct journal *plain)
{
	const struct training *training = candidate->training;

	vec__for_each(&training->build->journal, call) {
		vec__for_each(&call->sources, source)
			candidate__add_file(candidate, call, *source);
		if (call->build_id.nr)
			candidate__add_link(candidate, call);
	}
	vec__for_each(plain, call)
		vec__for_each(&call->sources, source)
			candidate__add_file(candidate, call, *source);
	for (size_t i = 0; i < candidate->result.profiles.nr; i++)
		vec__for_each(&candidate->binaries[i]->sources.files.strings, file)
			if (path__below(*file, training->builder->root.str))
				candidate__add_file(candidate, NULL, *file);
}

static int result__save(struct result *result, const char *folder, u32 *stamp, struct error *err)
{
	return result__write(result, folder, err) ?: result__stamp(result, folder, stamp, err);
}

int candidate__write(const struct training *training, const struct journal *plain,
		     const struct variant *variant, const char *folder, u32 *stamp,
		     struct error *err)
{
	struct candidate candidate = { training, .result.variant = variant };
	int ret = path__make_folder(folder, err);

	vec__for_each(&training->binaries, trained)
		if (!ret && trained->profile.path)
			ret = candidate__add_profile(&candidate, trained, folder, err);
	if (!ret) {
		candidate__list_files(&candidate, plain);
		ret = result__save(&candidate.result, folder, stamp, err);
	}
	strtab__exit(&candidate.listed);
	result__exit(&candidate.result);
	return ret;
}

/* The profile that the link of @trained got, as a bit; or 0. */
static u64 trained__profile(const struct trained *trained, const struct journal *journal,
			    const struct result *result)
{
	char text[BUILD_ID_TEXT_SIZE];

	build_id__text(&trained->id, text);
	vec__for_each(journal, call) {
		const struct result_entry *entry = texts__has(&call->build_id, text) ?
							   result__find_link(result,
									     call->output.v[0]) :
							   NULL;

		if (entry)
			return entry->profiles & -entry->profiles;
	}
	return 0;
}

/* Write the files of the layout of @trained, whose names start with @stem. */
static int trained__write_layout(const struct trained *trained, struct training *training,
				 const char *stem, struct error *err)
{
	struct path order = path__format("%s" ORDER_SUFFIX, stem);
	struct path blocks = path__format("%s" BLOCKS_SUFFIX, stem);
	bool has_blocks = training->build->recorded->layout == LAYOUT_BLOCKS;
	struct convert_options opts = {
		.output = has_blocks ? blocks.str : order.str,
		.format = output_format__find(has_blocks ? "propeller" : "lld-order"),
		.propeller.order_path = order.str,
	};
	struct converted written;
	int ret = training__convert(training, trained, opts, &written, err);

	if (!ret)
		converted__exit(&written);
	return ret;
}

/* A binary that cannot be laid out, as another compiler built it, keeps just its profile. */
static int result__add_layout(struct result *result, struct training *training, const char *folder,
			      struct error *err)
{
	error__format(err, -ENODATA, "the training ran no binary that has a profile");
	result->layout = training->build->recorded;
	vec__for_each(&training->binaries, trained) {
		u64 profile = trained__profile(trained, &training->build->journal, result);
		const char *name;
		int ret;

		if (!trained->binary || trained->samples < FEWEST_SAMPLES ||
		    !(profile & ~result->laid_out))
			continue;
		name = result->profiles.v[__builtin_ctzll(profile)].name;
		ret = trained__write_layout(trained, training,
					    path__format("%s/%s", folder, name).str, err);
		if (ret && ret != -ENODATA)
			return ret;
		result->laid_out |= ret ? 0 : profile;
	}
	return result->laid_out ? 0 : -ENODATA;
}

int candidate__write_layout(struct training *training, const char *base, const char *folder,
			    u32 *stamp, struct error *err)
{
	struct result result = {};
	int ret = result__read(&result, base, err) ?: path__make_folder(folder, err);

	for (size_t i = 0; !ret && i < result.profiles.nr; i++)
		ret = path__copy(result__path(base, result.profiles.v[i].name).str,
				 path__format("%s/%s", folder, result.profiles.v[i].name).str, err);
	if (!ret)
		ret = result__add_layout(&result, training, folder, err);
	if (!ret)
		ret = result__save(&result, folder, stamp, err);
	result__exit(&result);
	return ret;
}
