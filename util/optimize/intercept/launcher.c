// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/base/words.h"
#include "util/convert/bolt/guards.h"
#include "util/optimize/intercept/bundled.h"
#include "util/optimize/intercept/go.h"
#include "util/optimize/intercept/launcher.h"
#include "util/optimize/intercept/symbols.h"
#include "util/optimize/intercept/tool.h"
#include "util/symbol/build-id.h"
#include "util/toolchain/bolt.h"
#include "util/toolchain/dependency-file.h"
#include "util/toolchain/fat-lto.h"

/*
 * Compilers write their flags into the debug information. They get the profile as a descriptor,
 * so that its path is the same in every build.
 */
#define PROFILE_FD 200

struct launcher {
	struct session session;
	const struct session_header *header;
	struct tool tool;
	struct path cwd;
	struct call call;
	struct result result;
	struct resolution resolution;
	struct journal_entry entry;
};

/* sccache's server runs the compiler, and goes by the command line. So the name has a checksum. */
static int name_for_server(const struct launcher *launcher, const char *path, struct path *name,
			   struct error *err)
{
	struct path folder = path__format("%s/../profiles", launcher->header->cache);
	int ret = path__make_folder(folder.str, err);

	*name = path__absolute(path__format("%s/%" PRIx64, folder.str, digest__of_file(path)).str);
	return ret || path__exists(name->str) ? ret : path__copy(path, name->str, err);
}

static int name_file(void *ctx, const char *path, struct path *name, struct error *err)
{
	struct launcher *launcher = ctx;
	const char *hashed = getenv("CCACHE_EXTRAFILES");
	int inherited, fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* A compiler cache cannot tell when the files in a folder have changed. */
	if (fd >= 0)
		launcher->tool.cache = CACHE_NONE;
	else if (launcher->tool.cache == CACHE_SCCACHE)
		return name_for_server(launcher, path, name, err);
	else
		fd = file__open_regular(path, err);
	if (fd < 0)
		return fd;
	inherited = fcntl(fd, F_DUPFD, PROFILE_FD);
	if (inherited < 0)
		return error__errno(err, "%s: %m; raise the limit on open files (ulimit -n)", path);
	close(fd);
	*name = path__format("/proc/self/fd/%d", inherited);
	/* With this, a new profile misses the cache, whether or not ccache knows the option. */
	if (launcher->tool.cache == CACHE_CCACHE)
		putenv(xasprintf("CCACHE_EXTRAFILES=%s%s%s", hashed ?: "", hashed ? ":" : "",
				 name->str));
	return 0;
}

static void add_real_path(struct texts *paths, const char *path)
{
	struct path real;

	if (realpath(path, real.str))
		texts__add(paths, "%s", real.str);
}

/* Add the archives that the link's -l options find in the folders of its -L options. */
static void launcher__list_libraries(struct launcher *launcher)
{
	vec__for_each(&launcher->call.libraries, name) {
		vec__for_each(&launcher->call.library_folders, folder) {
			struct path archive = path__format("%s/lib%s.a", *folder, *name);

			if (path__exists(path__format("%s/lib%s.so", *folder, *name).str))
				break;
			if (path__exists(archive.str)) {
				add_real_path(&launcher->entry.objects, archive.str);
				break;
			}
		}
	}
}

/* Cargo lets rustc name its output, which is then called after its list of dependencies. */
static struct path call__rust_output(const struct call *call)
{
	const char *list = call->dependency_file ?: "", *name = basename(list);
	int folder = name - list, stem = strcspn(name, ".");

	if (!*list)
		return (struct path){};
	if (texts__has(&call->words, "lib") || texts__has(&call->words, "rlib"))
		return path__format("%.*slib%.*s.rlib", folder, list, stem, name);
	if (texts__has(&call->words, "cdylib") || texts__has(&call->words, "dylib"))
		return path__format("%.*slib%.*s.so", folder, list, stem, name);
	return path__format("%.*s", folder + stem, list);
}

static void launcher__describe(struct launcher *launcher)
{
	struct journal_entry *entry = &launcher->entry;
	const struct call *call = &launcher->call;
	struct path output = path__format("%s", call->output ?: call->links ? "a.out" : "");

	entry->links = call->links;
	texts__add(&entry->compiler, "%s", launcher->tool.compiler.str);
	entry->outcome = launcher->resolution.outcome;
	vec__for_each(&call->sources, source)
		add_real_path(&entry->sources, *source);
	vec__for_each(&call->objects, object)
		if (!word__matches(*object, WORDS("*.so", "*.so.*")))
			add_real_path(&entry->objects, *object);
	if (call->links)
		launcher__list_libraries(launcher);
	if (!*output.str && entry->toolchain.compiler == COMPILER_RUSTC) {
		output = call__rust_output(call);
	} else if (!*output.str && call->sources.nr == 1) {
		output = call__object(call, call->sources.v[0]);
	}
	if (!*output.str)
		return;
	texts__add(&entry->output, "%s", path__absolute(output.str).str);
	if (!call->links) {
		words__add(&entry->command, WORDS(launcher->cwd.str, launcher->tool.compiler.str));
		words__add(&entry->command, launcher->tool.argv);
	}
}

/* The build may strip, move or remove a binary before its samples are converted. */
static int launcher__keep_binary(struct launcher *launcher, struct error *err)
{
	const char *output = launcher->entry.output.v[0];
	char text[BUILD_ID_TEXT_SIZE];
	struct build_id id;

	if (!build_id__read(&id, output))
		return 0;
	texts__add(&launcher->entry.build_id, "%s", build_id__text(&id, text));
	return path__copy(output,
			  path__format("%s/" KEPT_BINARIES "/%s", launcher->header->work, text).str,
			  err);
}

/* Start the command line of the compiler, or of its cache, and return the program to run. */
static const char *launcher__begin_command(const struct launcher *launcher, struct texts *argv)
{
	const struct tool *tool = &launcher->tool;
	bool is_rust = launcher->entry.toolchain.compiler == COMPILER_RUSTC;

	/* sccache's server would be left with our variables, and needs none of them. */
	if (tool->cache != CACHE_SCCACHE)
		session__export(&launcher->session, is_rust ? IN_RUSTC : IN_COMPILER);
	if (!tool->cache) {
		/* GCC finds its parts by this name, which must not lead to a wrapper's link. */
		texts__add(argv, "%s", *tool->name.str ? tool->name.str : tool->argv[0]);
		return tool->compiler.str;
	}
	/* Another machine could not read the profile. */
	if (launcher->resolution.names.nr)
		setenv("CCACHE_PREFIX", "", true);
	texts__add(argv, "%s", tool->cache == CACHE_CCACHE ? "ccache" : "sccache");
	texts__add(argv, "%s", tool->name.str);
	return tool->cache_program;
}

/* No cache holds a link, and rustc's must reach the launcher in turn. */
static bool launcher__is_cacheable(const struct launcher *launcher)
{
	const struct call *call = &launcher->call;

	if (launcher->entry.toolchain.compiler == COMPILER_RUSTC)
		return word__matches(call__rust_output(call).str, WORDS("*.rlib"));
	return !call->links;
}

/* Whether the call compiles C++ with a profile and LTO, by a GCC that may crash on those, and could do without LTO. */
static bool launcher__may_crash(const struct launcher *launcher)
{
	const struct rewrite *rewrite = &launcher->resolution.rewrite;
	const struct call *call = rewrite->call;

	if (!rewrite->has_profile || !call__has(call, OPTION_LTO) ||
	    (call->links && call->objects.nr) ||
	    !toolchain__release(rewrite->toolchain)->crashes_on_cxx_lto)
		return false;
	vec__for_each(&call->sources, source)
		if (input__is_cxx(*source))
			return true;
	return false;
}

/* A file that fails with LTO is compiled again without. If it has an error of its own, that run shows it. */
static int launcher__run_or_spare_lto(const struct launcher *launcher, const char *program,
				      struct texts *argv, struct error *err)
{
	if (launcher__may_crash(launcher)) {
		int ret = run_on_trial(program, (const char **)words__argv(argv), err);

		if (ret <= 0)
			return ret;
		texts__add(argv, "-fno-lto");
	}
	return run_to_end(program, (const char **)words__argv(argv), err);
}

/* Run @program with @argv, and with our LTO see to the objects that it writes or reads. */
static int launcher__run_compiler(struct launcher *launcher, const char *program,
				  struct texts *argv, struct error *err)
{
	struct path copies = path__format("%s/lto-%d", launcher->header->work, getpid());
	bool adds_lto = launcher->resolution.adds_lto;
	bool hides = adds_lto && launcher->entry.toolchain.compiler == COMPILER_GCC;
	const struct call *call = &launcher->call;
	int ret = 0;

	if (hides && call->links)
		ret = fat_lto__reveal(argv, &launcher->entry.objects,
				      call__has(call, OPTION_SHARED), copies.str, err);
	if (!ret)
		ret = launcher__run_or_spare_lto(launcher, program, argv, err);
	if (hides && call->links)
		path__remove_folder(copies.str);
	if (!ret && hides && !call->links)
		ret = fat_lto__hide(call, err);
	if (!ret && adds_lto && call->dependency_file)
		ret = dependency_file__undo_lto(call->dependency_file, copies.str, err);
	return ret ?: resolution__finish(&launcher->resolution, err);
}

/* A binary that BOLT cannot handle stays as it was linked, and the user is told. */
static void launcher__finish_stages(struct launcher *launcher)
{
	const struct resolution *resolution = &launcher->resolution;
	struct journal_entry *entry = &launcher->entry;
	struct error why;

	if (resolution->omission)
		texts__add(&entry->omission, "%s", resolution->omission);
	else if (*resolution->bolt_profile.str &&
		 (bolt__check_guards(entry->output.v[0], &why) ||
		  bolt__optimize(entry->output.v[0], resolution->bolt_profile.str,
				 launcher->header->work, &why)))
		texts__add(&entry->omission, "%s", why.msg);
}

static int launcher__compile(struct launcher *launcher, struct error *err)
{
	const struct session_header *header = launcher->header;
	struct resolver resolver = {
		.result = &launcher->result,
		.folder = header->result,
		.recorded = variant__find(header->recorded),
		.for_symbols = header->keeps_symbols,
		.root = header->root,
		.work = header->work,
		.name_file = name_file,
		.ctx = launcher,
	};
	struct texts argv = {};
	const char *program;
	int ret = *header->result ? result__read(&launcher->result, header->result, err) : 0;

	if (!launcher__is_cacheable(launcher))
		launcher->tool.cache = CACHE_NONE;
	if (!ret)
		ret = resolver__resolve(&resolver, launcher->tool.compiler.str,
					&launcher->entry.toolchain, &launcher->call,
					&launcher->resolution, err);
	if (ret)
		return ret;
	launcher__describe(launcher);
	vec__for_each(&launcher->resolution.rewrite.environment, setting)
		putenv(xstrdup(*setting));
	program = launcher__begin_command(launcher, &argv);
	ret = rewrite__arguments(&launcher->resolution.rewrite, launcher->tool.argv + 1,
				 header->work, &argv, err);
	if (!ret && launcher->call.links && !launcher->call.dependency_file)
		bundled__substitute(&launcher->session, &argv, &launcher->entry.objects);
	if (!ret)
		ret = launcher__run_compiler(launcher, program, &argv, err);
	texts__exit(&argv);
	if (!ret)
		launcher__finish_stages(launcher);
	if (!ret)
		ret = symbols__finish_call(header, &launcher->resolution.rewrite,
					   launcher->tool.compiler.str, err);
	if (!ret && resolver.recorded && launcher->call.links)
		ret = launcher__keep_binary(launcher, err);
	if (ret)
		return ret;
	return journal_entry__append(&launcher->entry,
				     path__format("%s/" JOURNAL_NAME, header->work).str, err);
}

static int launcher__start(struct launcher *launcher, const char *program, const char *const *argv,
			   struct error *err)
{
	struct toolchain *toolchain = &launcher->entry.toolchain;
	struct call *call = &launcher->call;
	int ret;

	tool__init(&launcher->tool, program, argv);
	if (*launcher->tool.compiler.str)
		toolchain__identify(toolchain, launcher->tool.compiler.str,
				    path__format("%s/..", launcher->header->work).str);
	if (toolchain->compiler == COMPILER_UNKNOWN)
		return become(program, argv, err);
	if (!getcwd(launcher->cwd.str, sizeof(launcher->cwd.str)))
		return error__errno(err, "the current folder: %m");
	ret = call__expand(call, toolchain->compiler, launcher->tool.argv + 1, err);
	if (ret)
		return ret;
	call__classify(call, toolchain->compiler, launcher->cwd.str);
	if (!call->makes_code || call->is_check)
		return become(program, argv, err);
	return launcher__compile(launcher, err);
}

int launcher__run(const char *program, const char *const *argv, struct error *err)
{
	struct launcher launcher = {};
	enum position position;
	int ret = session__join(&launcher.session, &position, err);

	if (ret)
		return ret;
	launcher.header = launcher.session.header;
	if (!strcmp(basename(program), "go"))
		ret = go__launch(&launcher.session, position, program, argv, err);
	else
		ret = launcher__start(&launcher, program, argv, err);
	journal_entry__exit(&launcher.entry);
	resolution__exit(&launcher.resolution);
	result__exit(&launcher.result);
	call__exit(&launcher.call);
	session__close(&launcher.session);
	return ret;
}
