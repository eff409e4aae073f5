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
			row[j] = old->v[i] && old->v[i] == now->v[j] ? below[j + 1] + 1 :
								       max(below[j], row[j + 1]);
	}
	for (size_t i = 0, j = 0; i < old->nr && j < now->nr;) {
		if (old->v[i] && old->v[i] == now->v[j])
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

/* Put the place at @start in @best if it keeps more than that, or as much and is nearer. */
static void function_fate__try(struct function_fate *best, const struct function_text *text,
			       const struct source_file *file, size_t start, double least)
{
	struct function_fate fate = {};
	bool is_better;

	function_fate__init(&fate, text, file, start);
	is_better = !best->key || fate.kept > best->kept ||
		    (fate.kept == best->kept && fate.key == best->key &&
		     distance(fate.first_line, text->first_line) <
			     distance(best->first_line, text->first_line));
	if (fate.kept < least || !is_better) {
		vec__exit(&fate.fates);
		return;
	}
	vec__exit(&best->fates);
	*best = fate;
}

static void function_fate__search(struct function_fate *best, const struct function_text *text,
				  const struct source_file *file, double least)
{
	for (size_t start = 0; text->lines.v[0] && start < file->lines.nr; start++)
		if (file->lines.v[start] == text->lines.v[0])
			function_fate__try(best, text, file, start, least);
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
static void function_fate__search_by_name(struct function_fate *best,
					  const struct function_text *text,
					  const struct source_file *file)
{
	const char *line = file->text;

	for (size_t start = 0; *text->name && start < file->lines.nr; start++) {
		const char *end = strchrnul(line, '\n');

		if (file->lines.v[start] && !source_file__depth_before(file, start) &&
		    !memchr(line, ';', end - line) && names_function(line, end, text->name))
			function_fate__try(best, text, file, start, 0);
		line = end + !!*end;
	}
}

static void source_tree__search(struct source_tree *tree, const struct function_text *text,
				struct function_fate *fate)
{
	const struct source_file *own = source_tree__read(tree, text->key);

	if (!text->lines.nr)
		return;
	if (text->first_line && text->first_line <= own->lines.nr &&
	    own->lines.v[text->first_line - 1] == text->lines.v[0])
		function_fate__try(fate, text, own, text->first_line - 1, 0);
	if (fate->kept < 1)
		function_fate__search(fate, text, own, 0);
	if (fate->kept < LEAST_KEPT)
		function_fate__search_by_name(fate, text, own);
	if (fate->key)
		return;

	if (!tree->is_listed)
		source_tree__walk(tree);
	for (size_t i = 0; i < tree->files.nr && fate->kept < 1; i++)
		function_fate__search(fate, text, source_tree__read(tree, tree->files.v[i]->key),
				      LEAST_KEPT);
}

void source_tree__find(struct source_tree *tree, const struct function_text *text,
		       struct function_fate *fate)
{
	source_tree__search(tree, text, fate);
	if (fate->key && tree->unbuilt && strtab__find(tree->unbuilt, fate->key)) {
		vec__exit(&fate->fates);
		*fate = (struct function_fate){};
	}
}

void source_tree__exit(struct source_tree *tree)
{
	vec__for_each(&tree->files, file) {
		free((*file)->text);
		vec__exit(&(*file)->lines);
		vec__exit(&(*file)->depths);
		free(*file);
	}
	vec__exit(&tree->files);
	strtab__exit(&tree->keys);
	tree->is_listed = false;
}
