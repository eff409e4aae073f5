// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/words.h"
#include "util/optimize/drift/function-text.h"
#include "util/profile/format.h"
#include "util/symbol/binary.h"
#include "util/symbol/debuginfo.h"
#include "util/symbol/names.h"

#define TEXTS_MAX_BYTES (256 << 20)

/* A crate's hash follows "Cs". A back reference, after "B", is a position that depends on its length. */
static void remove_crate_hashes(char *name)
{
	char *kept = name;

	for (const char *at = name; *at; at++) {
		const char *end = at + 1;

		*kept++ = *at;
		if (*at != 'B' && !strstarts(at, "Cs"))
			continue;
		while (isalnum((unsigned char)*end))
			end++;
		if (*end == '_' && (*at != 'B' || end - at <= 3))
			at = end;
	}
	*kept = '\0';
}

char *function_name__canonical(const char *name)
{
	char *text = xstrndup(name, name__source_length(name));
	char *digit, *unique = strstr(text, PROFILE_UNIQUE_SUFFIX);

	if (unique)
		*unique = '\0';
	digit = name__structor_digit(text);
	if (digit)
		*digit = '2';
	if (strstarts(text, "_R"))
		remove_crate_hashes(text);
	return text;
}

void function_names__add(struct strtab *names, const char *name)
{
	char *canonical = function_name__canonical(name);

	strtab__intern(names, canonical);
	free(canonical);
}

struct function_text *function_texts__add(struct function_texts *texts, const char *name,
					  const char *key, u32 first_line)
{
	struct function_text text = { strtab__intern(&texts->strings, name),
				      strtab__intern(&texts->strings, key),
				      .first_line = first_line };
	struct hashmap_entry *entry = hashmap__get(&texts->by_name, (uintptr_t)text.name, 0);
	struct function_text *added, *last = NULL;

	for (struct function_text *each = entry->ptr; each; each = each->namesake) {
		if (each->key == text.key)
			return NULL;
		last = each;
	}
	added = xcalloc(1, sizeof(*added));
	*added = text;
	if (last)
		last->namesake = added;
	else
		entry->ptr = added;
	vec__push(&texts->list, added);
	return added;
}

const struct function_text *function_texts__find(const struct function_texts *texts,
						 const char *name, const char *file)
{
	char *canonical = function_name__canonical(name);
	const char *known = strtab__find(&texts->strings, canonical);
	const struct hashmap_entry *entry = hashmap__find(&texts->by_name, (uintptr_t)known, 0);

	free(canonical);
	if (!entry)
		return NULL;
	for (const struct function_text *each = entry->ptr; file && each; each = each->namesake)
		if (!strcmp(basename(each->key), basename(file)))
			return each;
	return entry->ptr;
}

struct collector {
	struct function_texts *texts;
	const struct source_index *index;
	struct hashmap by_decl; /* This maps a source_decl to its text, or to NULL if it has none. */
};

/* Let the text of the function @decl reach to @line. */
static void collector__extend(struct collector *collector, const struct source_decl *decl, u32 line)
{
	const struct indexed_source *source;
	struct hashmap_entry *entry = hashmap__get(&collector->by_decl, (uintptr_t)decl, 0);
	struct function_text *text = entry->ptr;
	size_t length;

	if (!decl->path || !decl->line || line < decl->line ||
	    line - decl->line >= FUNCTION_MAX_LINES || (text && line - decl->line < text->lines.nr))
		return;
	source = source_index__find(collector->index, decl->path);
	if (source && !text && decl->line <= source->lines.nr) {
		char *name = function_name__canonical(decl->name);

		function_texts__add(collector->texts, name, source->key, decl->line);
		text = (struct function_text *)function_texts__find(collector->texts, name,
								    source->key);
		entry->ptr = text;
		free(name);
	}
	if (!source || !text || strcmp(text->key, source->key) != 0)
		return;
	text->is_ambiguous |= text->first_line != decl->line;
	if (text->first_line != decl->line)
		return;
	if (!text->lines.nr)
		text->scope = line_hashes__scope(&source->lines, &source->depths, decl->line - 1);
	/* Compilers give some instructions of an inlined call to the caller, with the callee's line. */
	length = brace_depths__function_length(&source->depths, decl->line - 1,
					       line + 1 - decl->line);
	while (text->lines.nr < length)
		vec__push(&text->lines, source->lines.v[decl->line - 1 + text->lines.nr]);
}

static void collector__add(struct collector *collector, const struct source_function *function)
{
	const struct source_scope *scopes = function->scopes.v;

	vec__for_each(&function->scopes, scope) {
		collector__extend(collector, scope->decl, scope->decl->line);
		if (scope != scopes)
			collector__extend(collector, scopes[scope->parent].decl, scope->call_line);
	}
	vec__for_each(&function->rows, row)
		if (row->size && row->path == scopes[row->scope].decl->path)
			collector__extend(collector, scopes[row->scope].decl, row->line);
}

static void function_texts__list_inlining(struct function_texts *texts, const char *name,
					  const struct source_function *function)
{
	struct texts *names = vec__add(&texts->inlining);

	texts__add(names, "%s", name);
	vec__for_each(&function->scopes, scope) {
		char *canonical = function_name__canonical(scope->decl->name);

		if (function_texts__find(texts, canonical, NULL))
			texts__add_once(names, "%s", canonical);
		free(canonical);
	}
}

int function_texts__add_binary(struct function_texts *texts, struct binary *binary,
			       const struct source_index *index, const struct strtab *wanted,
			       bool lists_inlining, struct error *err)
{
	struct collector collector = { texts, .index = index };
	struct debuginfo *info;
	int ret = binary__debuginfo(binary, &info, err);

	for (size_t i = 0; !ret && i < binary->symbols.nr; i++) {
		const struct elf_symbol *symbol = &binary->symbols.v[i];
		char *name = function_name__canonical(symbol->name);
		struct source_function *function = NULL;
		u64 end;

		/* GCC's profiles have the names from the source for some functions of C++. */
		if (strtab__find(wanted, name) || (symbol->local && strstarts(name, "_Z")))
			ret = debuginfo__function_at(info, symbol->address, &function, &end, err);
		if (!ret && function)
			ret = debuginfo__read(info, function, err);
		if (!ret && function) {
			collector__add(&collector, function);
			if (lists_inlining && strtab__find(wanted, name))
				function_texts__list_inlining(texts, name, function);
			source_function__forget(function);
		}
		free(name);
	}
	hashmap__exit(&collector.by_decl);
	return ret;
}

static bool function_texts__parse_line(struct function_texts *texts, const struct texts *words)
{
	struct function_text *text;

	if (!words->nr || words->v[0][0] == '#')
		return true;
	if (!strcmp(words->v[0], "inlines") && words->nr > 1) {
		words__append(vec__add(&texts->inlining),
			      &(struct texts){ words->v + 1, words->nr - 1, 0 });
		return true;
	}
	if (strcmp(words->v[0], "function") != 0 || words->nr < 5 || words->nr > 6 ||
	    word__matches(words->v[2], WORDS("/*", "../*", "*/../*")))
		return false;
	text = function_texts__add(texts, words->v[1], words->v[2], strtoul(words->v[3], NULL, 10));
	if (text && words->nr == 6)
		text->scope = strtoul(words->v[5], NULL, 16);
	return text && line_hashes__parse(&text->lines, words->v[4]) &&
	       text->lines.nr <= FUNCTION_MAX_LINES;
}

int function_texts__read(struct function_texts *texts, const char *path, struct error *err)
{
	size_t size, number = 0;
	char *text, *rest;
	int ret = file__read(path, TEXTS_MAX_BYTES, &text, &size, err);

	if (ret)
		return ret;
	rest = text + (strstarts(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
	while (!ret && rest) {
		struct texts words = {};

		number++;
		words__split(&words, strsep(&rest, "\n"));
		if (!function_texts__parse_line(texts, &words))
			ret = error__set(err, -EBADMSG, "%s:%zu: not the lines of a function", path,
					 number);
		texts__exit(&words);
	}
	free(text);
	return ret;
}

static int by_place(const void *left, const void *right)
{
	const struct function_text *a = *(void *const *)left, *b = *(void *const *)right;

	return strcmp(a->key, b->key)			     ?:
		       compare(a->first_line, b->first_line) ?:
							       strcmp(a->name, b->name);
}

static void print_words(FILE *fp, const char *const *words)
{
	for (; *words; words++) {
		word__print(fp, *words);
		fputc(' ', fp);
	}
}

int function_texts__write(struct function_texts *texts, const struct strtab *wanted,
			  const char *path, struct error *err)
{
	struct output out;
	int ret = output__open(&out, path, err);

	if (ret)
		return ret;
	fputs("# Hashes of the source lines that the profile of this name is for.\n", out.fp);
	vec__sort(&texts->list, by_place);
	vec__for_each(&texts->list, each) {
		const struct function_text *text = *each;

		if (!text->lines.nr || text->is_ambiguous || strchr(text->name, '\n') ||
		    (wanted && !strtab__find(wanted, text->name)))
			continue;
		print_words(out.fp, WORDS("function", text->name, text->key));
		fprintf(out.fp, "%u ", text->first_line);
		line_hashes__print(&text->lines, out.fp);
		if (text->scope)
			fprintf(out.fp, " %x", text->scope);
		fputc('\n', out.fp);
	}
	vec__for_each(&texts->inlining, names) {
		fputs("inlines ", out.fp);
		print_words(out.fp, (const char **)words__argv(names));
		fputc('\n', out.fp);
	}
	return output__commit(&out, err);
}

void function_texts__exit(struct function_texts *texts)
{
	vec__for_each(&texts->list, text) {
		vec__exit(&(*text)->lines);
		free(*text);
	}
	vec__for_each(&texts->inlining, names)
		texts__exit(names);
	vec__exit(&texts->list);
	vec__exit(&texts->inlining);
	strtab__exit(&texts->strings);
	hashmap__exit(&texts->by_name);
}
