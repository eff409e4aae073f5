// SPDX-License-Identifier: GPL-2.0
/* Parses and prints a result's manifest. Nothing in it is trusted. */
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/strbuf.h"
#include "util/base/words.h"
#include "util/optimize/recipe/result.h"

/* Version 1 has no "file", "built", "lines", "stage" and "unmeasured" lines. */
#define FORMAT_VERSION "2"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define CHECKSUM_DIGITS 8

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

/* These names end up in paths and in Go's list of flags, so they have no special characters. */
static bool is_profile_name(const char *name)
{
	return word__matches(name, WORDS("*.afdo", "*.prof", "*.pprof")) &&
	       !word__matches(name, WORDS("[.-]*", "*[!A-Za-z0-9._@+-]*"));
}

static int parse_checksum(const char *word, u32 *checksum, struct error *err)
{
	if (strlen(word) != CHECKSUM_DIGITS || strspn(word, "0123456789abcdef") != CHECKSUM_DIGITS)
		return error__set(err, -EBADMSG, "'%.200s' is not a checksum", word);
	*checksum = strtoul(word, NULL, 16);
	return 0;
}

static int result__parse_profile(struct result *result, const struct texts *words,
				 struct error *err)
{
	struct result_profile *profile;
	struct toolchain toolchain;
	const char *unknown;

	if (words->nr < 4 || !toolchain__init(&toolchain, words->v[2], words->v[3]))
		return error__set(err, -EBADMSG,
				  "a profile needs a name, a compiler and a version");
	if (!is_profile_name(words->v[1]) || result__find_profile(result, words->v[1]) >= 0)
		return error__set(err, -EBADMSG,
				  "'%.200s' is not the name of a further profile here",
				  words->v[1]);
	if (result->profiles.nr == RESULT_MAX_PROFILES)
		return error__set(err, -E2BIG, "more than %d profiles", RESULT_MAX_PROFILES);
	profile = vec__add(&result->profiles);
	profile->toolchain = toolchain;
	profile->name = xstrdup(words->v[1]);
	for (size_t i = 4; i < words->nr; i++)
		texts__add(&profile->flags, "%s", words->v[i]);
	unknown = flags__find_unknown(&profile->flags, toolchain.compiler);
	if (unknown)
		return error__set(err, -EBADMSG,
				  "'%.200s' is not a flag that a result may give to %s", unknown,
				  compiler__name(toolchain.compiler));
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

static int result__parse_options(struct result *result, const struct texts *words,
				 struct error *err)
{
	int index = words->nr > 1 ? result__find_profile(result, words->v[1]) : -1;

	if (index < 0)
		return error__set(err, -EBADMSG, "no earlier line has that profile");
	for (size_t i = 2; i < words->nr; i++) {
		if (!word__matches(words->v[i],
				   WORDS("-O[123sz]", "-funroll-loops", "-flto", "-fuse-ld=gold",
					 "-fuse-ld=lld", "-fuse-ld=mold")))
			return error__set(err, -EBADMSG,
					  "'%.200s' is not an option that a result lists",
					  words->v[i]);
		texts__add_once(&result->profiles.v[index].options, "%s", words->v[i]);
	}
	return 0;
}

static int result__parse_stage(struct result *result, const struct texts *words, struct error *err)
{
	const struct variant *variant = words->nr == 2 ? variant__find(words->v[1]) : NULL;

	if (!variant || !variant->stage)
		return error__set(err, -EBADMSG, "not a stage that this release knows");
	result->stages |= variant->stage;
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
	if (word__matches(words->v[1], WORDS("/*", "../*", "*/../*")))
		return error__set(err, -EBADMSG, "'%.200s' leads out of the project", words->v[1]);
	if (kind != ENTRY_LINK && parse_checksum(words->v[2], &entry.checksum, err))
		return -EBADMSG;
	if (result__parse_names(result, words, first, &entry.profiles, err))
		return -EBADMSG;
	entry.key = xstrdup(words->v[1]);
	vec__push(&result->entries, entry);
	return 0;
}

static int result__parse_file(struct result *result, const struct texts *words, struct error *err)
{
	struct texts names = {};
	struct result_file file;
	bool is_listed;

	result__list_files(result, &names);
	texts__add(&names, MEASUREMENT);
	is_listed = words->nr == 3 && result->files.nr < names.nr &&
		    texts__has(&names, words->v[1]);
	texts__exit(&names);
	if (!is_listed)
		return error__set(err, -EBADMSG,
				  "not the name and checksum of a file of this result");
	if (parse_checksum(words->v[2], &file.checksum, err))
		return -EBADMSG;
	file.name = xstrdup(words->v[1]);
	vec__push(&result->files, file);
	return 0;
}

/* The lines come in this order. */
enum manifest_part {
	WANTS_MAGIC,
	WANTS_VARIANT,
	WANTS_ENTRIES,
	ENDED,
};

static int result__parse_line(struct result *result, const struct texts *words,
			      enum manifest_part *part, struct error *err)
{
	const char *first = words->v[0], *second = words->nr == 2 ? words->v[1] : "";

	switch (*part) {
	case WANTS_MAGIC:
		*part = WANTS_VARIANT;
		if (strcmp(first, MANIFEST_MAGIC))
			return error__set(err, -EBADMSG, "not a manifest of ours");
		if (!word__matches(second, WORDS("1", FORMAT_VERSION)))
			return error__set(err, -EBADMSG, "written by a newer perf-autofdo");
		return 0;
	case WANTS_VARIANT:
		*part = WANTS_ENTRIES;
		/* Release 0.2.0 had these too. They differ only in their flags, which the manifest has. */
		if (word__matches(second, WORDS("flow-sensitive", "loops", "again")))
			second = "profile";
		result->variant = variant__find(second);
		if (strcmp(first, "variant") ||
		    (result->variant ? variant__is_stage(result->variant) :
				       strcmp(second, PLAIN_VARIANT)))
			return error__set(err, -EBADMSG, "not a variant that this release knows");
		return 0;
	case WANTS_ENTRIES:
		if (!strcmp(first, "end")) {
			*part = ENDED;
			return 0;
		}
		if (!strcmp(first, "profile") && result->variant)
			return result__parse_profile(result, words, err);
		if (!strcmp(first, "built"))
			return result__parse_options(result, words, err);
		if (!strcmp(first, "lines"))
			return result__parse_names(result, words, 1, &result->has_lines, err);
		if (!strcmp(first, "unmeasured")) {
			result->is_unmeasured = true;
			return 0;
		}
		if (!strcmp(first, "file"))
			return result__parse_file(result, words, err);
		if (!strcmp(first, "stage") && result->profiles.nr)
			return result__parse_stage(result, words, err);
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
	enum manifest_part part = WANTS_MAGIC;
	size_t number = 0;
	int ret = 0;

	if (strlen(text) != size)
		return error__set(err, -EBADMSG, "%s is not UTF-8 text; " RESTORE_RESULT, path);
	if (strstarts(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	while (!ret && text) {
		struct texts words = {};

		number++;
		words__split(&words, strsep(&text, "\n"));
		if (words.nr && words.v[0][0] != '#')
			ret = result__parse_line(result, &words, &part, err);
		texts__exit(&words);
	}
	if (ret) {
		error__prefix(err, "%s:%zu: ", path, number);
		error__append(err, "; " RESTORE_RESULT);
	} else if (part != ENDED) {
		ret = error__set(err, -EBADMSG, "%s is cut short; " RESTORE_RESULT, path);
	}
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

	if (a->kind != b->kind)
		return compare(a->kind, b->kind);
	return strcmp(a->key, b->key) ?: compare(a->checksum, b->checksum);
}

void result__print(struct result *result, FILE *fp)
{
	fprintf(fp, MANIFEST_MAGIC " " FORMAT_VERSION "\n");
	fprintf(fp, "# Written by 'perf autofdo optimize', for 'perf autofdo build'.\n");
	fprintf(fp, "variant %s\n", result->variant ? result->variant->name : PLAIN_VARIANT);
	if (result->is_unmeasured)
		fputs("unmeasured\n", fp);
	vec__for_each(&result->profiles, profile) {
		fputs("profile", fp);
		print_word(fp, profile->name);
		fprintf(fp, " %s %s", toolchain__key(&profile->toolchain),
			profile->toolchain.version);
		vec__for_each(&profile->flags, flag)
			print_word(fp, *flag);
		if (profile->options.nr)
			fprintf(fp, "\nbuilt %s", profile->name);
		vec__for_each(&profile->options, option)
			print_word(fp, *option);
		fputc('\n', fp);
	}
	if (result->has_lines) {
		fputs("lines", fp);
		result__print_names(result, result->has_lines, fp);
	}
	variants__for_each(variant)
		if (result->stages & variant->stage)
			fprintf(fp, "stage %s\n", variant->name);
	if (result->layout) {
		fprintf(fp, "layout %s", result->layout->name);
		result__print_names(result, result->laid_out, fp);
	}
	vec__for_each(&result->files, file)
		fprintf(fp, "file %s %08x\n", file->name, file->checksum);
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

const struct variant *result__last_stage(const struct result *result)
{
	const struct variant *last = result->variant;

	variants__for_each(variant)
		if (result->stages & variant->stage)
			last = variant;
	return result->layout ?: last;
}

char *result__describe(const struct result *result)
{
	struct strbuf text = {};

	strbuf__addf(&text, "%s", result->variant ? result->variant->name : PLAIN_VARIANT);
	variants__for_each(variant)
		if ((result->stages & variant->stage) || variant == result->layout)
			strbuf__addf(&text, "+%s", variant->name);
	return strbuf__detach(&text);
}

void result__list_files(const struct result *result, struct texts *names)
{
	if (result->stages & STAGE_INSTRUMENTED)
		texts__add(names, INSTRUMENTED_COUNTS);
	for (size_t i = 0; i < result->profiles.nr; i++) {
		const char *name = result->profiles.v[i].name;

		texts__add(names, "%s", name);
		if (result->has_lines >> i & 1)
			texts__add(names, "%s" LINES_SUFFIX, name);
		if (!(result->laid_out >> i & 1))
			continue;
		texts__add(names, "%s%s", name,
			   result->layout->layout == LAYOUT_BOLT ? BOLT_SUFFIX : ORDER_SUFFIX);
		if (result->layout->layout == LAYOUT_BLOCKS)
			texts__add(names, "%s" BLOCKS_SUFFIX, name);
	}
}

void result__forget_files(struct result *result)
{
	vec__for_each(&result->files, file)
		free(file->name);
	vec__exit(&result->files);
}

void result__exit(struct result *result)
{
	vec__for_each(&result->profiles, profile) {
		free(profile->name);
		texts__exit(&profile->flags);
		texts__exit(&profile->options);
	}
	vec__for_each(&result->entries, entry)
		free(entry->key);
	result__forget_files(result);
	vec__exit(&result->profiles);
	vec__exit(&result->entries);
	*result = (struct result){};
}
