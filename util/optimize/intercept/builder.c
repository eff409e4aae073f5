// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>
#include "util/base/words.h"
#include "util/optimize/intercept/builder.h"
#include "util/optimize/intercept/go.h"
#include "util/optimize/intercept/leftovers.h"
#include "util/optimize/intercept/preload.h"

/* A file in memory needs no folder that allows execution, and its path has no space or colon. */
static int builder__load_preload(struct builder *builder, struct error *err)
{
	ssize_t size = preload_end - preload_start;

	builder->preload_fd = memfd_create("perf-autofdo-preload", MFD_CLOEXEC);
	if (builder->preload_fd < 0 || write(builder->preload_fd, preload_start, size) != size)
		return error__errno(err, "cannot make a file in memory: %m");
	return 0;
}

static int builder__make_work(struct builder *builder, struct error *err)
{
	const char *tmp = getenv("TMPDIR");
	struct path work = path__absolute(
		path__format("%s/perf-autofdo.XXXXXX", tmp && *tmp ? tmp : "/tmp").str);
	struct path program;

	if (!mkdtemp(work.str))
		return error__errno(err, "cannot make %s: %m; set TMPDIR to another folder",
				    work.str);
	builder->work = builder->tree.scratch = work;
	/* A perf that has our commands built in also goes by this name. */
	builder->self = path__format("%s/perf-autofdo", work.str);
	if (!realpath("/proc/self/exe", program.str) || symlink(program.str, builder->self.str))
		return error__errno(err, "cannot find our own program through /proc: %m");
	return 0;
}

int builder__init(struct builder *builder, struct error *err)
{
	const char *cargo = getenv("CARGO_TARGET_DIR");
	const char *root = builder->root.str;
	int ret = 0;

	*builder = (struct builder){ .lock_fd = -1, .preload_fd = -1 };
	if (!getcwd(builder->root.str, sizeof(builder->root.str)))
		return error__errno(err, "the current folder: %m");
	if (path__below("/usr/bin/", root) || path__below("/usr/lib/", root))
		return error__set(
			err, -EINVAL,
			"%s holds the system's own programs; run this in the project's folder",
			root);
	builder->lock_fd = open(".", O_RDONLY | O_CLOEXEC);
	if (flock(builder->lock_fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error__set(
			err, -EBUSY,
			"another 'perf autofdo optimize' or 'build' is running in %s; wait for it",
			root);
	history__load(&builder->history, &builder->tree, root);
	ret = tree__watch(&builder->tree, root);
	if (!ret && cargo && *cargo)
		ret = tree__watch(&builder->tree, path__absolute(cargo).str);
	return ret				? error__nomem(err) :
	       builder__make_work(builder, err) ?:
						  builder__load_preload(builder, err);
}

void builder__exit(struct builder *builder)
{
	if (builder->nr_builds)
		history__save(&builder->history, &builder->tree, builder->root.str);
	if (*builder->work.str)
		path__remove_folder(builder->work.str);
	if (builder->lock_fd >= 0)
		close(builder->lock_fd);
	if (builder->preload_fd >= 0)
		close(builder->preload_fd);
	history__exit(&builder->history);
	tree__exit(&builder->tree);
}

static int builder__watch_calls(struct builder *builder, const struct journal *calls)
{
	vec__for_each(calls, entry)
		vec__for_each(&entry->output, output)
			if (path__exists(*output) && tree__watch(&builder->tree, *output))
				return -ENOMEM;
	return 0;
}

/* A build folder outside of the tree is found if the command names it, as in "make -C ../out". */
static int builder__watch_named(struct builder *builder, const char *const *argv)
{
	struct texts words = {};
	struct path real;
	int ret = 0;

	for (; !ret && *argv; argv++)
		ret = texts__add(&words, "%s", *argv) ?: words__split(&words, *argv);
	vec__for_each(&words, word) {
		if (!ret && realpath(*word, real.str) &&
		    !path__below(builder->root.str, real.str) &&
		    (path__exists(path__format("%s/Makefile", real.str).str) ||
		     path__exists(path__format("%s/build.ninja", real.str).str)))
			ret = tree__watch(&builder->tree, real.str);
	}
	texts__exit(&words);
	return ret;
}

static int builder__fill_env(const struct builder *builder, const struct build *build,
			     struct texts *env, struct error *err)
{
	const char *preloaded = getenv("LD_PRELOAD"), *asan = getenv("ASAN_OPTIONS");
	struct path real;
	const char *result = build->result ? realpath(build->result, real.str) : NULL;
	int ret = texts__add(env, "LD_PRELOAD=%s%s/proc/%d/fd/%d", preloaded ?: "",
			     preloaded ? ":" : "", getpid(), builder->preload_fd);

	ret = ret ?: texts__add(env, ENV_SELF "=%s", builder->self.str);
	ret = ret ?: texts__add(env, ENV_WORK "=%s", build->work.str);
	ret = ret ?: texts__add(env, ENV_ROOT "=%s", builder->root.str);
	ret = ret ?: words__add(env, WORDS(ENV_TOOLS "=" ALL_TOOLS, "CCACHE_DISABLE=1"));
	/* A sanitized program that the build runs would refuse to start after another library. */
	ret = ret ?: texts__add(env, "ASAN_OPTIONS=verify_asan_link_order=0:%s", asan ?: "");
	if (!ret && result)
		ret = texts__add(env, ENV_RESULT "=%s", result);
	if (!ret && build->recorded)
		ret = texts__add(env, ENV_RECORD "=%s", build->recorded->name);
	return ret ? error__nomem(err) :
		     go__fill_env(env, builder->self.str, build->work.str, result, err);
}

/* Run the command once, on a tree that is expired. */
static int builder__pass(struct builder *builder, struct build *build, struct error *err)
{
	struct path journal = path__format("%s/" JOURNAL_NAME, build->work.str);
	int ret = tree__expire(&builder->tree, err);

	if (!ret)
		ret = build->what ? command__succeed(&build->command, build->what, err) :
				    command__run(&build->command, err);
	tree__restore(&builder->tree);
	journal__exit(&build->journal);
	return journal__read(&build->journal, journal.str, ret ? NULL : err) && !ret ? -EIO : ret;
}

/* Rebuild what the command left out, and have it link again. */
static int builder__finish_leftovers(struct builder *builder, struct build *build,
				     const struct hashmap *ours, struct error *err)
{
	struct leftovers leftovers = { &builder->tree, &builder->history, ours, &build->command };
	int ret = leftovers__find(&build->leftovers, &builder->tree, &build->journal) ?
			  error__nomem(err) :
			  leftovers__rebuild(&leftovers, &build->leftovers, err);
	struct hashmap first_before = builder->tree.before;
	struct tree_files written = {};

	if (ret <= 0)
		return ret;
	ret = tree__find_written(&builder->tree, &written, err);
	vec__for_each(&written, file) {
		struct hashmap_entry key = tree_file__key(file);

		if (file->is_program)
			hashmap__remove(&builder->tree.current, key.a, key.b);
	}
	tree_files__exit(&written);
	/* What counts as written is what has changed since the first pass began. */
	builder->tree.before = (struct hashmap){};
	ret = ret ?: builder__pass(builder, build, err);
	hashmap__exit(&builder->tree.before);
	builder->tree.before = first_before;
	texts__exit(&build->leftovers);
	if (!ret && leftovers__find(&build->leftovers, &builder->tree, &build->journal))
		ret = error__nomem(err);
	return ret;
}

static int builder__prepare(struct builder *builder, struct build *build, struct texts *env,
			    struct error *err)
{
	build->work = path__format("%s/build-%u", builder->work.str, ++builder->nr_builds);
	if (builder__watch_named(builder, build->command.argv) ||
	    builder__watch_calls(builder, &builder->history.calls))
		return error__nomem(err);
	return path__make_folder(path__format("%s/" KEPT_BINARIES, build->work.str).str, err) ?:
		       builder__fill_env(builder, build, env, err);
}

static bool tree__has_current(const struct tree *tree)
{
	hashmap__for_each(&tree->before, key)
		if (hashmap__find(&tree->current, key->a, key->b))
			return true;
	return false;
}

/* Learn what the build has made, also if it failed. */
static int builder__take_stock(struct builder *builder, struct build *build, struct error *err)
{
	build->was_current = tree__has_current(&builder->tree);
	if (builder__watch_calls(builder, &build->journal))
		return error__nomem(err);
	return tree__find_written(&builder->tree, &build->written, err) ?:
		       history__add(&builder->history,
				    path__format("%s/" JOURNAL_NAME, build->work.str).str, err);
}

int builder__run(struct builder *builder, struct build *build, struct error *err)
{
	struct path log = path__format("%s/build.log", builder->work.str);
	/* A build that is to be recorded must never pass for that of a result. */
	u32 stamp = build->recorded ? ~build->stamp : build->stamp;
	struct hashmap ours = {};
	struct texts env = {};
	int failed, ret = builder__prepare(builder, build, &env, err);

	if (build->from_scratch || stamp != builder->history.stamp) {
		ours = builder->tree.current;
		builder->tree.current = (struct hashmap){};
	}
	builder->history.stamp = stamp;
	build->command.env = &env;
	build->command.log = build->what ? log.str : NULL;
	ret = ret ?: builder__pass(builder, build, err);
	if (!ret && !build->command.status)
		ret = builder__finish_leftovers(builder, build, &ours, err);
	failed = builder__take_stock(builder, build, ret ? NULL : err);
	build->command.env = NULL;
	build->command.log = NULL;
	texts__exit(&env);
	hashmap__exit(&ours);
	if (ret || failed || build->command.status || build->journal.nr || build->was_current)
		return ret ?: failed;
	return error__set(
		err, -ENOENT,
		"the build made no call of GCC, Clang, rustc or Go that could be seen. If it had nothing to do, give a command that cleans first, or run this in the folder that holds its objects. A compiler is not seen if it is statically linked, runs in a container or daemon, or does not inherit the environment");
}

size_t build__count(const struct build *build, enum treatment treatment)
{
	size_t nr = 0;

	vec__for_each(&build->journal, entry)
		nr += entry->treatment == treatment && journal_entry__compiles(entry);
	return nr;
}

void build__tell(const struct build *build, const struct builder *builder,
		 struct messages *messages)
{
	size_t own = build__count(build, TREATED_OWN_PROFILE);

	if (build->leftovers.nr)
		messages__warn(
			messages,
			"the build links %s%s without rebuilding it, so that code gets no profile; if the project builds it, clean the tree fully and run this again",
			path__below(build->leftovers.v[0], builder->root.str) ?:
										build->leftovers.v[0],
			build->leftovers.nr > 1 ?
				path__format(" (and %zu more)", build->leftovers.nr - 1).str :
				"");
	if (own)
		messages__warn(
			messages,
			"%zu compiler calls have profile or coverage flags of their own, and were left alone",
			own);
}

void build__exit(struct build *build)
{
	journal__exit(&build->journal);
	tree_files__exit(&build->written);
	texts__exit(&build->leftovers);
}
