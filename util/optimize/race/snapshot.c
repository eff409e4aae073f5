// SPDX-License-Identifier: GPL-2.0
#include "util/base/words.h"
#include "util/optimize/intercept/archive.h"
#include "util/optimize/race/snapshot.h"
#include "util/symbol/elf-file.h"

/* This file lists the paths. An empty one among them stands for ->compiles. */
#define LIST_NAME "paths"

struct path snapshot__copy(const struct snapshot *snapshot, size_t index)
{
	return path__format("%s/%zu", snapshot->folder.str, index);
}

int snapshot__find(const struct snapshot *snapshot, const char *path)
{
	vec__for_each(&snapshot->paths, each)
		if (!strcmp(*each, path))
			return each - snapshot->paths.v;
	return -1;
}

static size_t count_writers(const struct journal *calls, const char *path)
{
	size_t nr = 0;

	vec__for_each(calls, call)
		nr += texts__has(&call->output, path);
	return nr;
}

/* Such a copy may be older than the build, as "install -C" skips one that has the right contents. */
static bool is_copy_of_link(const struct builder *builder, const struct build *build,
			    const char *path, const struct stat *st)
{
	vec__for_each(&build->journal, call) {
		const struct product *link = call->links && call->output.nr ?
						     ledger__find(&builder->ledger,
								  call->output.v[0]) :
						     NULL;

		if (link && digest__has_size(link->digest, st->st_size) &&
		    link->digest == digest__of_file(path))
			return true;
	}
	return false;
}

static bool is_built(const struct builder *builder, const struct build *build,
		     const struct job *warm_up, const struct logged_event *use)
{
	const char *path = use->path;
	struct stat st;
	u64 date;

	if (word__matches(path, WORDS("/proc/*", "/sys/*", "/run/*")) ||
	    path__below(path, builder->scratch.temp.str) ||
	    path__below(path, builder->scratch.cache.str) || stat(path, &st))
		return false;
	date = date_of(st.st_ctim);
	/* What the benchmark writes is its own, unless it links that once or stages a program to run. */
	if (session__saw_written(&warm_up->session, &st) && count_writers(&warm_up->calls, path))
		return is_program(path) && count_writers(&warm_up->calls, path) == 1;
	if (session__saw_written(&warm_up->session, &st))
		return use->event.kind == EVENT_RUN && use->event.key == file_key(&st) &&
		       is_copy_of_link(builder, build, path, &st);
	if (date >= build->start && (date <= build->end || is_program(path)))
		return true;
	return count_writers(&build->journal, path) || is_copy_of_link(builder, build, path, &st);
}

static bool compiles_project(const struct build *build, const struct job *warm_up)
{
	vec__for_each(&warm_up->calls, call) {
		if (call->toolchain.compiler == COMPILER_GO)
			return true;
		for (size_t i = 0; call->sources.nr && i < build->journal.nr - warm_up->calls.nr;
		     i++)
			if (texts__has(&build->journal.v[i].sources, call->sources.v[0]))
				return true;
	}
	return false;
}

static void snapshot__add(struct snapshot *snapshot, const char *path)
{
	vec__push(&snapshot->digests,
		  digest__of_file(snapshot__copy(snapshot, snapshot->paths.nr).str));
	texts__add(&snapshot->paths, "%s", path);
}

int snapshot__take(struct snapshot *snapshot, const char *folder, const struct builder *builder,
		   const struct build *build, const struct job *warm_up, struct error *err)
{
	struct texts list = {};
	int ret = path__make_folder(folder, err);

	snapshot->folder = path__format("%s", folder);
	snapshot->compiles = compiles_project(build, warm_up);
	vec__for_each(&warm_up->session.events, logged) {
		const char *path = logged->path;

		/* A compiler reads objects and its own parts, which the benchmark does not measure. */
		if (ret || (logged->event.kind != EVENT_READ && logged->event.kind != EVENT_RUN) ||
		    logged->event.position == IN_COMPILER || snapshot__find(snapshot, path) >= 0)
			continue;
		if (is_built(builder, build, warm_up, logged)) {
			ret = path__clone(path, snapshot__copy(snapshot, snapshot->paths.nr).str,
					  err);
			snapshot__add(snapshot, path);
		} else if (logged->event.kind == EVENT_RUN) {
			texts__add_once(&snapshot->others, "%s", path);
		}
	}
	words__append(&list, &snapshot->paths);
	if (snapshot->compiles)
		vec__push(&list, xstrdup(""));
	if (!ret)
		ret = path__write_list(path__format("%s/" LIST_NAME, folder).str, &list, err);
	texts__exit(&list);
	return ret;
}

bool snapshot__load(struct snapshot *snapshot, const char *folder)
{
	struct texts list = {};
	bool is_whole = path__read_list(path__format("%s/" LIST_NAME, folder).str, &list);

	snapshot->folder = path__format("%s", folder);
	vec__for_each(&list, path) {
		if (!**path) {
			snapshot->compiles = true;
			continue;
		}
		snapshot__add(snapshot, *path);
		is_whole &= path__exists(*path) && snapshot->digests.v[snapshot->digests.nr - 1];
	}
	texts__exit(&list);
	if (!is_whole)
		snapshot__exit(snapshot);
	return is_whole;
}

bool snapshot__equals(const struct snapshot *a, const struct snapshot *b)
{
	for (size_t i = 0; i < a->paths.nr; i++) {
		int other = snapshot__find(b, a->paths.v[i]);

		if (other < 0 || a->digests.v[i] != b->digests.v[other])
			return false;
	}
	return a->paths.nr && a->paths.nr == b->paths.nr;
}

u64 snapshot__code_size(const struct snapshot *snapshot, const struct snapshot *other)
{
	struct elf_file *file;
	GElf_Shdr section;
	u64 size = 0;

	for (size_t i = 0; i < snapshot->paths.nr; i++) {
		if (snapshot__find(other, snapshot->paths.v[i]) < 0 ||
		    elf_file__open(snapshot__copy(snapshot, i).str, &file, NULL))
			continue;
		elf__for_each_section(file->elf, scn, &section)
			size += section.sh_flags & SHF_EXECINSTR ? section.sh_size : 0;
		elf_file__close(file);
	}
	return size;
}

void snapshot__exit(struct snapshot *snapshot)
{
	texts__exit(&snapshot->paths);
	texts__exit(&snapshot->others);
	vec__exit(&snapshot->digests);
	*snapshot = (struct snapshot){};
}
