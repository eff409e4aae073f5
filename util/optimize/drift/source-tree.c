// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fts.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include "util/base/path.h"
#include "util/optimize/drift/source-tree.h"
#include "util/optimize/intercept/product.h"

/* In another file, or with another first line, a function must have kept this share of its lines. */
#define LEAST_KEPT 0.5
/* A function is taken to have grown by at most its own length and this many lines. */
#define MOST_GROWTH 1000
/* The search of a tree for the functions that have left their files reads at most this much. */
#define MOST_LISTED_BYTES (256 << 20)

struct source_file {
	const char *key;
	bool is_read;
	char *text; /* It is NULL if the file cannot be read. */
	struct line_hashes lines;
	struct brace_depths depths;
	VEC(const char *) starts; /* Where each line starts in ->text. */
};

static struct source_file *source_tree__add(struct source_tree *tree, const char *key)
{
	key = strtab__intern(&tree->keys, key);
	if (strtab__id(key) == tree->files.nr) {
		vec__push(&tree->files, xcalloc(1, sizeof(struct source_file)));
		tree->files.v[strtab__id(key)]->key = key;
	}
	return tree->files.v[strtab__id(key)];
}

static const struct source_file *source_tree__read(struct source_tree *tree, const char *key)
{
	struct source_file *file = source_tree__add(tree, key);

	if (!file->is_read) {
		file->text = source__read(path__format("%s/%s", tree->root, key).str);
		line_hashes__from_text(&file->lines, &file->depths, file->text ?: "");
		for (const char *at = file->text; file->starts.nr < file->lines.nr; at++) {
			vec__push(&file->starts, at);
			at = strchrnul(at, '\n');
		}
	}
	file->is_read = true;
	return file;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void source_tree__walk(struct source_tree *tree)
{
	char *roots[] = { (char *)tree->root, NULL };
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_XDEV, by_name);
	u64 bytes = 0;

	for (FTSENT *entry; walk && bytes < MOST_LISTED_BYTES && (entry = fts_read(walk));) {
		const char *name = entry->fts_name, *key = path__below(entry->fts_path, tree->root);

		if (entry->fts_info == FTS_D && entry->fts_level && *name == '.')
			fts_set(walk, entry, FTS_SKIP);
		if (entry->fts_info != FTS_F || !key || strchr(key, '\n') ||
		    !(is_source_name(name) || is_header_name(name) ||
		      has_suffix(name, ":go:inc:inl:ipp:tcc:")))
			continue;
		source_tree__add(tree, key);
		bytes += entry->fts_statp->st_size;
	}
	if (walk)
		fts_close(walk);
	tree->is_listed = true;
}

void source_tree__list(struct source_tree *tree, struct texts *keys)
{
	if (!tree->is_listed)
		source_tree__walk(tree);
	vec__for_each(&tree->keys.strings, key)
		texts__add(keys, "%s", *key);
}

static int source_file__depth_before(const struct source_file *file, size_t line)
{
	return line ? file->depths.v[line - 1] : 0;
}

static bool source_file__opens_body(const struct source_file *file, size_t line)
{
	const char *start = file->starts.v[line];

	return start[strcspn(start, "{;")] == '{';
}

/* Whether the lines at @i in @old and at @j in @now have the same code and, within their function, conditions. */
static bool is_same_line(const struct line_hashes *old, size_t i, const struct line_hashes *now,
			 size_t j)
{
	return old->v[i] && now->v[j] &&
	       old->v[i] - (old->v[0] & LINE_CONDITIONS) ==
		       now->v[j] - (now->v[0] & LINE_CONDITIONS);
}

/*
 * The old lines [@from, @to) have been replaced by the new ones [@new_from, @new_to). Those with code
 * are paired in order, since a line that was edited most likely runs as often as it did.
 */
static void function_fate__replace(struct function_fate *fate, const struct line_hashes *old,
				   size_t from, size_t to, size_t new_from, size_t new_to)
{
	const u32 *lines = fate->lines.v;

	for (size_t i = new_from; i < new_to; i++) {
		fate->has_new_code |= !!lines[i];
		fate->has_new_flow |= lines[i] & LINE_HAS_FLOW;
	}
	for (size_t i = from; i < to; i++) {
		if (!old->v[i])
			continue;
		fate->has_new_code = true;
		fate->has_new_flow |= old->v[i] & LINE_HAS_FLOW;
		while (new_from < new_to && !lines[new_from])
			new_from++;
		if (new_from < new_to)
			fate->fates.v[i] = (struct line_fate){ LINE_EDITED, new_from++ };
	}
}

/* Mark the longest common subsequence of the lines of code in @old and ->lines as kept. */
static void function_fate__match(struct function_fate *fate, const struct line_hashes *old)
{
	const struct line_hashes *now = &fate->lines;
	size_t width = now->nr + 1;
	/* At (i, j), this has how many lines the rests from old line i and new line j have in common. */
	u16 *common = xcalloc((old->nr + 1) * width, sizeof(*common));

	for (size_t i = old->nr; i--;) {
		u16 *row = common + i * width, *below = row + width;

		for (size_t j = now->nr; j--;)
			row[j] = is_same_line(old, i, now, j) ? below[j + 1] + 1 :
								max(below[j], row[j + 1]);
	}
	for (size_t i = 0, j = 0; i < old->nr && j < now->nr;) {
		if (is_same_line(old, i, now, j))
			fate->fates.v[i++] = (struct line_fate){ LINE_KEPT, j++ };
		else if (common[(i + 1) * width + j] >= common[i * width + j + 1])
			i++;
		else
			j++;
	}
	free(common);
}

/* Fill the zeroed @fate for the case that @text now starts at the index @start of @file. */
static void function_fate__init(struct function_fate *fate, const struct function_text *text,
				const struct source_file *file, size_t start)
{
	const struct line_hashes *old = &text->lines;
	size_t from = 0, new_from = 0, nr_code = 0, nr_kept = 0;
	bool is_same = old->nr <= file->lines.nr - start &&
		       !memcmp(old->v, file->lines.v + start, old->nr * sizeof(*old->v));

	fate->key = file->key;
	fate->first_line = start + 1;
	fate->scope = line_hashes__scope(&file->lines, &file->depths, start);
	fate->is_doubtful = fate->scope != text->scope ||
			    ((file->lines.v[start] ^ old->v[0]) & LINE_CONDITIONS);
	fate->lines.v = file->lines.v + start;
	fate->lines.nr = is_same ? old->nr :
				   brace_depths__function_length(&file->depths, start,
								 2 * old->nr + MOST_GROWTH);
	for (u32 i = 0; i < old->nr; i++)
		vec__push(&fate->fates, { is_same ? LINE_KEPT : LINE_REMOVED, i });
	if (!is_same)
		function_fate__match(fate, old);

	for (size_t i = 0; i < old->nr; i++) {
		const struct line_fate *line = &fate->fates.v[i];

		nr_code += !!old->v[i];
		if (line->state != LINE_KEPT)
			continue;
		nr_kept += !!old->v[i];
		function_fate__replace(fate, old, from, i, new_from, line->offset);
		from = i + 1;
		new_from = line->offset + 1;
	}
	/* The old text ends with its last line that had instructions, so the new may well go on. */
	if (from < old->nr)
		function_fate__replace(fate, old, from, old->nr, new_from, fate->lines.nr);
	for (size_t i = 0; i < old->nr; i++)
		fate->has_moved_lines |= old->v[i] && (fate->fates.v[i].state == LINE_REMOVED ||
						       fate->fates.v[i].offset != i);
	fate->kept = nr_code ? (double)nr_kept / nr_code : is_same;
}

static u32 distance(u32 a, u32 b)
{
	return a > b ? a - b : b - a;
}

/* The search for one function. */
struct search {
	const struct function_text *text;
	struct function_fate best;
	bool is_definition; /* ->best is not just a declaration. */
	bool has_rival; /* More than one definition has been seen. */
};

/* Whether the function has been found in the same surroundings, with at least the share @kept. */
static bool search__is_settled(const struct search *search, double kept)
{
	return search->is_definition && !search->best.is_doubtful && search->best.kept >= kept;
}

/* Whether @fate keeps more of the function than ->best, or as much and is nearer. */
static bool search__is_closer(const struct search *search, const struct function_fate *fate)
{
	const struct function_fate *best = &search->best;
	u32 old = search->text->first_line;

	if (fate->kept != best->kept)
		return fate->kept > best->kept;
	return fate->key == best->key &&
	       distance(fate->first_line, old) < distance(best->first_line, old);
}

/* Try the place at the index @start of @file, if it keeps at least the share @least of the function. */
static void search__try(struct search *search, const struct source_file *file, size_t start,
			double least)
{
	struct function_fate fate = {}, *best = &search->best;
	bool is_definition, is_better;

	if (best->key == file->key && best->first_line == start + 1)
		return;
	function_fate__init(&fate, search->text, file, start);
	is_definition = fate.kept >= LEAST_KEPT || source_file__opens_body(file, start);
	if (!best->key || is_definition != search->is_definition)
		is_better = !best->key || is_definition;
	else if (fate.is_doubtful != best->is_doubtful)
		is_better = best->is_doubtful;
	else
		is_better = search__is_closer(search, &fate);
	search->has_rival |= fate.kept >= least && is_definition && search->is_definition;
	if (fate.kept < least || !is_better) {
		vec__exit(&fate.fates);
		return;
	}
	vec__exit(&best->fates);
	*best = fate;
	search->is_definition = is_definition;
}

static void search__by_first_line(struct search *search, const struct source_file *file,
				  double least)
{
	u32 first = line__text(search->text->lines.v[0]);

	for (size_t start = 0; first && start < file->lines.nr; start++)
		if (line__text(file->lines.v[start]) == first)
			search__try(search, file, start, least);
}

/* Whether the line at @line, which ends at @end, has the word @name before a parenthesis. */
static bool names_function(const char *line, const char *end, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = line; (at = memmem(at, end - at, name, length)); at++)
		if ((at == line || (!isalnum((unsigned char)at[-1]) && at[-1] != '_')) &&
		    at[length + strspn(at + length, " \t")] == '(')
			return true;
	return false;
}

/* A function of C keeps its name whatever its parameters are. */
static void search__by_name(struct search *search, const struct source_file *file)
{
	const char *name = search->text->name;

	for (size_t start = 0; *name && start < file->lines.nr; start++) {
		const char *line = file->starts.v[start];

		if (file->lines.v[start] && !source_file__depth_before(file, start) &&
		    names_function(line, strchrnul(line, '\n'), name) &&
		    source_file__opens_body(file, start))
			search__try(search, file, start, 0);
	}
}

/* Take the place that a build gives the function. Another file's may be a namesake. */
static void search__where_compiled(struct search *search, struct source_tree *tree,
				   const struct function_texts *compiled)
{
	const struct function_text *text = search->text;
	const struct function_text *now = function_texts__find(compiled, text->name, text->key);
	const struct source_file *file = now ? source_tree__read(tree, now->key) : NULL;

	if (!file || now->is_ambiguous || now->first_line > file->lines.nr)
		return;
	search__try(search, file, now->first_line - 1,
		    strcmp(now->key, text->key) ? LEAST_KEPT : 0);
	search->best.is_doubtful = false;
}

static void search__by_text(struct search *search, struct source_tree *tree)
{
	const struct function_text *text = search->text;
	const struct source_file *own = source_tree__read(tree, text->key);

	if (text->first_line && text->first_line <= own->lines.nr &&
	    own->lines.v[text->first_line - 1] == text->lines.v[0])
		search__try(search, own, text->first_line - 1, 0);
	if (!search__is_settled(search, 1))
		search__by_first_line(search, own, 0);
	if (!search__is_settled(search, LEAST_KEPT))
		search__by_name(search, own);
	if (search__is_settled(search, 0))
		return;

	if (!tree->is_listed)
		source_tree__walk(tree);
	for (size_t i = 0; i < tree->files.nr && !search__is_settled(search, 1); i++)
		if (tree->files.v[i] != own)
			search__by_first_line(
				search, source_tree__read(tree, tree->files.v[i]->key), LEAST_KEPT);
}

void source_tree__find(struct source_tree *tree, const struct function_text *text,
		       const struct function_texts *compiled, struct function_fate *fate)
{
	struct search search = { .text = text };
	struct function_fate *best = &search.best;

	if (text->lines.nr && compiled)
		search__where_compiled(&search, tree, compiled);
	if (text->lines.nr && !best->key)
		search__by_text(&search, tree);
	/* Only the compiler could choose between two definitions that are both in new surroundings. */
	if (!best->key || (best->is_doubtful && search.has_rival) ||
	    (tree->unbuilt && strtab__find(tree->unbuilt, best->key)))
		vec__exit(&best->fates);
	else
		*fate = *best;
}

void source_tree__exit(struct source_tree *tree)
{
	vec__for_each(&tree->files, file) {
		free((*file)->text);
		vec__exit(&(*file)->lines);
		vec__exit(&(*file)->depths);
		vec__exit(&(*file)->starts);
		free(*file);
	}
	vec__exit(&tree->files);
	strtab__exit(&tree->keys);
	tree->is_listed = false;
}
