// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <libgen.h>
#undef basename
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/words.h"
#include "util/optimize/recipe/result.h"

#define MAGIC "perf-autofdo-result"
#define FORMAT_VERSION "1"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define AGAIN "restore it, or run 'perf autofdo optimize' again"
/* A file outside of the project is known by this many parts of its path, as in crate/src/lib.rs. */
#define OUTSIDE_PARTS 3

static const char *const kind_names[] = {
	[ENTRY_SOURCE] = "source",
	[ENTRY_INCLUDE] = "include",
	[ENTRY_LINK] = "link",
};

static int result__find_profile(const struct result *result, const char *name)
{
	vec__for_each(&result->profiles, profile)
		if (!strcmp(profile->name, name))
			return profile - result->profiles.v;
	return -1;
}

static int result__parse_profile(struct result *result, const struct texts *words,
				 struct error *err)
{
	struct result_profile *profile;
	struct toolchain toolchain;

	if (words->nr < 4 || !toolchain__init(&toolchain, words->v[2], words->v[3]))
		return error__set(err, -EBADMSG,
				  "a profile needs a name, a compiler and a version");
	if (!word__matches(words->v[1], WORDS("*.afdo", "*.prof", "*.pprof")) ||
	    strchr(words->v[1], '/') || result__find_profile(result, words->v[1]) >= 0)
		return error__set(err, -EBADMSG,
				  "'%.200s' is not the name of a further profile here",
				  words->v[1]);
	if (result->profiles.nr == RESULT_MAX_PROFILES)
		return error__set(err, -E2BIG, "more than %d profiles", RESULT_MAX_PROFILES);
	profile = vec__add(&result->profiles);
	if (!profile)
		return error__nomem(err);
	profile->toolchain = toolchain;
	profile->name = strdup(words->v[1]);
	if (!profile->name ||
	    words__append(&profile->flags, &(struct texts){ words->v + 4, words->nr - 4, 0 }))
		return error__nomem(err);
	return 0;
}

/* Set the bits of the profiles that @words names, from the @first on. */
static int result__parse_names(const struct result *result, const struct texts *words, size_t first,
			       u64 *profiles, struct error *err)
{
	for (size_t i = first; i < words->nr; i++) {
		int index = result__find_profile(result, words->v[i]);

		if (index < 0)
			return error__set(err, -EBADMSG, "no earlier line has the profile '%.200s'",
					  words->v[i]);
		*profiles |= 1ULL << index;
	}
	return 0;
}

static int result__parse_layout(struct result *result, const struct texts *words, struct error *err)
{
	const struct variant *layout = words->nr > 1 ? variant__find(words->v[1]) : NULL;

	if (!layout || !layout->layout)
		return error__set(err, -EBADMSG, "not a layout that this release knows");
	result->layout = layout;
	return result__parse_names(result, words, 2, &result->laid_out, err);
}

static int result__parse_entry(struct result *result, enum entry_kind kind,
			       const struct texts *words, struct error *err)
{
	struct result_entry entry = { .kind = kind };
	size_t first = kind == ENTRY_LINK ? 2 : 3;

	if (words->nr < first || !*words->v[1])
		return error__set(err, -EBADMSG, "the line is cut short");
	if (kind != ENTRY_LINK) {
		if (strlen(words->v[2]) != 8 || strspn(words->v[2], "0123456789abcdef") != 8)
			return error__set(err, -EBADMSG, "'%.200s' is not a checksum", words->v[2]);
		entry.checksum = strtoul(words->v[2], NULL, 16);
	}
	if (result__parse_names(result, words, first, &entry.profiles, err))
		return -EBADMSG;
	if (vec__reserve(&result->entries, 1))
		return error__nomem(err);
	entry.key = strdup(words->v[1]);
	return entry.key ? vec__push(&result->entries, entry) : error__nomem(err);
}

/* The lines come in this order. */
enum stage {
	WANTS_MAGIC,
	WANTS_VARIANT,
	WANTS_ENTRIES,
	ENDED,
};

static int result__parse_line(struct result *result, const struct texts *words, enum stage *stage,
			      struct error *err)
{
	const char *first = words->v[0], *second = words->nr == 2 ? words->v[1] : "";

	switch (*stage) {
	case WANTS_MAGIC:
		*stage = WANTS_VARIANT;
		if (strcmp(first, MAGIC))
			return error__set(err, -EBADMSG, "not a manifest of ours");
		if (strcmp(second, FORMAT_VERSION))
			return error__set(err, -EBADMSG, "written by a newer perf-autofdo");
		return 0;
	case WANTS_VARIANT:
		*stage = WANTS_ENTRIES;
		result->variant = variant__find(second);
		if (strcmp(first, "variant") || (result->variant ? (int)result->variant->layout :
								   strcmp(second, PLAIN_VARIANT)))
			return error__set(err, -EBADMSG, "not a variant that this release knows");
		return 0;
	case WANTS_ENTRIES:
		if (!strcmp(first, "end")) {
			*stage = ENDED;
			return 0;
		}
		if (!strcmp(first, "profile") && result->variant)
			return result__parse_profile(result, words, err);
		if (!strcmp(first, "layout") && result->variant && !result->layout)
			return result__parse_layout(result, words, err);
		for (size_t kind = 0; kind < ARRAY_SIZE(kind_names); kind++)
			if (!strcmp(first, kind_names[kind]))
				return result__parse_entry(result, kind, words, err);
		break;
	case ENDED:
		break;
	}
	if (strstarts(first, "<<<<<<<"))
		return error__set(err, -EBADMSG, "a merge conflict");
	return error__set(err, -EBADMSG, "'%.200s' does not belong here", first);
}

int result__parse(struct result *result, const char *path, char *text, size_t size,
		  struct error *err)
{
	enum stage stage = WANTS_MAGIC;
	size_t number = 0;
	int ret = 0;

	if (strlen(text) != size)
		return error__set(err, -EBADMSG, "%s is not UTF-8 text; " AGAIN, path);
	if (strstarts(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	while (!ret && text) {
		struct texts words = {};

		number++;
		if (words__split(&words, strsep(&text, "\n")))
			ret = error__nomem(err);
		else if (words.nr && words.v[0][0] != '#')
			ret = result__parse_line(result, &words, &stage, err);
		texts__exit(&words);
	}
	if (ret) {
		error__prefix(err, "%s:%zu: ", path, number);
		error__append(err, "; " AGAIN);
	} else if (stage != ENDED) {
		ret = error__set(err, -EBADMSG, "%s is cut short; " AGAIN, path);
	}
	return ret;
}

int result__read(struct result *result, const char *folder, struct error *err)
{
	struct path path = path__format("%s/" MANIFEST, folder);
	int ret = file__open_regular(path.str, err);
	size_t size;
	char *text;

	if (ret < 0) {
		error__append(err,
			      "; run 'perf autofdo optimize' first, or name its folder with -i");
		return ret;
	}
	close(ret);
	ret = file__read(path.str, MANIFEST_MAX_BYTES, &text, &size, err);
	if (ret)
		return ret;
	ret = result__parse(result, path.str, text, size, err);
	free(text);
	return ret;
}

static void print_word(FILE *fp, const char *word)
{
	fputc(' ', fp);
	word__print(fp, word);
}

/* End a line with the names of @profiles. */
static void result__print_names(const struct result *result, u64 profiles, FILE *fp)
{
	for (size_t i = 0; i < result->profiles.nr; i++)
		if (profiles >> i & 1)
			print_word(fp, result->profiles.v[i].name);
	fputc('\n', fp);
}

static int compare_entries(const void *left, const void *right)
{
	const struct result_entry *a = left, *b = right;

	return compare(a->kind, b->kind)      ?:
		       strcmp(a->key, b->key) ?:
						compare(a->checksum, b->checksum);
}

void result__print(struct result *result, FILE *fp)
{
	fprintf(fp, MAGIC " " FORMAT_VERSION "\n");
	fprintf(fp, "# Written by 'perf autofdo optimize', for 'perf autofdo build'.\n");
	fprintf(fp, "variant %s\n", result->variant ? result->variant->name : PLAIN_VARIANT);
	vec__for_each(&result->profiles, profile) {
		fputs("profile", fp);
		print_word(fp, profile->name);
		fprintf(fp, " %s %s", toolchain__key(&profile->toolchain),
			profile->toolchain.version);
		vec__for_each(&profile->flags, flag)
			print_word(fp, *flag);
		fputc('\n', fp);
	}
	if (result->layout) {
		fprintf(fp, "layout %s", result->layout->name);
		result__print_names(result, result->laid_out, fp);
	}
	vec__sort(&result->entries, compare_entries);
	vec__for_each(&result->entries, entry) {
		fputs(kind_names[entry->kind], fp);
		print_word(fp, entry->key);
		if (entry->kind != ENTRY_LINK)
			fprintf(fp, " %08x", entry->checksum);
		result__print_names(result, entry->profiles, fp);
	}
	fputs("end\n", fp);
}

int result__write(struct result *result, const char *folder, struct error *err)
{
	struct path path = path__format("%s/" MANIFEST, folder);
	struct output out;
	int ret = output__open(&out, path.str, err);

	if (ret)
		return ret;
	result__print(result, out.fp);
	return output__commit(&out, err);
}

void result__exit(struct result *result)
{
	vec__for_each(&result->profiles, profile) {
		free(profile->name);
		texts__exit(&profile->flags);
	}
	vec__for_each(&result->entries, entry)
		free(entry->key);
	vec__exit(&result->profiles);
	vec__exit(&result->entries);
	*result = (struct result){};
}

/* Append the names of its profiles and of the files of its layout: 0 or -ENOMEM. */
static int result__list_files(const struct result *result, struct texts *names)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < result->profiles.nr; i++) {
		const char *name = result->profiles.v[i].name;
		enum layout layout = result->laid_out >> i & 1 ? result->layout->layout :
								 LAYOUT_NONE;

		/* The manifest may have been read only in part. */
		ret = name ? texts__add(names, "%s", name) : 0;
		if (!ret && layout)
			ret = texts__add(names, "%s" ORDER_SUFFIX, name);
		if (!ret && layout == LAYOUT_BLOCKS)
			ret = texts__add(names, "%s" BLOCKS_SUFFIX, name);
	}
	return ret;
}

/* Some compilers crash on a damaged profile, and others ignore it. */
static int check_profile(const struct result_profile *listed, const char *path, struct error *err)
{
	enum profile_format format, wanted = toolchain__release(&listed->toolchain)->format;
	struct profile profile = {};
	int ret = wanted ? profile__read_counted(&profile, path, &format, err) : 0;

	profile__exit(&profile);
	if (!ret && wanted && format != wanted &&
	    (profile_format__is_gcov(format) || profile_format__is_gcov(wanted)))
		return error__set(err, -EBADMSG, "%s (%s) is not for %s %s", path,
				  profile_format__describe(format),
				  compiler__name(listed->toolchain.compiler),
				  listed->toolchain.version);
	return ret;
}

int result__stamp(const struct result *result, const char *folder, u32 *stamp, struct error *err)
{
	struct texts names = {};
	int ret;

	*stamp = 0;
	if (!result->variant)
		return 0;
	ret = result__list_files(result, &names) ? error__nomem(err) : 0;
	ret = ret ?: path__checksum(path__format("%s/" MANIFEST, folder).str, true, stamp, err);
	vec__for_each(&names, name) {
		u32 crc = 0;

		ret = ret   ?:
			      path__checksum(path__format("%s/%s", folder, *name).str, false, &crc,
					     err);
		*stamp = crc32(*stamp, (const u8 *)&crc, sizeof(crc));
	}
	vec__for_each(&result->profiles, profile)
		ret = ret   ?:
			      check_profile(profile,
					    path__format("%s/%s", folder, profile->name).str, err);
	texts__exit(&names);
	if (ret)
		error__append(err, "; " AGAIN);
	return ret;
}

int result__check_folder(const char *folder, struct error *err)
{
	char *text = file__read_text("%s/" MANIFEST, folder);
	bool is_foreign = text && !strstr(text, MAGIC);
	struct path nearest = path__format("%s", folder);
	const char *existing = nearest.str;

	free(text);
	if (is_foreign)
		return error__set(err, -EEXIST,
				  "%s/" MANIFEST
				  " is not a file of ours; name another folder with -o",
				  folder);
	while (!path__exists(existing) && errno == ENOENT && strcmp(existing, "."))
		existing = dirname((char *)existing);
	if (!*folder || access(path__format("%s/.", existing).str, W_OK | X_OK))
		return error__set(err, *folder ? error__last() : -ENOENT,
				  "cannot write to the folder '%s': %m; name another with -o",
				  folder);
	return 0;
}

static struct path staged_name(const char *folder, const char *name)
{
	return path__format("%s/.%s.new", folder, name);
}

int result__publish(const char *from, const char *to, struct error *err)
{
	struct result old = {}, new = {};
	struct texts names = {}, old_names = {};
	int ret = result__read(&new, from, err) ?: path__make_folder(to, err);

	/* Whatever can be read of a damaged manifest still names our own files. */
	result__read(&old, to, NULL);
	if (!ret && (result__list_files(&old, &old_names) || result__list_files(&new, &names) ||
		     words__add(&names, WORDS(MEASUREMENT, MANIFEST))))
		ret = error__nomem(err);
	vec__for_each(&names, name)
		ret = ret   ?:
			      path__copy(path__format("%s/%s", from, *name).str,
					 staged_name(to, *name).str, err);
	vec__for_each(&names, name) {
		if (!ret &&
		    rename(staged_name(to, *name).str, path__format("%s/%s", to, *name).str))
			ret = error__errno(err, "cannot replace %s/%s: %m", to, *name);
		unlink(staged_name(to, *name).str);
	}
	vec__for_each(&old_names, name)
		if (!ret && !texts__has(&names, *name))
			unlink(path__format("%s/%s", to, *name).str);
	texts__exit(&old_names);
	texts__exit(&names);
	result__exit(&old);
	result__exit(&new);
	return ret;
}

const char *result__key(const char *path, const char *root)
{
	const char *key = path__below(path, root);
	int parts = 0;

	if (key)
		return key;
	for (key = path + strlen(path); key > path + 1; key--)
		if (key[-1] == '/' && ++parts == OUTSIDE_PARTS)
			break;
	return key;
}

/* Whether @path is the file that @key names, if the project's root is not known. */
static bool ends_with_key(const char *path, const char *key)
{
	size_t length = strlen(path), key_length = strlen(key);

	return length > key_length && path[length - key_length - 1] == '/' &&
	       !strcmp(path + length - key_length, key);
}

const struct result_entry *result__find_source(const struct result *result, const char *path,
					       const char *root)
{
	const struct result_entry *best = NULL;
	const char *key = result__key(path, root);
	size_t best_rank = 0;
	u32 checksum = 0;

	path__checksum(path, true, &checksum, NULL);
	vec__for_each(&result->entries, entry) {
		/* With the same name and text, it is a generated file in another build folder. */
		size_t rank = entry->checksum == checksum;

		if (entry->kind != ENTRY_SOURCE || strcmp(basename(entry->key), basename(path)))
			continue;
		if (!strcmp(entry->key, key))
			rank += 2 * PATH_MAX;
		else if (ends_with_key(path, entry->key) &&
			 !path__exists(path__format("%s/%s", root, entry->key).str))
			rank += 2 * strlen(entry->key);
		if (rank > best_rank) {
			best = entry;
			best_rank = rank;
		}
	}
	return best;
}

bool result_entry__has_drifted(const struct result_entry *entry, const char *path)
{
	u32 checksum;

	return !path__checksum(path, true, &checksum, NULL) && checksum != entry->checksum;
}

const struct result_entry *result__find_link(const struct result *result, const char *output)
{
	vec__for_each(&result->entries, entry)
		if (entry->kind == ENTRY_LINK && !strcmp(entry->key, basename(output)))
			return entry;
	return NULL;
}
