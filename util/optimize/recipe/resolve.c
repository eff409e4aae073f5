// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <unistd.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/words.h"
#include "util/optimize/recipe/resolve.h"
#include "util/toolchain/dependency-file.h"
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
		if (job->result->layout)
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

	job->out->outcome = is_same ? RESOLVED_PROFILED : RESOLVED_OTHER_RELEASE;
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
			   flags__traits(&first->flags, job->toolchain->compiler) |
				   (job->result->variant->traits & TRAIT_LOOP_OPTIONS));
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
 * Propeller knows blocks by number, which holds only for the same text and compiler. A call may
 * inline from any header of the binary, and one that reads bitcode from any source too.
 */
static bool job__has_same_blocks(const struct job *job, size_t profile)
{
	bool any_source = job__reads_bitcode(job) || job->resolver->profiles;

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
	struct output out;
	char *text;
	int ret = job__read_layout(job, path->str, ' ', &text, err);

	if (ret)
		return ret;
	*path = path__format("%s/blocks-%d", job->resolver->work, getpid());
	ret = output__open(&out, path->str, err);
	if (!ret) {
		fputs(text, out.fp);
		ret = output__commit(&out, err);
	}
	free(text);
	return ret;
}

static int job__use_layout(struct job *job, size_t profile, struct error *err)
{
	struct path name, blocks = job__path(job, profile, BLOCKS_SUFFIX);
	int ret = job__order_functions(job, profile, err);

	if (ret || job->result->layout->layout != LAYOUT_BLOCKS ||
	    !rewrite__takes_blocks(&job->out->rewrite) || !job__has_same_blocks(job, profile))
		return ret;
	if (job__reads_bitcode(job))
		ret = job__rename_blocks(job, &blocks, err);
	if (!ret)
		ret = job__name_file(job, blocks.str, &name, err);
	if (!ret)
		rewrite__for_blocks(&job->out->rewrite, name.str);
	return ret;
}

static int job__use_result(struct job *job, struct error *err)
{
	const struct result *result = job->result;
	u64 found = job__find_profiles(job);
	u64 profiles = found & job__readable_profiles(job, true);
	int ret;

	if (!profiles)
		profiles = found & job__readable_profiles(job, false);
	/* An older release may lack what the variant needs, or be unable to read its profile. */
	if (job->toolchain->compiler == result->variant->compiler &&
	    !variant__suits(result->variant, job->toolchain, 1))
		profiles = 0;
	if (!profiles) {
		if (found && job->call->sources.nr)
			job->out->outcome = RESOLVED_OTHER_COMPILER;
		return 0;
	}
	ret = job__use_profiles(job, profiles, err);
	profiles &= result->laid_out;
	if (ret || !profiles || job->toolchain->compiler != result->layout->compiler)
		return ret;
	/* Code that is in several binaries gets the layout of the most sampled. */
	return job__use_layout(job, __builtin_ctzll(profiles), err);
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
	rewrite->is_for_symbols = resolver->for_symbols;
	if (!ret && resolver->for_symbols && !resolver->recorded)
		job__make_recordable(&job);
	/* A link may hold optimized code, whatever its own sources are. */
	if (ret || !resolver->recorded || (takes_no_profile && !call->links))
		return ret;
	rewrite__for_recording(rewrite, variant__traits(resolver->recorded));
	if (resolver->recorded->layout == LAYOUT_BLOCKS && rewrite__takes_blocks(rewrite))
		rewrite__for_blocks(rewrite, NULL);
	return 0;
}

bool resolution__needs_finish(const struct resolution *resolution)
{
	return resolution->names.nr && resolution->rewrite.call->dependency_file;
}

int resolution__finish(const struct resolution *resolution, struct error *err)
{
	if (!resolution__needs_finish(resolution))
		return 0;
	return dependency_file__remove(resolution->rewrite.call->dependency_file,
				       &resolution->names, err);
}

void resolution__exit(struct resolution *resolution)
{
	rewrite__exit(&resolution->rewrite);
	texts__exit(&resolution->names);
}
