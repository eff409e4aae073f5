// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/optimize/intercept/history.h"
#include "util/base/path.h"

static struct path history_folder(const char *root)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	unsigned long id = crc32(0, (const u8 *)root, strlen(root));

	if (cache && *cache == '/')
		return path__format("%s/perf-autofdo/%08lx", cache, id);
	return path__format("%s/.cache/perf-autofdo/%08lx", home ?: "/dev/null", id);
}

static const char *output_of(const struct journal_entry *entry)
{
	return entry->output.nr ? entry->output.v[0] : "";
}

static int compare_outputs(const void *a, const void *b)
{
	return strcmp(output_of(a), output_of(b));
}

const struct journal_entry *history__find(const struct history *history, const char *output)
{
	struct journal_entry key = { .output = { (char **)&output, 1, 0 } };

	return history->calls.nr ? bsearch(&key, history->calls.v, history->calls.nr, sizeof(key),
					   compare_outputs) :
				   NULL;
}

int history__add(struct history *history, const char *path, struct error *err)
{
	struct history added = {};
	int ret = journal__read(&added.calls, path, err);
	size_t nr = 0;

	if (!ret && vec__reserve(&added.calls, history->calls.nr))
		ret = error__nomem(err);
	if (ret) {
		history__exit(&added);
		return ret;
	}
	vec__sort(&added.calls, compare_outputs);
	vec__for_each(&history->calls, entry) {
		if (history__find(&added, output_of(entry)) || !path__exists(output_of(entry)))
			journal_entry__exit(entry);
		else
			added.calls.v[added.calls.nr + nr++] = *entry;
	}
	added.calls.nr += nr;
	vec__sort(&added.calls, compare_outputs);
	vec__exit(&history->calls);
	history->calls = added.calls;
	return 0;
}

void history__load(struct history *history, struct tree *tree, const char *root)
{
	struct path folder = history_folder(root);
	char *text = file__read_text("%s/current", folder.str), *at = text;

	if (!text)
		return;
	history->stamp = strtoul(at, &at, 16);
	while (*at == '\n') {
		u64 a = strtoull(at + 1, &at, 16), b = strtoull(at, &at, 16);

		if (hashmap__add(&tree->current, a, b, 1))
			break;
	}
	free(text);
	history__add(history, path__format("%s/calls", folder.str).str, NULL);
}

void history__save(const struct history *history, const struct tree *tree, const char *root)
{
	struct path folder = history_folder(root);
	struct path calls = path__format("%s/calls", folder.str);
	struct path current = path__format("%s/current", folder.str);
	struct output out;
	int ret;

	if (path__make_folder(folder.str, NULL) || output__open(&out, current.str, NULL))
		return;
	fprintf(out.fp, "%" PRIx32 "\n", history->stamp);
	hashmap__for_each(&tree->current, key)
		fprintf(out.fp, "%" PRIx64 " %" PRIx64 "\n", key->a, key->b);
	ret = output__commit(&out, NULL);
	unlink(calls.str);
	vec__for_each(&history->calls, entry)
		ret = ret ?: journal_entry__append(entry, calls.str, NULL);
}

void history__exit(struct history *history)
{
	journal__exit(&history->calls);
}
