// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <inttypes.h>
#include <unistd.h>
#include "util/base/command.h"
#include "util/base/file.h"
#include "util/base/words.h"
#include "util/optimize/drift/source-index.h"
#include "util/optimize/intercept/archive.h"
#include "util/optimize/intercept/symbols.h"
#include "util/symbol/elf-file.h"

/*
 * The cache has a folder for each path that a link has written, with the latest binary of that
 * path. The file that names the path is written last, and makes the others valid.
 */
#define STORE "symbols"
#define STORED_BINARY "binary"
#define STORED_OUTPUT "output"
#define DEBUG_SUFFIX ".debug"
#define PACKAGE_SUFFIX ".dwp"
/* This folder has a file for each prefix map that a compile has had. */
#define PREFIX_MAPS "prefix-maps"

static struct path cached_path(const char *cache, const char *folder, const char *text)
{
	return path__format("%s/%s/%" PRIx64, cache, folder, digest__of_bytes(text, strlen(text)));
}

/* List the files in @folder. */
static void list_folder(const char *folder, struct texts *paths)
{
	struct dirent **entries;
	int nr = scandir(folder, &entries, NULL, alphasort);

	for (int i = 0; i < nr; i++) {
		if (entries[i]->d_name[0] != '.')
			texts__add(paths, "%s/%s", folder, entries[i]->d_name);
		free(entries[i]);
	}
	if (nr >= 0)
		free(entries);
}

static int note_prefix_maps(const char *cache, const struct call *call, struct error *err)
{
	struct texts maps = {};
	int ret = 0;

	call__list_prefix_maps(call, &maps);
	if (maps.nr)
		ret = path__make_folder(path__format("%s/" PREFIX_MAPS, cache).str, err);
	for (size_t i = 0; !ret && i < maps.nr; i++) {
		struct path path = cached_path(cache, PREFIX_MAPS, maps.v[i]);

		if (!path__exists(path.str))
			ret = path__write_list(path.str, &(struct texts){ &maps.v[i], 1, 1 }, err);
	}
	texts__exit(&maps);
	return ret;
}

static void read_prefix_maps(const char *cache, struct texts *maps)
{
	struct texts paths = {};

	list_folder(path__format("%s/" PREFIX_MAPS, cache).str, &paths);
	vec__for_each(&paths, path) {
		char *map = file__read_text("%s", *path);

		if (map && strchr(map, '='))
			texts__add(maps, "%s", map);
		free(map);
	}
	texts__exit(&paths);
}

/* With -trimpath, Go names a file by the path of its module. */
static void add_go_module_map(const char *root, struct texts *maps)
{
	char *text = source__read(path__format("%s/go.mod", root).str);

	for (char *rest = text; rest;) {
		struct texts words = {};

		words__split(&words, strsep(&rest, "\n"));
		if (words.nr > 1 && !strcmp(words.v[0], "module"))
			texts__add(maps, "%s=%s/", root, words.v[1]);
		texts__exit(&words);
	}
	free(text);
}

static int store_binary(const struct session_header *header, const char *output,
			const char *unstripped, struct source_index *index, struct error *err)
{
	struct path folder = cached_path(header->cache, STORE, output);
	struct texts maps = {};
	int ret;

	path__remove_folder(folder.str);
	read_prefix_maps(header->cache, &maps);
	add_go_module_map(header->root, &maps);
	ret = source_index__scan(index, unstripped, header->root, &maps, err);
	texts__exit(&maps);
	free(index->binary);
	index->binary = xstrdup(basename(output));
	if (!ret)
		ret = path__make_folder(folder.str, err);
	if (!ret)
		ret = path__copy(unstripped, path__format("%s/" STORED_BINARY, folder.str).str,
				 err);
	if (!ret)
		ret = source_index__write(
			index,
			path__format("%s/" STORED_BINARY SOURCE_INDEX_SUFFIX, folder.str).str, err);
	if (ret)
		return ret;
	return path__write_list(path__format("%s/" STORED_OUTPUT, folder.str).str,
				&(struct texts){ (char **)&output, 1, 1 }, err);
}

int symbols__keep(const struct session_header *header, const char *output, const char *unstripped,
		  struct error *err)
{
	struct source_index index = {};
	int ret = store_binary(header, output, unstripped, &index, err);

	source_index__exit(&index);
	return ret;
}

/* Run the first of @tools that succeeds with @arguments. */
static int run_any(const struct session_header *header, const char *const *tools,
		   const char *const *arguments, struct error *err)
{
	struct path log = path__format("%s/tool-%d", header->work, getpid());
	int ret = -ENOENT;

	for (const char *const *tool = tools; ret && *tool; tool++) {
		struct texts argv = {};

		texts__add(&argv, "%s", *tool);
		words__add(&argv, arguments);
		ret = command__succeed(&(struct command){ (const char **)words__argv(&argv),
							  .log = log.str },
				       *tool, tool == tools ? err : NULL);
		texts__exit(&argv);
	}
	unlink(log.str);
	return ret;
}

/* With split DWARF, the rest lies in files that the next build overwrites. They become one. */
static int package_split_dwarf(const struct session_header *header, const char *output,
			       struct error *err)
{
	struct path folder = cached_path(header->cache, STORE, output);
	struct path package = path__format("%s/" STORED_BINARY PACKAGE_SUFFIX, folder.str);
	int ret = run_any(header, WORDS("llvm-dwp", "dwp"), WORDS("-e", output, "-o", package.str),
			  err);

	if (ret)
		error__prefix(
			err,
			"cannot collect the split DWARF of %s for --symbols; install llvm-dwp: ",
			output);
	return ret;
}

/* Take out of @output what the link would not have put there. */
static int strip_output(const struct session_header *header, const struct rewrite *rewrite,
			const char *program, const char *output, const struct source_index *index,
			struct error *err)
{
	struct path answer = path__format("%s/objcopy-%d", header->work, getpid());
	struct texts arguments = {};
	struct elf_file *file;
	char *objcopy;
	int ret = elf_file__open(output, &file, err);

	if (ret)
		return ret;
	rewrite__add_strip_options(rewrite, file,
				   index->has_added_debug_info && !index->has_own_debug_info,
				   &arguments);
	elf_file__close(file);
	if (!arguments.nr)
		return 0;
	texts__add(&arguments, "%s", output);

	/* A cross compiler knows the tool for its target. */
	command__ask(WORDS(program, "-print-prog-name=objcopy"), answer.str);
	objcopy = file__read_text("%s", answer.str);
	unlink(answer.str);
	ret = run_any(header, WORDS(objcopy && *objcopy ? objcopy : "objcopy", "llvm-objcopy"),
		      (const char **)words__argv(&arguments), err);
	if (ret)
		error__prefix(err, "cannot strip %s for --symbols; install binutils: ", output);
	texts__exit(&arguments);
	free(objcopy);
	return ret;
}

int symbols__finish_call(const struct session_header *header, const struct rewrite *rewrite,
			 const char *program, struct error *err)
{
	const struct call *call = rewrite->call;
	struct source_index index = {};
	struct path output;
	int ret;

	/* BOLT needs the symbols, so the link has left them in. */
	if (!rewrite->is_for_symbols && rewrite->is_for_bolt && call->strips && !*header->recorded)
		return strip_output(header, rewrite, program, call->output ?: "a.out", &index, err);
	if (!rewrite->is_for_symbols)
		return 0;
	ret = note_prefix_maps(header->cache, call, err);
	if (ret || !call->links || !realpath(call->output ?: "a.out", output.str) ||
	    !is_program(output.str))
		return ret;
	ret = store_binary(header, output.str, output.str, &index, err);
	if (!ret && index.has_split_dwarf)
		ret = package_split_dwarf(header, output.str, err);
	/* The builds that `optimize` makes to learn about the binaries are not shipped. */
	if (!ret && !*header->recorded)
		ret = strip_output(header, rewrite, program, output.str, &index, err);
	/* As after any failed link, no file is left that could be shipped. */
	if (ret)
		unlink(output.str);
	source_index__exit(&index);
	return ret;
}

struct path symbols__path(const char *folder, const char *hex, const char *suffix)
{
	return path__format("%s/.build-id/%.2s/%s%s", folder, hex, hex + 2, suffix);
}

/* The binary goes last, so that a folder which has it has the rest too. */
static int publish_binary(const char *binary, const char *folder, const char *hex,
			  struct error *err)
{
	static const struct {
		const char *from, *to;
	} suffixes[] = { { SOURCE_INDEX_SUFFIX, SOURCE_INDEX_SUFFIX },
			 { PACKAGE_SUFFIX, DEBUG_SUFFIX PACKAGE_SUFFIX },
			 { "", DEBUG_SUFFIX } };
	int ret = path__make_folder(path__format("%s/.build-id/%.2s", folder, hex).str, err);

	for (size_t i = 0; !ret && i < sizeof(suffixes) / sizeof(*suffixes); i++) {
		struct path from = path__format("%s%s", binary, suffixes[i].from);
		struct path to = symbols__path(folder, hex, suffixes[i].to);

		if (path__exists(from.str) && !path__exists(to.str))
			ret = path__copy(from.str, to.str, err);
	}
	return ret;
}

static int publish_stored(const char *stored, const char *folder, struct texts *names,
			  struct error *err)
{
	struct path binary = path__format("%s/" STORED_BINARY, stored);
	char *output = file__read_text("%s/" STORED_OUTPUT, stored);
	char hex[BUILD_ID_TEXT_SIZE];
	struct build_id id, present;
	int ret = 0;

	/* An output that is gone may have been moved. One that is another binary now is history. */
	if (output && build_id__read(&id, binary.str) &&
	    (!build_id__read(&present, output) || build_id__matches(&present, &id))) {
		ret = publish_binary(binary.str, folder, build_id__text(&id, hex), err);
		texts__add(names, "%s", basename(output));
	} else {
		path__remove_folder(stored);
	}
	free(output);
	return ret;
}

void symbols__list(const char *cache, struct texts *paths)
{
	struct texts stored = {};

	list_folder(path__format("%s/" STORE, cache).str, &stored);
	vec__for_each(&stored, folder)
		if (path__exists(path__format("%s/" STORED_OUTPUT, *folder).str))
			texts__add(paths, "%s/" STORED_BINARY, *folder);
	texts__exit(&stored);
}

int symbols__publish(const char *cache, const char *folder, struct texts *names, struct error *err)
{
	struct texts stored = {};
	int ret = 0;

	list_folder(path__format("%s/" STORE, cache).str, &stored);
	for (size_t i = 0; !ret && i < stored.nr; i++)
		ret = publish_stored(stored.v[i], folder, names, err);
	texts__exit(&stored);
	return ret;
}
