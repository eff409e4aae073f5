// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>
#include "util/base/output.h"
#include "util/base/strbuf.h"
#include "util/base/words.h"
#include "util/optimize/drift/adapt.h"
#include "util/optimize/intercept/product.h"

#define MOST_NAMED 3

size_t result__count_files(const struct result *result, const char *root)
{
	size_t nr = 0;

	vec__for_each(&result->entries, entry)
		nr += entry->kind != ENTRY_LINK &&
		      path__exists(path__format("%s/%s", root, entry->key).str);
	return nr;
}

struct path result__find_root(const struct result *result, const char *folder)
{
	struct path here = {}, above;

	if (realpath(".", here.str) && realpath(folder, above.str) && path__go_up(&above) &&
	    strcmp(above.str, here.str) != 0 &&
	    result__count_files(result, above.str) > result__count_files(result, here.str))
		return above;
	return here;
}

const char *result__find_renaming(const struct result *result, const char *root)
{
	vec__for_each(&result->entries, entry)
		if (entry->profiles && !strcmp(entry->key, CARGO_LOCK) &&
		    result_entry__has_drifted(entry, path__format("%s/%s", root, entry->key).str))
			return entry->key;
	return NULL;
}

static struct path result__path_beside(const struct result *result, const char *folder,
				       size_t index, const char *suffix)
{
	return path__format("%s%s", result__path(folder, result->profiles.v[index].name).str,
			    suffix);
}

bool result__has_counts_of_gcc(const struct result *result)
{
	return (result->stages & STAGE_INSTRUMENTED) && result->profiles.nr &&
	       result->profiles.v->toolchain.compiler == COMPILER_GCC;
}

bool result__has_edited_file(const struct result *result, const char *root)
{
	vec__for_each(&result->entries, entry)
		if (entry->kind != ENTRY_LINK && entry->profiles &&
		    result_entry__has_drifted(entry, path__format("%s/%s", root, entry->key).str))
			return true;
	return false;
}

int result__read_anchored(const struct result *result, const char *folder, size_t index,
			  struct anchored_profile *anchored, struct error *err)
{
	int ret = anchored_profile__read(anchored,
					 result__path_beside(result, folder, index, "").str, err);

	if (!ret && result->has_lines >> index & 1)
		ret = function_texts__read(
			&anchored->texts,
			result__path_beside(result, folder, index, LINES_SUFFIX).str, err);
	if (ret)
		error__append(err, "; " RESTORE_RESULT);
	return ret;
}

int result__weigh(const struct result *result, const char *folder, const char *root,
		  const struct strtab *unbuilt, struct loss *loss, struct error *err)
{
	struct source_tree tree = { .root = root, .unbuilt = unbuilt };
	int ret = 0;

	for (size_t i = 0; !ret && i < result->profiles.nr; i++) {
		struct anchored_profile anchored = {};

		if (!(result->has_lines >> i & 1))
			continue;
		ret = result__read_anchored(result, folder, i, &anchored, err);
		if (!ret) {
			anchored_profile__locate(&anchored, &tree, NULL);
			anchored_profile__weigh(&anchored, loss);
		}
		anchored_profile__exit(&anchored);
	}
	source_tree__exit(&tree);
	return ret;
}

void loss__warn(const struct loss *loss, struct messages *messages)
{
	struct strbuf names = {};

	if (!loss__matters(loss))
		return;
	for (size_t i = 0; i < loss->functions.nr && i < MOST_NAMED; i++) {
		const struct lost_function *function = &loss->functions.v[i];

		strbuf__addf(&names, "%s%.200s (%.1f%%)", i ? ", " : "", function->name,
			     100 * loss__share(loss, function->counts));
	}
	messages__warn(
		messages,
		"the source has drifted: %.1f%% of the profile's counts no longer apply, most of all in %s; renew it with 'perf autofdo optimize', from new recordings (--profile) or a training",
		100 * loss__share(loss, loss->lost), strbuf__str(&names));
	strbuf__exit(&names);
}

struct adapter {
	struct result result;
	const char *from, *to;
	struct source_tree tree;
	struct texts written; /* The names of the files that have been written anew. */
	bool is_changed;
};

static struct path adapter__path(const struct adapter *adapter, const char *key)
{
	return path__format("%s/%s", adapter->tree.root, key);
}

/* List the file @key for @profiles. */
static void adapter__list(struct adapter *adapter, const char *key, u64 profiles)
{
	struct result_entry entry = { is_source_name(key) ? ENTRY_SOURCE : ENTRY_INCLUDE,
				      .profiles = profiles };

	vec__for_each(&adapter->result.entries, known) {
		if (known->kind != ENTRY_LINK && !strcmp(known->key, key)) {
			adapter->is_changed |= (known->profiles & profiles) != profiles;
			known->profiles |= profiles;
			return;
		}
	}
	source__checksum(adapter__path(adapter, key).str, &entry.checksum);
	entry.key = xstrdup(key);
	vec__push(&adapter->result.entries, entry);
	adapter->is_changed = true;
}

/* A file with no sampled function is followed if it has only been renamed. */
static void adapter__follow_whole_files(struct adapter *adapter)
{
	struct hashmap missing = {};
	struct texts keys = {};

	vec__for_each(&adapter->result.entries, entry)
		if (entry->kind == ENTRY_SOURCE && entry->profiles &&
		    !path__exists(adapter__path(adapter, entry->key).str))
			hashmap__get(&missing, entry->checksum, 0)->val |= entry->profiles;
	if (missing.nr)
		source_tree__list(&adapter->tree, &keys);
	vec__for_each(&keys, key) {
		const struct hashmap_entry *found;
		u32 checksum;

		if (!is_source_name(*key) ||
		    source__checksum(adapter__path(adapter, *key).str, &checksum))
			continue;
		found = hashmap__find(&missing, checksum, 0);
		if (found)
			adapter__list(adapter, *key, found->val);
	}
	hashmap__exit(&missing);
	texts__exit(&keys);
}

/* List the functions whose code is as it was, also that which they inline. */
static void list_unchanged(const struct anchored_profile *anchored, struct strtab *unchanged,
			   struct strtab *changed)
{
	vec__for_each(&anchored->texts.inlining, names) {
		bool is_changed = false;

		vec__for_each(names, name) {
			for (const struct function_text *text =
				     function_texts__find(&anchored->texts, *name, NULL);
			     text; text = text->namesake) {
				const struct function_fate *fate = anchored_profile__fate(anchored,
											  text);

				is_changed |= !fate->key || fate->is_doubtful || fate->has_new_code;
			}
		}
		strtab__intern(is_changed ? changed : unchanged, names->v[0]);
	}
}

/* Copy the list of blocks in @text, where a function starts with "m FILE" or with "f NAME...". */
static void print_unchanged_blocks(char *text, const struct anchored_profile *anchored, FILE *fp)
{
	struct strtab unchanged = {}, changed = {};
	const char *module = NULL;
	bool is_kept = true;

	list_unchanged(anchored, &unchanged, &changed);
	while (text) {
		const char *line = strsep(&text, "\n");

		if (strstarts(line, "m ")) {
			module = line;
			continue;
		}
		if (strstarts(line, "f ")) {
			char *first = xstrndup(line + 2, strcspn(line + 2, " \r"));
			char *name = function_name__canonical(first);

			is_kept = strtab__find(&unchanged, name) && !strtab__find(&changed, name);
			if (is_kept && module)
				fprintf(fp, "%s\n", module);
			module = NULL;
			free(first);
			free(name);
		}
		if (is_kept && *line)
			fprintf(fp, "%s\n", line);
	}
	strtab__exit(&unchanged);
	strtab__exit(&changed);
}

/*
 * Propeller knows blocks by number, so resolving gives none to a call whose files have other checksums
 * than the manifest's. With the edited functions left out, the present checksums are right.
 */
static int adapter__filter_blocks(struct adapter *adapter, size_t index,
				  const struct anchored_profile *anchored, struct error *err)
{
	const struct result *result = &adapter->result;
	struct path path = result__path_beside(result, adapter->to, index, BLOCKS_SUFFIX);
	char *text =
		source__read(result__path_beside(result, adapter->from, index, BLOCKS_SUFFIX).str);
	struct output out;
	int ret = output__open(&out, path.str, err);

	if (!ret) {
		print_unchanged_blocks(text, anchored, out.fp);
		ret = output__commit(&out, err);
	}
	texts__add(&adapter->written, "%s", basename(path.str));
	free(text);
	return ret;
}

/* Put the present checksums in the entries, and return the profiles of those that had others. */
static u64 adapter__renew_checksums(struct adapter *adapter)
{
	u64 edited = 0;

	vec__for_each(&adapter->result.entries, entry) {
		struct path path = adapter__path(adapter, entry->key);

		if (entry->kind == ENTRY_LINK || (entry->profiles & ~adapter->result.has_lines) ||
		    !result_entry__has_drifted(entry, path.str))
			continue;
		source__checksum(path.str, &entry->checksum);
		edited |= entry->profiles;
	}
	return edited;
}

static int adapter__adapt_profile(struct adapter *adapter, size_t index, bool filters_blocks,
				  struct error *err)
{
	const struct result *result = &adapter->result;
	struct path path = result__path_beside(result, adapter->to, index, "");
	struct anchored_profile anchored = {};
	int ret = result__read_anchored(result, adapter->from, index, &anchored, err);

	if (!ret) {
		anchored_profile__locate(&anchored, &adapter->tree, NULL);
		vec__for_each(&anchored.texts.list, text) {
			const char *key = anchored_profile__fate(&anchored, *text)->key;

			if (key && strcmp(key, (*text)->key) != 0)
				adapter__list(adapter, key, 1ULL << index);
		}
	}
	if (!ret && anchored_profile__move(&anchored, true)) {
		ret = anchored_profile__write(&anchored, path.str, err);
		texts__add(&adapter->written, "%s", basename(path.str));
	}
	if (!ret && filters_blocks)
		ret = adapter__filter_blocks(adapter, index, &anchored, err);
	anchored_profile__exit(&anchored);
	return ret;
}

static int adapter__run(struct adapter *adapter, struct error *err)
{
	struct result *result = &adapter->result;
	u64 edited_blocks = 0;
	int ret = path__make_folder(adapter->to, err);

	if (result->layout && result->layout->layout == LAYOUT_BLOCKS)
		edited_blocks = adapter__renew_checksums(adapter) & result->laid_out;
	for (size_t i = 0; !ret && i < result->profiles.nr; i++)
		if (result->has_lines >> i & 1)
			ret = adapter__adapt_profile(adapter, i, edited_blocks >> i & 1, err);
	adapter__follow_whole_files(adapter);
	adapter->is_changed |= adapter->written.nr;
	return ret;
}

static int adapter__write_rest(struct adapter *adapter, struct error *err)
{
	struct texts names = {};
	int ret = 0;

	result__list_files(&adapter->result, &names);
	vec__for_each(&names, name)
		if (!ret && !texts__has(&adapter->written, *name))
			ret = path__copy(result__path(adapter->from, *name).str,
					 path__format("%s/%s", adapter->to, *name).str, err);
	texts__exit(&names);
	return ret ?: result__write(&adapter->result, adapter->to, err);
}

int result__adapt(const char **folder, const char *root, const char *to, struct error *err)
{
	struct adapter adapter = { .from = *folder, .to = to, .tree.root = root };
	int ret = result__read(&adapter.result, *folder, err);

	path__remove_folder(to);
	if (!ret && adapter.result.has_lines)
		ret = adapter__run(&adapter, err);
	if (!ret && adapter.is_changed) {
		ret = adapter__write_rest(&adapter, err);
		*folder = to;
	}
	result__exit(&adapter.result);
	source_tree__exit(&adapter.tree);
	texts__exit(&adapter.written);
	return ret;
}
