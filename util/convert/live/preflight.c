// SPDX-License-Identifier: GPL-2.0
#include <libgen.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/convert/match.h"
#include "util/record/session/vma.h"
#include "util/convert/live/preflight.h"
#include "util/symbol/locate.h"
#include "util/symbol/probes.h"

#define LIBRARY_FOLDERS "/usr/local/lib:/usr/local/lib64"

static bool starts_with_any(const char *text, const char *const *prefixes, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		if (strstarts(text, prefixes[i]))
			return true;
	return false;
}

static bool is_installed(const char *path)
{
	static const char *const folders[] = { "/usr/", "/bin/", "/sbin/", "/lib" };

	return starts_with_any(path, folders, ARRAY_SIZE(folders));
}

/* Whether the file lacks all that a profile needs. If so @why, which may be NULL, says it. */
static bool is_bare(struct binary *binary, struct error *why)
{
	if (elf_file__has_dwarf(binary->file))
		return false;
	binary__load(binary);
	return !binary__has_probes(binary) && !binary__has_debuginfo(binary, why);
}

static bool needs_debuginfo(const struct convert_options *opts)
{
	return output_format__needs_debuginfo(output_format__or_default(opts->format));
}

int preflight__check_binaries(const struct convert_options *opts, struct error *err)
{
	if (locate__check_symbols(opts->symbols, err))
		return err->code;
	vec__for_each(&opts->binaries, path) {
		struct binary *binary;
		int ret = binary__open(*path, opts->symfs, &binary, err);

		if (ret)
			return ret;
		binary__use_symbols(binary, opts->symbols);
		if (needs_debuginfo(opts) && is_bare(binary, err))
			ret = err->code;
		binary__close(binary);
		if (ret)
			return ret;
	}
	return 0;
}

/* Whether the library at @path can be profiled. @root, its process's, may be NULL. */
static bool library_has_debuginfo(const char *root, const char *path)
{
	struct binary *binary;
	char full[PATH_MAX + 64];
	bool found;

	snprintf(full, sizeof(full), "%s%s", root ?: "", path);
	if (match__is_runtime_library(path) || binary__open(full, root, &binary, NULL))
		return false;
	/* A search for each of the system's libraries could start as many downloads. */
	if (is_installed(path) && !strstarts(path, "/usr/local/") && getenv("DEBUGINFOD_URLS"))
		found = elf_file__has_dwarf(binary->file);
	else
		found = !is_bare(binary, NULL);
	binary__close(binary);
	return found;
}

/* Look for the library @name in @folders, a list as in a run path. */
static bool search_library(const char *name, const char *folders, const char *origin)
{
	char path[PATH_MAX];

	for (int len; folders && *folders; folders += len + !!folders[len]) {
		int skip = strstarts(folders, "$ORIGIN")   ? 7 :
			   strstarts(folders, "${ORIGIN}") ? 9 :
							     0;

		len = strcspn(folders, ":");
		snprintf(path, sizeof(path), "%s%.*s/%s",
			 skip ? origin :
			 len  ? "" :
				".",
			 len - skip, folders + skip, name);
		if (library_has_debuginfo(NULL, path))
			return true;
	}
	return false;
}

/* The data of @elf's first section of @type, whose header is left in @shdr; or NULL. */
static Elf_Data *section_of_type(Elf *elf, u32 type, GElf_Shdr *shdr)
{
	elf__for_each_section(elf, scn, shdr)
		if (shdr->sh_type == type)
			return elf_getdata(scn, NULL);
	return NULL;
}

/* Whether one of the libraries that @binary is linked with can be profiled. */
static bool needs_library_with_debuginfo(const struct binary *binary)
{
	const char *run_path = NULL, *origin = dirname(strdupa(binary->origin));
	Elf *elf = binary->file->elf;
	GElf_Shdr shdr;
	Elf_Data *data = section_of_type(elf, SHT_DYNAMIC, &shdr);
	GElf_Dyn dyn;

	for (int i = 0; data && gelf_getdyn(data, i, &dyn); i++)
		if (dyn.d_tag == DT_RUNPATH || dyn.d_tag == DT_RPATH)
			run_path = elf_strptr(elf, shdr.sh_link, dyn.d_un.d_val);
	for (int i = 0; data && gelf_getdyn(data, i, &dyn); i++) {
		const char *name = dyn.d_tag == DT_NEEDED ?
					   elf_strptr(elf, shdr.sh_link, dyn.d_un.d_val) :
					   NULL;

		if (!name)
			continue;
		if (strchr(name, '/') ?
			    library_has_debuginfo(NULL, name) :
			    search_library(name, run_path, origin) ||
				    search_library(name, getenv("LD_LIBRARY_PATH"), origin) ||
				    search_library(name, LIBRARY_FOLDERS, origin))
			return true;
	}
	return false;
}

/* Whether @binary calls a function that runs other code. Of a static one, that is not known. */
static bool can_run_others(const struct binary *binary)
{
	static const char *const calls[] = { "execl",  "execv", "fexecve", "posix_spawn",
					     "system", "popen", "dlopen" };
	Elf *elf = binary->file->elf;
	GElf_Shdr shdr;
	Elf_Data *data = section_of_type(elf, SHT_DYNSYM, &shdr);
	GElf_Sym sym;
	int i;

	for (i = 1; data && gelf_getsym(data, i, &sym); i++)
		if (sym.st_shndx == SHN_UNDEF &&
		    starts_with_any(elf_strptr(elf, shdr.sh_link, sym.st_name) ?: "", calls,
				    ARRAY_SIZE(calls)))
			return true;
	return i == 1;
}

/* A script is not judged: it does not open as a binary. */
static bool command_lacks_debuginfo(const struct target *target, const char *symfs,
				    struct error *why)
{
	struct binary *binary;
	char path[PATH_MAX];
	bool is_tool, lacks;

	if (!target__find_command(target, path) || binary__open(path, symfs, &binary, NULL))
		return false;
	is_tool = !strchr(target->command, '/') || is_installed(binary->origin);
	lacks = !(is_tool && can_run_others(binary)) && is_bare(binary, NULL) &&
		!needs_library_with_debuginfo(binary);
	if (lacks)
		error__format(why, -ENODATA, "%s has no debug information", path);
	binary__close(binary);
	return lacks;
}

/* The running tasks, as far as they have been looked at. */
struct survey {
	const char *symfs;
	struct hashmap seen; /* files, by device and inode */
	struct texts bare; /* executables */
	bool found; /* a file with debug information */
};

/* Through /proc, the file is found even if it is deleted or in a container. */
static void survey__executable(struct survey *survey, pid_t pid, const char *root, const char *path)
{
	struct binary *binary;
	char link[PATH_MAX + 64];

	snprintf(link, sizeof(link), "%s%s", root, path);
	if (access(link, R_OK))
		snprintf(link, sizeof(link), "/proc/%d/exe", pid);
	if (binary__open(link, survey->symfs ?: root, &binary, NULL))
		return;
	if (is_bare(binary, NULL))
		texts__add_once(&survey->bare, "%s", path);
	else
		survey->found = true;
	binary__close(binary);
}

static void survey__process(struct survey *survey, pid_t pid)
{
	char *maps = file__read_text("/proc/%d/maps", pid);
	char root[64], link[64], exe[PATH_MAX] = "";

	snprintf(root, sizeof(root), "/proc/%d/root", pid);
	snprintf(link, sizeof(link), "/proc/%d/exe", pid);
	for (char *rest = readlink(link, exe, sizeof(exe) - 1) > 0 ? maps : NULL;
	     rest && !survey->found;) {
		const char *line = strsep(&rest, "\n");
		struct hashmap_entry *seen;
		struct vma vma;

		if (vma__parse(&vma, line) || !(vma.flags & VMA_EXEC) || line[vma.name] != '/')
			continue;
		seen = hashmap__get(&survey->seen, (u64)vma.major << 32 | vma.minor, vma.inode);
		if (seen->val++)
			continue;
		if (!strcmp(line + vma.name, exe))
			survey__executable(survey, pid, root, exe);
		else
			survey->found = library_has_debuginfo(root, line + vma.name);
	}
	free(maps);
}

static bool tasks_lack_debuginfo(const struct target *target, const char *symfs, struct error *why)
{
	struct survey survey = { .symfs = symfs };
	pid_list pids = {};
	bool lacks;

	target__processes(target, &pids);
	vec__append(&pids, target->tids.v, target->tids.nr);
	vec__for_each(&pids, pid)
		if (!survey.found)
			survey__process(&survey, *pid);
	lacks = !survey.found && survey.bare.nr;
	if (lacks) {
		error__format(why, -ENODATA, "%s", survey.bare.v[0]);
		for (size_t i = 1; i < survey.bare.nr; i++)
			error__append(why, "%s%s", i + 1 < survey.bare.nr ? ", " : " and ",
				      survey.bare.v[i]);
		error__append(why, " %s no debug information", survey.bare.nr > 1 ? "have" : "has");
	}
	hashmap__exit(&survey.seen);
	texts__exit(&survey.bare);
	vec__exit(&pids);
	return lacks;
}

bool preflight__lacks_debuginfo(const struct target *target, const struct convert_options *opts,
				struct error *why)
{
	if (!needs_debuginfo(opts))
		return false;
	return target->workload ? command_lacks_debuginfo(target, opts->symfs, why) :
				  tasks_lack_debuginfo(target, opts->symfs, why);
}
