// SPDX-License-Identifier: GPL-2.0
/* GCC's AutoFDO file, versions 1 to 3. */
#include <byteswap.h>
#include <ctype.h>
#include <limits.h>
#include <linux/kernel.h>
#include "util/profile/codec.h"
#include "util/profile/cutoffs.h"

#define GCOV_MAGIC 0x67636461
/* What google/autofdo writes unless told, whichever layout follows. */
#define GCOV_VERSION_GOOGLE 0x3430372a

#define TAG_SUMMARY 0xa8000000
#define TAG_NAMES 0xaa000000
#define TAG_FUNCTIONS 0xac000000
#define TAG_MODULES 0xae000000
#define TAG_WORKING_SET 0xaf000000

#define NR_WORKING_SETS 128
#define HISTOGRAM_CALL_TARGET 7
#define NO_FILE UINT32_MAX
/* GCC 16 mixes up names that differ only in their file, but cuts this suffix after reading. */
#define STATIC_SUFFIX ".lto_priv."

/* The word @ahead bytes on, or 0 past the end. */
static u32 peek(const struct cursor *cur, size_t ahead)
{
	struct cursor copy = *cur;
	u32 word;

	return cursor__skip(&copy, ahead, NULL) || cursor__u32(&copy, &word, NULL) ? 0 : word;
}

bool gcov__matches(const struct cursor *cur)
{
	return peek(cur, 0) == GCOV_MAGIC || peek(cur, 0) == bswap_32(GCOV_MAGIC);
}

static u32 read_word(struct decoder *dec)
{
	u32 word = 0;

	decoder__read(dec, u32, &word);
	return word;
}

static u64 read_counter(struct decoder *dec)
{
	u32 low = read_word(dec);

	return (u64)read_word(dec) << 32 | low;
}

static struct profile_loc read_loc(struct decoder *dec)
{
	u32 word = read_word(dec);

	return (struct profile_loc){ word >> 16, word & 0xffff };
}

static void read_section(struct decoder *dec, u32 tag, const char *what)
{
	if (read_word(dec) != tag)
		decoder__fail(dec, "no %s section here; the file is damaged", what);
	/* Writers disagree on the length, and GCC ignores it. */
	read_word(dec);
}

/* @unit is the size of what the length counts. */
static const char *read_string(struct decoder *dec, size_t unit)
{
	u32 len = read_word(dec);
	const void *text;

	if (!len || decoder__read(dec, take, len, unit, &text))
		return "";
	if (memchr(text, '\0', len * unit))
		return text;
	decoder__fail(dec, "a name has no end; the file is damaged");
	return "";
}

static void skip_summary(struct decoder *dec)
{
	const void *cutoffs;
	u64 nr;

	decoder__read(dec, skip, sizeof(u32) + 5 * sizeof(u64));
	nr = read_counter(dec);
	decoder__read(dec, take, nr, sizeof(u32) + 2 * sizeof(u64), &cutoffs);
}

/* The length of @text without the suffixes that keep static functions apart. */
static size_t plain_length(const char *text)
{
	const size_t suffix_len = strlen(STATIC_SUFFIX);
	size_t len = strlen(text);

	for (;;) {
		size_t end = len;

		while (end && isdigit((unsigned char)text[end - 1]))
			end--;
		if (end == len || end <= suffix_len ||
		    memcmp(text + end - suffix_len, STATIC_SUFFIX, suffix_len))
			return len;
		len = end - suffix_len;
	}
}

static void read_names_and_files(struct decoder *dec)
{
	VEC(const char *) files = {};

	for (u32 nr = decoder__limit_names(dec, read_word(dec)); nr && !dec->ret; nr--) {
		const char *file = read_string(dec, 1);

		if (strlen(file) > PATH_MAX)
			decoder__fail(dec, "a file name is past the limit of %d bytes", PATH_MAX);
		else
			vec__push(&files, file);
	}
	for (u32 nr = decoder__limit_names(dec, read_word(dec)); nr && !dec->ret; nr--) {
		const char *text = read_string(dec, 1);
		u32 index = read_word(dec);
		const char *file = index < files.nr ? files.v[index] : "";
		char *plain = xstrndup(text, *file ? plain_length(text) : strlen(text));

		decoder__list_name(dec, plain, file);
		free(plain);
	}
	vec__exit(&files);
}

static void read_names(struct decoder *dec)
{
	u32 nr = decoder__limit_names(dec, read_word(dec));
	size_t unit = dec->format == PROFILE_GCOV1 ? 4 : 1;

	/*
	 * google/autofdo 0.19 pads strings to words under any version number. Name 0 is empty,
	 * so its one byte or four tell which layout this is.
	 */
	if (peek(&dec->cur, 0) == 1 && !peek(&dec->cur, 4) && peek(&dec->cur, 5) != TAG_FUNCTIONS)
		unit = 4;
	for (; nr && !dec->ret; nr--)
		decoder__list_name(dec, read_string(dec, unit), NULL);
}

static void read_line(struct decoder *dec, struct profile_func *func)
{
	struct profile_loc loc = read_loc(dec);
	u32 nr_targets = read_word(dec);
	struct profile_line *line = decoder__line(dec, func, loc, read_counter(dec));

	for (; nr_targets && !dec->ret; nr_targets--) {
		const struct profile_name *name;

		if (read_word(dec) != HISTOGRAM_CALL_TARGET)
			decoder__fail(dec, "no call target here; the file is damaged");
		name = decoder__listed_name(dec, read_counter(dec));
		decoder__target(dec, line, name, read_counter(dec));
	}
}

static struct profile_func *read_body(struct decoder *dec, struct profile_func *caller,
				      struct profile_loc loc)
{
	const struct profile_name *name = decoder__listed_name(dec, read_word(dec));
	struct profile_func *func = decoder__func(dec, caller, loc, name);
	u32 nr_lines = read_word(dec), nr_inlined = read_word(dec);

	for (; nr_lines && !dec->ret; nr_lines--)
		read_line(dec, func);
	for (; nr_inlined && !dec->ret; nr_inlined--)
		read_body(dec, func, read_loc(dec));
	return func;
}

static void read_function(struct decoder *dec)
{
	u64 head = read_counter(dec);
	u64 timestamp = dec->format == PROFILE_GCOV3 ? read_counter(dec) : 0;
	struct profile_func *func = read_body(dec, NULL, (struct profile_loc){});

	if (func) {
		func->head = count__add(func->head, head);
		profile_func__seen_at(func, timestamp);
	}
}

static void read_header(struct decoder *dec)
{
	u32 version;

	dec->cur.swap = read_word(dec) != GCOV_MAGIC;
	version = read_word(dec);
	read_word(dec);
	if (version == GCOV_VERSION_GOOGLE)
		version = peek(&dec->cur, 0) == TAG_SUMMARY ? PROFILE_GCOV3 : PROFILE_GCOV1;
	/* In an instrumented build's .gcda file, the version spells GCC's release in letters. */
	if (version > 0xffff)
		decoder__refuse(
			dec, "holds the counters of an instrumented build; gcov-tool reads those");
	else if (version < PROFILE_GCOV1 || version > PROFILE_GCOV3)
		decoder__fail(dec, "this is gcov version %u; only 1 to 3 are known", version);
	else
		dec->format = version;
	if (dec->format == PROFILE_GCOV3 && peek(&dec->cur, 0) == TAG_SUMMARY)
		skip_summary(dec);
}

void gcov__decode(struct decoder *dec)
{
	read_header(dec);
	read_section(dec, TAG_NAMES, "names");
	if (dec->format == PROFILE_GCOV3)
		read_names_and_files(dec);
	else
		read_names(dec);
	read_section(dec, TAG_FUNCTIONS, "functions");
	for (u32 nr = read_word(dec); nr && !dec->ret; nr--)
		read_function(dec);
	profile__sum_totals(dec->profile);
	/* Like GCC, read no further than the number of modules. */
	read_section(dec, TAG_MODULES, "modules");
	read_word(dec);
}

static void put_word(struct bytes *out, u32 word)
{
	bytes__add(out, &word, sizeof(word));
}

static void put_counter(struct bytes *out, u64 counter)
{
	put_word(out, counter);
	put_word(out, counter >> 32);
}

static void put_loc(struct bytes *out, struct profile_loc loc)
{
	put_word(out, loc.offset << 16 | loc.discriminator);
}

static void put_string(const struct encoder *enc, struct bytes *out, const char *text,
		       const char *suffix)
{
	size_t unit = enc->format == PROFILE_GCOV1 ? 4 : 1, len = strlen(text) + strlen(suffix);

	put_word(out, len / unit + 1);
	bytes__add(out, text, strlen(text));
	bytes__add(out, suffix, strlen(suffix));
	bytes__add(out, "\0\0\0", unit - len % unit);
}

/* Returns where the contents start, for end_section(). */
static size_t begin_section(struct bytes *out, u32 tag)
{
	put_word(out, tag);
	put_word(out, 0);
	return out->nr;
}

static void end_section(struct bytes *out, size_t start)
{
	u32 words = DIV_ROUND_UP(out->nr - start, sizeof(u32));

	memcpy(out->v + start - sizeof(words), &words, sizeof(words));
}

static void put_summary(const struct encoder *enc, struct bytes *out,
			struct profile_summary *summary)
{
	put_word(out, TAG_SUMMARY);
	put_counter(out, summary->total);
	put_counter(out, summary->max_count);
	put_counter(out, summary->max_head);
	put_counter(out, summary->counts.nr);
	put_counter(out, enc->profile->funcs.nr);
	put_counter(out, NR_SUMMARY_CUTOFFS);
	for (size_t i = 0; i < NR_SUMMARY_CUTOFFS; i++) {
		profile_summary__cut(summary, summary_cutoffs[i]);
		put_word(out, summary_cutoffs[i]);
		put_counter(out, summary->min_hot);
		put_counter(out, summary->nr_hot);
	}
}

static void put_files(const struct encoder *enc, struct bytes *out, struct strtab *files)
{
	vec__for_each(&enc->names, name)
		if ((*name)->file)
			strtab__intern(files, (*name)->file);
	put_word(out, files->strings.nr);
	vec__for_each(&files->strings, file)
		put_string(enc, out, *file, "");
}

static bool same_text(const struct encoder *enc, size_t i, size_t j)
{
	return j < enc->names.nr && enc->names.v[i]->text == enc->names.v[j]->text;
}

static void put_names(const struct encoder *enc, struct bytes *out)
{
	size_t start = begin_section(out, TAG_NAMES), rank = 0;
	bool has_files = enc->format == PROFILE_GCOV3;
	struct strtab files = {};

	if (has_files)
		put_files(enc, out, &files);
	put_word(out, enc->names.nr + 1);
	put_string(enc, out, "", "");
	if (has_files)
		put_word(out, NO_FILE);
	for (size_t i = 0; i < enc->names.nr; i++) {
		const struct profile_name *name = enc->names.v[i];
		char suffix[32] = "";

		rank = same_text(enc, i, i - 1) ? rank + 1 : 0;
		if (name->file && (rank || same_text(enc, i, i + 1)))
			snprintf(suffix, sizeof(suffix), STATIC_SUFFIX "%zu", rank);
		put_string(enc, out, name->text, suffix);
		if (has_files)
			put_word(out, name->file ? strtab__id(strtab__find(&files, name->file)) :
						   NO_FILE);
	}
	strtab__exit(&files);
	end_section(out, start);
}

static u32 name_index(const struct encoder *enc, const struct profile_name *name)
{
	return enc->positions[name->id] + 1;
}

static void put_body(const struct encoder *enc, struct bytes *out, const struct profile_func *func)
{
	put_word(out, name_index(enc, func->name));
	put_word(out, func->lines.nr);
	put_word(out, func->inlined.nr);
	vec__for_each(&func->lines, line) {
		put_loc(out, (*line)->loc);
		put_word(out, (*line)->targets.nr);
		put_counter(out, (*line)->count);
		vec__for_each(&(*line)->targets, target) {
			put_word(out, HISTOGRAM_CALL_TARGET);
			put_counter(out, name_index(enc, (*target)->name));
			put_counter(out, (*target)->count);
		}
	}
	vec__for_each(&func->inlined, callee) {
		put_loc(out, (*callee)->loc);
		put_body(enc, out, *callee);
	}
}

static void put_functions(const struct encoder *enc, struct bytes *out)
{
	size_t start = begin_section(out, TAG_FUNCTIONS);

	put_word(out, enc->profile->funcs.nr);
	vec__for_each(&enc->profile->funcs, func) {
		put_counter(out, (*func)->head);
		if (enc->format == PROFILE_GCOV3)
			put_counter(out, (*func)->timestamp);
		put_body(enc, out, *func);
	}
	end_section(out, start);
}

/* GCC ignores this section, but google/autofdo's reader insists on it. */
static void put_working_set(struct bytes *out, struct profile_summary *summary)
{
	size_t start = begin_section(out, TAG_WORKING_SET);

	profile_summary__cut(summary, 0);
	for (u32 i = 1; i <= NR_WORKING_SETS; i++) {
		profile_summary__cut(summary, i * SUMMARY_SCALE / NR_WORKING_SETS);
		put_word(out, summary->nr_hot);
		put_counter(out, summary->min_hot);
	}
	end_section(out, start);
}

int gcov__encode(struct encoder *enc)
{
	struct profile_summary summary;
	struct bytes out = {};

	profile_summary__init(&summary, enc->profile);
	put_word(&out, GCOV_MAGIC);
	put_word(&out, enc->format);
	put_word(&out, 0);
	if (enc->format == PROFILE_GCOV3)
		put_summary(enc, &out, &summary);
	put_names(enc, &out);
	put_functions(enc, &out);
	begin_section(&out, TAG_MODULES);
	put_word(&out, 0);
	put_working_set(&out, &summary);
	profile_summary__exit(&summary);
	encoder__flush(enc, &out);
	return 0;
}
