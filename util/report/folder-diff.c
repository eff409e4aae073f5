// SPDX-License-Identifier: GPL-2.0
/* Shows what differs between two result folders. */
#include <linux/kernel.h>
#include "util/base/quote.h"
#include "util/report/folder.h"

enum change {
	REMOVED,
	ADDED,
	CHANGED,
	NR_CHANGES,
};

static const char *const change_names[NR_CHANGES] = { "removed", "added", "changed" };

/* Named things of one kind in a result. A thing whose value differs has changed. */
struct items {
	struct strtab names;
	VEC(u32) values; /* by the position of the name */
};

/* The names of the things of one kind that differ. */
struct changes {
	struct texts names[NR_CHANGES];
};

/* A profile that both results have, with other contents. */
struct profile_pair {
	const char *name;
	struct diff diff;
};

struct folder_diff {
	const struct result_folder *folders;
	struct changes settings, sources, files;
	size_t nr_pairs;
	struct profile_pair pairs[RESULT_MAX_PROFILES];
};

static void items__add(struct items *items, const char *name, u32 value)
{
	if (strtab__id(strtab__intern(&items->names, name)) == items->values.nr)
		vec__push(&items->values, value);
}

static void list_settings(const struct result_folder *folder, struct items *items)
{
	vec__for_each(&folder->settings, line)
		items__add(items, *line, 0);
}

static void list_sources(const struct result_folder *folder, struct items *items)
{
	vec__for_each(&folder->result.entries, entry)
		if (entry->kind != ENTRY_LINK)
			items__add(items, entry->key, entry->checksum);
}

/* A checkout may have changed the line ends of all files but the profiles. */
static void list_files(const struct result_folder *folder, struct items *items)
{
	struct texts names = {};

	result__list_files(&folder->result, &names);
	vec__for_each(&names, name) {
		struct path path = result__path(folder->path, *name);
		u32 checksum = 0;

		path__checksum(path.str, !texts__has(&folder->profiles, path.str), &checksum, NULL);
		items__add(items, *name, checksum);
	}
	texts__exit(&names);
}

static void changes__init(struct changes *changes, const struct result_folder folders[2],
			  void (*list)(const struct result_folder *folder, struct items *items))
{
	struct items items[2] = {};

	for (int side = 0; side < 2; side++)
		list(&folders[side], &items[side]);
	for (int side = 0; side < 2; side++) {
		for (size_t i = 0; i < items[side].values.nr; i++) {
			const char *name = items[side].names.strings.v[i];
			const char *other = strtab__find(&items[!side].names, name);

			if (!other)
				texts__add(&changes->names[side ? ADDED : REMOVED], "%s", name);
			else if (side &&
				 items[1].values.v[i] != items[0].values.v[strtab__id(other)])
				texts__add(&changes->names[CHANGED], "%s", name);
		}
	}
	for (int side = 0; side < 2; side++) {
		strtab__exit(&items[side].names);
		vec__exit(&items[side].values);
	}
}

static void changes__exit(struct changes *changes)
{
	for (int i = 0; i < NR_CHANGES; i++)
		texts__exit(&changes->names[i]);
}

/* List at most @most names for each kind of change. Return whether there is any. */
static bool changes__print(const struct changes *changes, const char *title, size_t most, FILE *fp)
{
	bool any = false;

	for (int i = 0; i < NR_CHANGES; i++) {
		const struct texts *names = &changes->names[i];

		if (names->nr && !any)
			fprintf(fp, "\n%s:\n", title);
		any |= names->nr;
		for (size_t j = 0; j < min(most, names->nr); j++) {
			fprintf(fp, "  %-8s ", change_names[i]);
			quote__terminal(fp, names->v[j]);
			fputc('\n', fp);
		}
		if (names->nr > most)
			fprintf(fp, "  %-8s %zu more\n", change_names[i], names->nr - most);
	}
	return any;
}

static void changes__json(const struct changes *changes, const char *key, struct json *json)
{
	json__begin_object(json, key);
	for (int i = 0; i < NR_CHANGES; i++)
		json__texts(json, change_names[i], &changes->names[i]);
	json__end_object(json);
}

static int folder_diff__compare_profiles(struct folder_diff *diff,
					 const struct diff_options *options, struct error *err)
{
	vec__for_each(&diff->folders[1].result.profiles, profile) {
		struct path old = result__path(diff->folders[0].path, profile->name);
		struct path new = result__path(diff->folders[1].path, profile->name);
		struct profile_pair *pair = &diff->pairs[diff->nr_pairs];
		int ret;

		if (!texts__has(&diff->files.names[CHANGED], profile->name) ||
		    !texts__has(&diff->folders[0].profiles, old.str))
			continue;
		diff->nr_pairs++;
		pair->name = profile->name;
		ret = diff__init(&pair->diff, (const char *[]){ old.str, new.str }, options, err);
		if (ret && !pair->diff.incomparable)
			return ret;
	}
	return 0;
}

static void folder_diff__print_text(const struct folder_diff *diff,
				    const struct diff_options *options, FILE *fp)
{
	bool differs;

	for (int side = 0; side < 2; side++) {
		fputs(side ? "B: " : "A: ", fp);
		result_folder__print_speedup(&diff->folders[side], fp);
		fputc('\n', fp);
	}
	differs = changes__print(&diff->settings, "Settings", SIZE_MAX, fp);
	differs |= changes__print(&diff->sources, "Sources", options->top ?: SIZE_MAX, fp);
	differs |= changes__print(&diff->files, "Profiles and layouts", SIZE_MAX, fp);
	if (!differs)
		fputs("\nThe two have the same settings, sources, profiles and layouts.\n", fp);
	for (const struct profile_pair *pair = diff->pairs; pair < diff->pairs + diff->nr_pairs;
	     pair++) {
		fprintf(fp, "\n%s\n", pair->name);
		if (pair->diff.incomparable)
			fputs("One counts pseudo probes and the other lines, so they cannot be compared.\n",
			      fp);
		else
			diff__print_text(&pair->diff, options, fp);
	}
}

static void folder_diff__print_json(const struct folder_diff *diff,
				    const struct diff_options *options, FILE *fp)
{
	struct json json = { .fp = fp };

	json__begin_object(&json, NULL);
	json__double(&json, "speedup_a", diff->folders[0].speedup);
	json__double(&json, "speedup_b", diff->folders[1].speedup);
	changes__json(&diff->settings, "settings", &json);
	changes__json(&diff->sources, "sources", &json);
	changes__json(&diff->files, "files", &json);
	json__begin_array(&json, "profiles");
	for (const struct profile_pair *pair = diff->pairs; pair < diff->pairs + diff->nr_pairs;
	     pair++) {
		json__begin_object(&json, NULL);
		json__string(&json, "name", pair->name);
		if (!pair->diff.incomparable)
			diff__json(&pair->diff, options, &json);
		json__end_object(&json);
	}
	json__end_array(&json);
	json__end_object(&json);
}

int result_folder__diff(const struct result_folder folders[2], const struct diff_options *options,
			bool as_json, FILE *fp, struct error *err)
{
	struct folder_diff *diff = xcalloc(1, sizeof(*diff));
	int ret;

	diff->folders = folders;
	changes__init(&diff->settings, folders, list_settings);
	changes__init(&diff->sources, folders, list_sources);
	changes__init(&diff->files, folders, list_files);
	ret = folder_diff__compare_profiles(diff, options, err);
	if (!ret && as_json)
		folder_diff__print_json(diff, options, fp);
	else if (!ret)
		folder_diff__print_text(diff, options, fp);
	for (size_t i = 0; i < diff->nr_pairs; i++)
		diff__exit(&diff->pairs[i].diff);
	changes__exit(&diff->settings);
	changes__exit(&diff->sources);
	changes__exit(&diff->files);
	free(diff);
	return ret;
}
