// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/path.h"
#include "util/base/words.h"
#include "util/optimize/drift/source-index.h"
#include "util/symbol/dwarf-file.h"
#include "util/toolchain/flags.h"

#define INDEX_MAGIC "perf-autofdo-sources"
#define NO_BRACES 'm'
#define INDEX_MAX_BYTES (1 << 30)

struct scanner {
	struct source_index *index;
	const char *root;
	const struct texts *prefix_maps;
	struct strtab foreign; /* The names that lead to no file of the project's. */
};

/* @name without its "." parts and doubled slashes, in which two readers of DWARF may differ. */
static struct path tidy_name(const char *name)
{
	struct path copy = path__format("%s", name), tidy = {};
	char *end = tidy.str;

	for (char *rest = copy.str; rest;) {
		const char *part = strsep(&rest, "/");

		if (*part && strcmp(part, ".") != 0)
			end = stpcpy(stpcpy(end, end > tidy.str || *name == '/' ? "/" : ""), part);
	}
	return tidy;
}

const struct indexed_source *source_index__find(const struct source_index *index, const char *name)
{
	const char *known = strtab__find(&index->names, tidy_name(name).str);

	return known ? &index->sources.v[strtab__id(known)] : NULL;
}

/* Add an empty source, or return NULL if there is one of that @name. */
static struct indexed_source *source_index__add(struct source_index *index, const char *name,
						const char *key)
{
	if (source_index__find(index, name))
		return NULL;
	strtab__intern(&index->names, tidy_name(name).str);
	vec__push(&index->sources, { .key = xstrdup(key) });
	return &index->sources.v[index->sources.nr - 1];
}

static bool scanner__try(struct scanner *scanner, const char *name, const char *path)
{
	struct indexed_source *source;
	struct path real;
	char *text;
	const char *key = realpath(path, real.str) ? path__below(real.str, scanner->root) : NULL;

	if (!key || strchr(key, '\n') || strchr(name, '\n'))
		return false;
	text = source__read(real.str);
	if (!text)
		return false;
	source = source_index__add(scanner->index, name, key);
	line_hashes__from_text(&source->lines, &source->depths, text);
	free(text);
	return true;
}

/* Index the file that DWARF calls @name. Returns whether it is one of the project's. */
static bool scanner__add(struct scanner *scanner, const char *name)
{
	if (source_index__find(scanner->index, name))
		return true;
	if (strtab__find(&scanner->foreign, name))
		return false;
	vec__for_each(scanner->prefix_maps, map) {
		const char *equals = strrchr(*map, '=');
		struct path old = path__format("%.*s", (int)(equals - *map), *map);

		if (strstarts(name, equals + 1) &&
		    scanner__try(scanner, name,
				 path__format("%s/%s", old.str, name + strlen(equals + 1)).str))
			return true;
	}
	if (scanner__try(scanner, name,
			 *name == '/' ? name : path__format("%s/%s", scanner->root, name).str))
		return true;
	strtab__intern(&scanner->foreign, name);
	return false;
}

/* libdw may or may not have put a relative @folder before @name. */
static bool scanner__add_in(struct scanner *scanner, const char *folder, const char *name)
{
	if (*name == '/')
		return scanner__add(scanner, name);
	return scanner__add(scanner, path__format("%s/%s", folder, name).str) ||
	       scanner__add(scanner, name);
}

static void scanner__add_unit(Dwarf_Die *unit, void *ctx)
{
	const char *folder = die__string(unit, DW_AT_comp_dir) ?: ".";
	const char *producer = die__string(unit, DW_AT_producer) ?: "";
	int language = dwarf_srclang(unit);
	struct scanner *scanner = ctx;
	/* Some releases of libdw leave the unit's own file out of a table of DWARF 5. */
	const char *own_name = die__string(unit, DW_AT_name);
	bool is_own = own_name && scanner__add_in(scanner, folder, own_name);
	Dwarf_Files *files;
	size_t nr;

	/* The build may run in a folder beside the sources. A toolchain's libraries come without theirs. */
	if (own_name && !is_own)
		is_own = path__exists(
			*own_name == '/' ? own_name : path__format("%s/%s", folder, own_name).str);
	if (dwarf_getsrcfiles(unit, &files, &nr))
		nr = 0;
	for (size_t i = 0; i < nr; i++) {
		const char *name = dwarf_filesrc(files, i, NULL, NULL);

		is_own |= name && scanner__add_in(scanner, folder, name);
	}
	scanner->index->has_split_dwarf |= dwarf_hasattr(unit, DW_AT_dwo_name) ||
					   dwarf_hasattr(unit, DW_AT_GNU_dwo_name);
	/* The units that an assembler or GCC's link writes do not tell who asked for them. */
	if (strstr(producer, FLAG_ADDED_DEBUG_INFO))
		scanner->index->has_added_debug_info = true;
	else if (language != DW_LANG_Mips_Assembler && !strstr(producer, "GIMPLE"))
		scanner->index->has_own_debug_info |= is_own;
}

int source_index__scan(struct source_index *index, const char *binary, const char *root,
		       const struct texts *prefix_maps, struct error *err)
{
	struct scanner scanner = { index, root, .prefix_maps = prefix_maps };
	int ret = dwarf_file__for_each_unit(binary, scanner__add_unit, &scanner, err);

	index->binary = xstrdup(basename(binary));
	index->date = clock__read(CLOCK_REALTIME);
	strtab__exit(&scanner.foreign);
	return ret;
}

/* Each line gets a letter, which is as far from NO_BRACES as the line opens or closes braces. */
static void brace_depths__print(const struct brace_depths *depths, FILE *fp)
{
	int printed = 0;

	vec__for_each(depths, depth) {
		int step = max(min(*depth - printed, 'z' - NO_BRACES), 'a' - NO_BRACES);

		fputc(NO_BRACES + step, fp);
		printed += step;
	}
	if (!depths->nr)
		fputc(NO_BRACES, fp);
}

static void brace_depths__parse(struct brace_depths *depths, const char *word)
{
	for (long depth = 0; *word; word++) {
		depth += *word - NO_BRACES;
		vec__push(depths, (int)depth);
	}
}

int source_index__write(const struct source_index *index, const char *path, struct error *err)
{
	struct output out;
	int ret = output__open(&out, path, err);

	if (ret)
		return ret;
	fprintf(out.fp, INDEX_MAGIC " 1 %" PRIu64 " ", index->date);
	word__print(out.fp, strchr(index->binary, '\n') ? "program" : index->binary);
	fputc('\n', out.fp);
	for (size_t i = 0; i < index->sources.nr; i++) {
		fputs("source ", out.fp);
		word__print(out.fp, index->sources.v[i].key);
		fputc(' ', out.fp);
		word__print(out.fp, index->names.strings.v[i]);
		fputc(' ', out.fp);
		line_hashes__print(&index->sources.v[i].lines, out.fp);
		fputc(' ', out.fp);
		brace_depths__print(&index->sources.v[i].depths, out.fp);
		fputc('\n', out.fp);
	}
	return output__commit(&out, err);
}

static bool source_index__parse_line(struct source_index *index, const struct texts *words)
{
	struct indexed_source *source;

	if (words->nr != (index->binary ? 5 : 4))
		return !words->nr;
	if (!index->binary) {
		index->date = strtoull(words->v[2], NULL, 10);
		index->binary = xstrdup(words->v[3]);
		return !strcmp(words->v[0], INDEX_MAGIC) && !strcmp(words->v[1], "1");
	}
	source = source_index__add(index, words->v[2], words->v[1]);
	if (!source || strcmp(words->v[0], "source") != 0)
		return false;
	brace_depths__parse(&source->depths, words->v[4]);
	return line_hashes__parse(&source->lines, words->v[3]) &&
	       source->lines.nr == source->depths.nr;
}

int source_index__read(struct source_index *index, const char *path, struct error *err)
{
	bool is_valid = true;
	size_t size;
	char *text;
	int ret = file__read(path, INDEX_MAX_BYTES, &text, &size, err);

	if (ret)
		return ret;
	for (char *rest = text; is_valid && rest;) {
		struct texts words = {};

		words__split(&words, strsep(&rest, "\n"));
		is_valid = source_index__parse_line(index, &words);
		texts__exit(&words);
	}
	free(text);
	if (!is_valid || !index->binary)
		return error__set(err, -EBADMSG,
				  "%s is damaged, or from a newer perf-autofdo; copy it again",
				  path);
	return 0;
}

void source_index__exit(struct source_index *index)
{
	vec__for_each(&index->sources, source) {
		free(source->key);
		vec__exit(&source->lines);
		vec__exit(&source->depths);
	}
	vec__exit(&index->sources);
	strtab__exit(&index->names);
	free(index->binary);
	*index = (struct source_index){};
}
