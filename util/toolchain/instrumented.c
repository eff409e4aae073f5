// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <inttypes.h>
#include <libelf.h>
#include <unistd.h>
#include <linux/string.h>
#include "util/base/command.h"
#include "util/base/file.h"
#include "util/base/hashmap.h"
#include "util/base/output.h"
#include "util/base/strbuf.h"
#include "util/base/words.h"
#include "util/toolchain/instrumented.h"
#include "util/toolchain/linker.h"

/* These are in the scratch folder. GCC's code writes to the first through links in the second. */
#define COUNTS "counts"
#define LINKS "gcda"

/* Append the path, without its suffix, that GCC names the counts of @source after. */
static void call__list_stems(const struct call *call, const char *source, struct texts *stems)
{
	struct path object = call__object(call, source);
	const char *output = call->output ?: "a";
	char *dot = strrchr(basename(object.str), '.');

	if (dot)
		*dot = '\0';
	if (!call->links) {
		texts__add(stems, "%s", object.str);
		return;
	}
	/* A call that also links puts its output's name first, unless the source has that name too. */
	texts__add(stems, "%s-%s", strcmp(output, "a.out") ? output : "a", object.str);
	if (!strcmp(basename(output), object.str))
		texts__add(stems, "%s", output);
}

/* The file in which GCC keeps the counts for @stem, if it is given @folder. */
static struct path gcda_path(const char *folder, const char *stem)
{
	char *cwd = get_current_dir_name(), *whole = xasprintf("%s/%s", cwd ?: "", stem);
	struct strbuf name = {};
	struct path path;

	for (char *rest = whole; rest;) {
		const char *part = strsep(&rest, "/");

		strbuf__addf(&name, "%s%s", strcmp(part, "..") ? part : "^", rest ? "#" : "");
	}
	path = path__format("%s/%s.gcda", folder, *stem == '/' ? stem : strbuf__str(&name));
	strbuf__exit(&name);
	free(whole);
	free(cwd);
	return path;
}

/* One source may be compiled into several objects, with other macros. The name fits ar's header. */
static struct path member_name(const struct call *call, size_t source, const struct texts *keys)
{
	struct path object = call__object(call, call->sources.v[source]);
	struct path text = path__format("%s %s", keys->v[source], basename(object.str));

	return path__format("%014" PRIx64,
			    hash_pair(digest__of_bytes(text.str, strlen(text.str)), 0) >> 8);
}

/* Put links to @target where GCC, given @folder, looks for the counts of a source of @call. */
static bool link_counts(const struct call *call, size_t source, const char *folder,
			const char *target)
{
	struct texts stems = {};
	bool is_done = true;

	call__list_stems(call, call->sources.v[source], &stems);
	vec__for_each(&stems, stem) {
		struct path link = gcda_path(folder, *stem), above = link;

		path__go_up(&above);
		unlink(link.str);
		is_done &= !path__make_folder(above.str, NULL) && !symlink(target, link.str);
	}
	texts__exit(&stems);
	return is_done;
}

void instrumented__generate(struct rewrite *rewrite, const struct texts *keys, const char *work)
{
	struct path counts = path__format("%s/" COUNTS, work),
		    links = path__format("%s/" LINKS, work);
	bool is_ready = !path__make_folder(counts.str, NULL);
	const struct call *call = rewrite->call;

	for (size_t i = 0; rewrite__is(rewrite, COMPILER_GCC) && i < keys->nr; i++)
		is_ready &= link_counts(
			call, i, links.str,
			path__format("%s/%s", counts.str, member_name(call, i, keys).str).str);
	if (!is_ready && !call->links)
		return;
	texts__add(&rewrite->before, "-fprofile-generate=%s",
		   rewrite__is(rewrite, COMPILER_GCC) ? links.str : counts.str);
	rewrite__add_step(rewrite, BUILD_INSTRUMENTED, 0);
}

struct path instrumented__add_stub(struct rewrite *rewrite, const char *program, const char *work)
{
	struct path object = path__format("%s/stub-%d.o", work, getpid());
	struct texts flags = {};
	bool is_built;

	texts__add(&flags, "-c");
	texts__add(&flags, "-fprofile-generate=%s/" COUNTS, work);
	is_built = rewrite__is(rewrite, COMPILER_CLANG) &&
		   linker__build_stub(rewrite->call, program, &flags, object.str);
	texts__exit(&flags);
	if (!is_built)
		return (struct path){};
	texts__add(&rewrite->before, "%s", object.str);
	return object;
}

static void list_counts(const char *work, struct texts *paths)
{
	glob_t found = {};

	glob(path__format("%s/" COUNTS "/*", work).str, 0, NULL, &found);
	words__add(paths, (const char **)found.gl_pathv);
	globfree(&found);
}

void instrumented__reset(const char *work)
{
	struct texts paths = {};

	list_counts(work, &paths);
	vec__for_each(&paths, path)
		unlink(*path);
	texts__exit(&paths);
}

int instrumented__collect(const char *work, const struct toolchain *toolchain, const char *program,
			  const char *path, struct error *err)
{
	struct path log = path__format("%s/collect.log", work);
	bool is_gcc = toolchain->compiler == COMPILER_GCC;
	struct texts argv = {};
	size_t nr_options;
	char *tool;
	int ret;

	/* Each compiler knows the tool of its own release. */
	command__ask(WORDS(program,
			   is_gcc ? "-print-prog-name=ar" : "-print-prog-name=llvm-profdata"),
		     log.str);
	tool = file__read_text("%s", log.str) ?: xstrdup("");
	words__add(&argv, is_gcc ? WORDS(tool, "rcSD", path) : WORDS(tool, "merge", "-o", path));
	nr_options = argv.nr;
	list_counts(work, &argv);
	if (argv.nr == nr_options)
		ret = error__set(
			err, -ENODATA,
			"the instrumented programs wrote no counts, which they do only if they end by exit()");
	else
		ret = command__succeed(&(struct command){ (const char **)words__argv(&argv),
							  .log = log.str },
				       tool, err);
	texts__exit(&argv);
	free(tool);
	return ret;
}

/* Copy the member @name of the archive at @path to the file @to. */
static bool extract(const char *path, const char *name, const char *to)
{
	int fd = file__open_regular(path, NULL);
	Elf_Cmd next = ELF_C_READ_MMAP;
	bool is_done = false;
	Elf *archive, *member;

	if (fd < 0)
		return false;
	elf_version(EV_CURRENT);
	archive = elf_begin(fd, next, NULL);
	while (!is_done && elf_kind(archive) == ELF_K_AR &&
	       (member = elf_begin(fd, next, archive))) {
		const Elf_Arhdr *header = elf_getarhdr(member);
		size_t size;
		const char *bytes = elf_rawfile(member, &size);
		struct output out;

		if (header && bytes && !strcmp(header->ar_name, name) &&
		    !output__open(&out, to, NULL)) {
			fwrite(bytes, 1, size, out.fp);
			is_done = !output__commit(&out, NULL);
		}
		next = elf_next(member);
		elf_end(member);
	}
	elf_end(archive);
	close(fd);
	return is_done;
}

bool instrumented__unpack(const struct rewrite *rewrite, const struct texts *keys, const char *path,
			  const char *work, struct path *counts)
{
	bool has_any = false;

	*counts = path__format("%s", path);
	if (!rewrite__is(rewrite, COMPILER_GCC))
		return true;
	*counts = path__format("%s/" COUNTS "-%d", work, getpid());
	path__remove_folder(counts->str);
	path__make_folder(counts->str, NULL);
	for (size_t i = 0; i < keys->nr; i++) {
		struct path name = member_name(rewrite->call, i, keys);
		struct path file = path__format("%s/%s", counts->str, name.str);

		has_any |= extract(path, name.str, file.str) &&
			   link_counts(rewrite->call, i, counts->str, file.str);
	}
	/* A link generates code from the counts that its objects hold. */
	return has_any || !keys->nr;
}

void instrumented__use(struct rewrite *rewrite, const char *name)
{
	texts__add(&rewrite->before, "-fprofile-use=%s", name);
	rewrite__add_step(rewrite, BUILD_COUNTED, 0);
	rewrite->has_counts = true;
}
