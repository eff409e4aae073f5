// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <unistd.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/words.h"
#include "util/optimize/recipe/resolve.h"
#include "util/toolchain/bolt.h"
#include "util/toolchain/dependency-file.h"
#include "util/toolchain/instrumented.h"
#include "util/toolchain/linker.h"
#include "util/toolchain/promoted.h"
#include "util/toolchain/sum.h"
#include "util/toolchain/unique-names.h"

#define LAYOUT_MAX_BYTES (256 << 20)

/* The resolving of one call. Sets of profiles have a bit for each of the result's. */
struct job {
	const struct resolver *resolver;
	const struct result *result;
	const char *program;
	const struct toolchain *toolchain;
	const struct call *call;
	struct resolution *out;
	struct texts keys; /* For each of the call's sources, its key in the result, or "". */
	bool has_new_text; /* A source has changed, or is not listed. */
};

const char *resolved__name(enum resolved outcome)
{
	static const char *const names[NR_RESOLVED] = {
		[RESOLVED_NOT_SAMPLED] = "not-sampled",
		[RESOLVED_PROFILED] = "profiled",
		[RESOLVED_OTHER_RELEASE] = "other-release",
		[RESOLVED_MOVED] = "moved",
		[RESOLVED_NOT_APPLIED] = "not-applied",
		[RESOLVED_OTHER_COMPILER] = "other-compiler",
		[RESOLVED_UNLISTED] = "unlisted",
		[RESOLVED_UNOPTIMIZED] = "unoptimized",
		[RESOLVED_OWN_PROFILE] = "own-profile",
		[RESOLVED_OTHER_TARGET] = "other-target",
		[RESOLVED_TOO_HARD] = "not-understood",
	};

	return names[outcome];
}

/* Those of the result's profiles that are for this call's compiler, and with @exact its release. */
static u64 job__readable_profiles(const struct job *job, bool exact)
{
	u64 profiles = 0;

	for (size_t i = 0; i < job->result->profiles.nr; i++) {
		const struct toolchain *recorded = &job->result->profiles.v[i].toolchain;

		if (exact ? toolchain__same(recorded, job->toolchain) :
			    recorded->compiler == job->toolchain->compiler)
			profiles |= 1ULL << i;
	}
	return profiles;
}

/* The profiles that have the code of this call, whichever compiler they are for. */
static u64 job__find_profiles(struct job *job)
{
	const struct call *call = job->call;
	const struct result_entry *output = NULL;
	bool is_listed = false;
	u64 profiles = 0;

	if (job->resolver->profiles)
		return job->resolver->profiles;
	/* Rust's names are unique, and a crate's generic code is compiled in the crates that use it. */
	if (job->toolchain->compiler == COMPILER_RUSTC)
		return job__readable_profiles(job, false);
	vec__for_each(&call->sources, source) {
		const struct result_entry *entry = NULL;
		struct path real;

		if (realpath(*source, real.str))
			entry = result__find_source(job->result, real.str, job->resolver->root);
		profiles |= entry ? entry->profiles : 0;
		is_listed |= !!entry;
		texts__add(&job->keys, "%s", entry ? entry->key : "");
		if (job->result->layout || (job->result->stages & STAGE_INSTRUMENTED))
			job->has_new_text |= !entry || result_entry__has_drifted(entry, real.str);
	}
	for (size_t i = 0; call->has_intermediates && i < call->objects.nr; i++) {
		const struct result_entry *entry = result__find_link(job->result,
								     call->objects.v[i]);

		profiles |= entry ? entry->profiles : 0;
	}
	if (call->links)
		output = result__find_link(job->result, call->output ?: "a.out");
	if (output)
		return output->profiles;
	if (!is_listed && call->sources.nr)
		job->out->outcome = RESOLVED_UNLISTED;
	return profiles;
}

static struct path job__path(const struct job *job, size_t profile, const char *suffix)
{
	struct path path = result__path(job->resolver->folder,
					job->result->profiles.v[profile].name);

	return path__format("%s%s", path.str, suffix);
}

static int job__name_file(struct job *job, const char *path, struct path *name, struct error *err)
{
	int ret = job->resolver->name_file(job->resolver->ctx, path, name, err);

	if (!ret)
		texts__add(&job->out->names, "%s", name->str);
	return ret;
}

/* A compiler takes one profile, in its own format. The first call to need a sum makes it. */
static int job__sum_profiles(const struct job *job, u64 profiles, const char *path,
			     struct error *err)
{
	struct profile_sum sum = { .fit = true };
	struct texts warnings = {};
	int ret = 0;

	if (path__exists(path))
		return 0;
	if (job->toolchain->compiler == COMPILER_GCC)
		sum.gcc = job->toolchain->release;
	for (size_t i = 0; !ret && i < job->result->profiles.nr; i++)
		if (profiles >> i & 1)
			ret = profile_sum__add(&sum, job__path(job, i, "").str, 1, err);
	if (!ret)
		ret = profile_sum__write(&sum, path, &warnings, err);
	texts__exit(&warnings);
	profile_sum__exit(&sum);
	return ret;
}

/*
 * Whether the static functions in the profile at @path are named after none of the paths that the
 * project's sources have now. Only absolute paths change when a project moves.
 */
static bool job__has_moved(const struct job *job, const struct result_profile *profile,
			   const char *path)
{
	const struct call *call = job->call;
	const char *source = call->sources.nr ? call->sources.v[0] : "";
	const struct result_entry *own = NULL;
	struct texts paths = {};
	struct path real;
	bool has_moved;

	if (*source == '/' && unique_names__hash_paths(call, &profile->flags) &&
	    realpath(source, real.str))
		own = result__find_source(job->result, real.str, job->resolver->root);
	if (!own || strlen(own->key) > strlen(source))
		return false;
	vec__for_each(&job->result->entries, entry) {
		if (entry->kind != ENTRY_SOURCE)
			continue;
		texts__add(&paths, "%.*s%s", (int)(strlen(source) - strlen(own->key)), source,
			   entry->key);
	}
	has_moved = unique_names__match_none(path, &paths);
	texts__exit(&paths);
	return has_moved;
}

static int job__use_profiles(struct job *job, u64 profiles, struct error *err)
{
	const struct result_profile *first = &job->result->profiles.v[__builtin_ctzll(profiles)];
	struct path name, path = job__path(job, __builtin_ctzll(profiles), "");
	bool is_same = toolchain__same(&first->toolchain, job->toolchain);
	struct texts flags = {};
	int ret = 0;

	if (!rewrite__takes_profile(&job->out->rewrite))
		return 0;
	if (!is_same || profiles & (profiles - 1)) {
		path = path__format("%s/sum-%" PRIx64 "-%u", job->resolver->work, profiles,
				    job->toolchain->release);
		ret = job__sum_profiles(job, profiles, path.str, err);
	}
	if (!ret)
		ret = job__name_file(job, path.str, &name, err);
	if (ret)
		return ret;
	if (job__has_moved(job, first, path.str))
		job->out->outcome = RESOLVED_MOVED;
	/* Another release gets its own flags for the same purposes. */
	if (!is_same)
		flags__add(&flags, job->toolchain, BUILD_PROFILED,
			   flags__traits(&first->flags, job->toolchain->compiler));
	rewrite__for_profile(&job->out->rewrite, name.str, is_same ? &first->flags : &flags);
	texts__exit(&flags);
	return 0;
}

/* Read a file of the layout into *@text, with the names that promoted functions have now. */
static int job__read_layout(const struct job *job, const char *path, char separator, char **text,
			    struct error *err)
{
	size_t size;
	int ret = file__read(path, LAYOUT_MAX_BYTES, text, &size, err);

	if (!ret && (*text)[promoted__plain_length(*text)]) {
		char *renamed = promoted__rename(*text, separator, job->call);

		free(*text);
		*text = renamed;
	}
	return ret;
}

/* The project keeps its linker, so a result holds a list of names, and each link gets its own form. */
static int job__order_functions(struct job *job, size_t profile, struct error *err)
{
	struct path name, path = path__format("%s/order-%d", job->resolver->work, getpid());
	enum linker linker = LINKER_OTHER;
	struct texts functions = {};
	char *text;
	int ret;

	rewrite__split_sections(&job->out->rewrite);
	if (job->call->links)
		linker = linker__identify(job->call, job->program, job->resolver->work);
	if (linker == LINKER_OTHER)
		return 0;
	ret = job__read_layout(job, job__path(job, profile, ORDER_SUFFIX).str, '\n', &text, err);
	if (ret)
		return ret;
	words__split_lines(&functions, text);
	ret = linker__write_order(linker, &functions, path.str, err);
	if (!ret)
		ret = job__name_file(job, path.str, &name, err);
	if (!ret)
		linker__add_options(linker, name.str, &job->out->rewrite.before);
	texts__exit(&functions);
	free(text);
	return ret;
}

static bool job__reads_bitcode(const struct job *job)
{
	return job->call->has_intermediates || call__has(job->call, OPTION_LTO);
}

/*
 * Whether the call has the text and the compiler that were recorded. It may inline from any header of
 * the binary, and with @any_source from any source too.
 */
static bool job__is_as_recorded(const struct job *job, size_t profile, bool any_source)
{
	vec__for_each(&job->result->entries, entry) {
		if ((entry->profiles >> profile & 1) &&
		    (entry->kind == ENTRY_INCLUDE || (entry->kind == ENTRY_SOURCE && any_source)) &&
		    result_entry__has_drifted(
			    entry, path__format("%s/%s", job->resolver->root, entry->key).str))
			return false;
	}
	return !job->has_new_text && job->out->outcome == RESOLVED_PROFILED;
}

/* Write the list of blocks at *@path again, for the bitcode that the call reads. */
static int job__rename_blocks(const struct job *job, struct path *path, struct error *err)
{
	char *text;
	int ret = job__read_layout(job, path->str, ' ', &text, err);

	if (ret)
		return ret;
	*path = path__format("%s/blocks-%d", job->resolver->work, getpid());
	ret = output__write_text(path->str, text, err);
	free(text);
	return ret;
}

static int job__use_layout(struct job *job, size_t profile, struct error *err)
{
	struct path name, blocks = job__path(job, profile, BLOCKS_SUFFIX);
	int ret = job__order_functions(job, profile, err);

	/* Propeller knows blocks by number. */
	if (ret || job->result->layout->layout != LAYOUT_BLOCKS ||
	    !rewrite__takes_blocks(&job->out->rewrite) ||
	    !job__is_as_recorded(job, profile, job__reads_bitcode(job) || job->resolver->profiles))
		return ret;
	if (job__reads_bitcode(job))
		ret = job__rename_blocks(job, &blocks, err);
	if (!ret)
		ret = job__name_file(job, blocks.str, &name, err);
	if (!ret)
		rewrite__for_blocks(&job->out->rewrite, name.str);
	return ret;
}

/* Make the output of a link fit for BOLT. With a @profile, BOLT is then to run on it. */
static int job__prepare_for_bolt(struct job *job, const char *profile, struct error *err)
{
	struct path name, script = path__format("%s/spare-header.ld", job->resolver->work);
	struct rewrite *rewrite = &job->out->rewrite;
	struct texts trial = {};
	enum linker linker;
	bool suits;
	int ret;

	rewrite__add_step(rewrite, BUILD_STAGED, TRAIT_FOR_BOLT);
	if (!job->call->links || !*bolt__find().str)
		return 0;
	ret = bolt__write_script(script.str, err);
	if (ret)
		return ret;
	linker = linker__identify(job->call, job->program, job->resolver->work);
	linker__add_options(LINKER_LD, script.str, &trial);
	suits = (linker == LINKER_LD || linker == LINKER_LLD) &&
		linker__accepts(job->call, job->program, &trial, job->resolver->work);
	texts__exit(&trial);
	if (!suits) {
		job->out->omission = "BOLT needs a link by GNU ld 2.39, lld 15 or later";
		return 0;
	}
	ret = job__name_file(job, script.str, &name, err);
	if (ret)
		return ret;
	texts__add(&rewrite->before, FLAG_KEEP_RELOCATIONS);
	linker__add_options(LINKER_LD, name.str, &rewrite->before);
	rewrite->is_for_bolt = true;
	job->out->bolt_profile = path__format("%s", profile ?: "");
	return 0;
}

static bool job__is_by_gcc_with(const struct job *job, unsigned int property)
{
	return job->toolchain->compiler == COMPILER_GCC && call__has(job->call, property);
}

static void job__add_lto(struct job *job)
{
	struct resolution *out = job->out;
	struct texts flags = {};

	if (call__has(job->call, OPTION_LTO | OPTION_NO_LTO) || job->call->has_intermediates)
		return;
	/* A library that is compiled and linked in one call has no objects in which to look for weak symbols. */
	if (job__is_by_gcc_with(job, OPTION_SHARED) && job->call->links && job->call->sources.nr)
		return;
	flags__add(&flags, job->toolchain, BUILD_STAGED, TRAIT_LTO);
	out->adds_lto = !job->call->links || !job->program ||
			linker__does_lto(job->call, job->program, &flags, job->resolver->work);
	if (out->adds_lto) {
		words__append(&out->rewrite.before, &flags);
		/* GCC would otherwise name its LTO sections at random, so that no two archives are alike. */
		if (job->toolchain->compiler == COMPILER_GCC && !job->call->links &&
		    job->keys.nr == 1 && *job->keys.v[0])
			texts__add(&out->rewrite.before, "-frandom-seed=%s:%s", job->keys.v[0],
				   basename(job->call->output ?: ""));
		out->call_with_lto = *job->call;
		out->call_with_lto.properties |= OPTION_LTO;
		job->call = out->rewrite.call = &out->call_with_lto;
	} else {
		out->omission =
			job->toolchain->compiler == COMPILER_GCC ?
				"its linker does no LTO; GCC needs GNU ld, gold or mold for that" :
				"its linker does no LTO; Clang needs -fuse-ld=lld of its own release, or GNU ld or gold with its plug-in";
	}
	texts__exit(&flags);
}

/* The result's stages, as far as they are for this compiler. Sets *@traits to those of their flags. */
static unsigned int job__stages(const struct job *job, unsigned int *traits)
{
	unsigned int stages = 0;

	variants__for_each(variant) {
		if (!(job->result->stages & variant->stage) ||
		    !variant__is_for(variant, job->toolchain))
			continue;
		stages |= variant->stage;
		*traits |= variant->traits;
	}
	return stages;
}

static bool job__instruments(const struct job *job)
{
	const struct variant *recorded = job->resolver->recorded;

	return recorded && recorded->stage == STAGE_INSTRUMENTED;
}

/* Any link may have instrumented objects, and then needs the library that writes their counts. */
static void job__instrument_link(struct job *job)
{
	struct rewrite *rewrite = &job->out->rewrite;
	struct path stub = instrumented__add_stub(rewrite, job->program, job->resolver->work);

	if (*stub.str)
		texts__add(&job->out->names, "%s", stub.str);
	instrumented__generate(rewrite, &job->keys, job->resolver->work);
}

/* Use the counts of instrumented PGO if they fit, and else the sampled @profiles. */
static int job__use_counts(struct job *job, u64 profiles, struct error *err)
{
	struct path name, counts, all = result__path(job->resolver->folder, INSTRUMENTED_COUNTS);
	struct rewrite *rewrite = &job->out->rewrite;
	int ret;

	/* GCC knows a file's functions by number, while Clang checks each one by itself. */
	if (!toolchain__same(&job->result->profiles.v->toolchain, job->toolchain) ||
	    (job->toolchain->compiler == COMPILER_GCC &&
	     !job__is_as_recorded(job, __builtin_ctzll(profiles), false)) ||
	    !instrumented__unpack(rewrite, &job->keys, all.str, job->resolver->work, &counts))
		return job__use_profiles(job, profiles, err);
	if (!rewrite__takes_profile(rewrite))
		return 0;
	/* Clang's bitcode holds its counts, so its link needs only the options. */
	if (!call__compiles(job->call) && job->toolchain->compiler == COMPILER_CLANG) {
		rewrite__add_step(rewrite, BUILD_COUNTED, 0);
		return 0;
	}
	ret = job__name_file(job, counts.str, &name, err);
	if (!ret)
		instrumented__use(rewrite, name.str);
	return ret;
}

static int job__use_stages(struct job *job, u64 profiles, struct error *err)
{
	unsigned int traits = 0, stages = job__stages(job, &traits);
	int ret = 0;

	/* Together, these two would have a library ignore a program's own definition of a weak symbol. */
	if ((traits & TRAIT_DIRECT_CALLS) && job__is_by_gcc_with(job, OPTION_LTO)) {
		traits &= ~TRAIT_DIRECT_CALLS;
		if (job->call->links && call__has(job->call, OPTION_SHARED))
			job->out->omission =
				"with the project's own -flto, direct calls would keep programs from overriding its weak symbols";
	}
	if ((stages & STAGE_LTO) && !job__instruments(job))
		job__add_lto(job);
	if (job__instruments(job) && !job->call->links)
		instrumented__generate(&job->out->rewrite, &job->keys, job->resolver->work);
	else if (stages & STAGE_INSTRUMENTED)
		ret = job__use_counts(job, profiles, err);
	else if (!job__instruments(job))
		ret = job__use_profiles(job, profiles, err);
	/* These come last, as they override some of the profile's flags. */
	if (traits & ~TRAIT_LTO)
		rewrite__add_step(&job->out->rewrite, BUILD_STAGED, traits & ~TRAIT_LTO);
	if (!call__has(job->call, OPTION_LTO))
		linker__drop_refused_options(job->call, job->program, &job->out->rewrite.before,
					     job->resolver->work);
	return ret;
}

static int job__use_result(struct job *job, struct error *err)
{
	const struct variant *recorded = job->resolver->recorded;
	const struct result *result = job->result;
	u64 found = job__find_profiles(job);
	u64 profiles = found & job__readable_profiles(job, true);
	bool is_same = profiles;
	size_t first;
	int ret;

	if (!profiles)
		profiles = found & job__readable_profiles(job, false);
	/* An older release may lack what the variant needs, or be unable to read its profile. */
	if (job->toolchain->release < result->variant->releases[job->toolchain->compiler])
		profiles = 0;
	if (!profiles) {
		if (found && job->call->sources.nr)
			job->out->outcome = RESOLVED_OTHER_COMPILER;
		return 0;
	}
	job->out->outcome = is_same ? RESOLVED_PROFILED : RESOLVED_OTHER_RELEASE;
	ret = job__use_stages(job, profiles, err);
	if (!ret && recorded && recorded->layout == LAYOUT_BOLT)
		return job__prepare_for_bolt(job, NULL, err);
	profiles &= result->laid_out;
	if (ret || !profiles || !result->layout->releases[job->toolchain->compiler])
		return ret;
	/* Code that is in several binaries gets the layout of the most sampled. */
	first = __builtin_ctzll(profiles);
	if (result->layout->layout == LAYOUT_BOLT)
		return job__prepare_for_bolt(job, job__path(job, first, BOLT_SUFFIX).str, err);
	return job__use_layout(job, first, err);
}

/* Code that gets no profile is labelled like the result's, or as the usual variant would have it. */
static void job__make_recordable(struct job *job)
{
	const struct variant *variant = job->result->variant, *layout = job->result->layout;

	/* The C code of a Rust program shares its binary with rustc's. */
	if (!variant)
		variant = variant__usual(job->toolchain, getenv("CARGO_MANIFEST_DIR"));
	rewrite__for_symbols(&job->out->rewrite, variant__traits(variant) & ~TRAIT_EARLY_INLINING);
	if (layout && layout->layout == LAYOUT_BLOCKS && job->out->outcome == RESOLVED_PROFILED &&
	    rewrite__takes_blocks(&job->out->rewrite))
		rewrite__for_blocks(&job->out->rewrite, NULL);
}

int resolver__resolve(const struct resolver *resolver, const char *program,
		      const struct toolchain *toolchain, const struct call *call,
		      struct resolution *resolution, struct error *err)
{
	struct job job = { resolver, resolver->result, program, toolchain, call, .out = resolution };
	struct rewrite *rewrite = &resolution->rewrite;
	bool takes_no_profile = true;
	int ret = 0;

	*rewrite = (struct rewrite){ .call = call, .toolchain = toolchain };
	if (target__is_foreign(call->target ?: basename(program ?: ""))) {
		resolution->outcome = RESOLVED_OTHER_TARGET;
		return 0;
	}
	if (call__has(call, OPTION_TOO_HARD)) {
		resolution->outcome = RESOLVED_TOO_HARD;
		return 0;
	}
	if (call__has(call, OPTION_OWN_PROFILE))
		resolution->outcome = RESOLVED_OWN_PROFILE;
	else if (call__compiles(call) && !call__optimizes(call))
		resolution->outcome = RESOLVED_UNOPTIMIZED;
	else
		takes_no_profile = false;
	if (!takes_no_profile && resolver->result->variant)
		ret = job__use_result(&job, err);
	if (job__instruments(&job) && call->links)
		job__instrument_link(&job);
	texts__exit(&job.keys);
	rewrite->is_for_symbols = resolver->for_symbols;
	if (!ret && resolver->for_symbols && !resolver->recorded)
		job__make_recordable(&job);
	/* A link may hold optimized code, whatever its own sources are. */
	if (ret || !resolver->recorded || job__instruments(&job) ||
	    (takes_no_profile && !call->links))
		return ret;
	rewrite__for_recording(rewrite, variant__traits(resolver->recorded));
	if (resolver->recorded->layout == LAYOUT_BLOCKS && rewrite__takes_blocks(rewrite))
		rewrite__for_blocks(rewrite, NULL);
	return 0;
}

int resolution__finish(const struct resolution *resolution, struct error *err)
{
	if (!resolution->names.nr || !resolution->rewrite.call->dependency_file)
		return 0;
	return dependency_file__remove(resolution->rewrite.call->dependency_file,
				       &resolution->names, err);
}

void resolution__exit(struct resolution *resolution)
{
	rewrite__exit(&resolution->rewrite);
	texts__exit(&resolution->names);
}
