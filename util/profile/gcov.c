// SPDX-License-Identifier: GPL-2.0
/* GCC's AutoFDO file, versions 1 to 3. */
#include <byteswap.h>
#include <ctype.h>
#include <limits.h>
#include <linux/kernel.h>
#include "util/profile/codec.h"
#include "util/profile/summary.h"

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

static int read_word(struct decoder *dec, u32 *word)
{
	return cursor__u32(&dec->cur, word, dec->err);
}

static int read_counter(struct decoder *dec, u64 *counter)
{
	u32 low = 0, high = 0;
	int ret = read_word(dec, &low) ?: read_word(dec, &high);

	*counter = (u64)high << 32 | low;
	return ret;
}

static int read_loc(struct decoder *dec, struct profile_loc *loc)
{
	u32 word = 0;
	int ret = read_word(dec, &word);

	*loc = (struct profile_loc){ word >> 16, word & 0xffff };
	return ret;
}

/* Writers disagree on a section's length, and GCC ignores it. */
static int read_section(struct decoder *dec, u32 tag, const char *what)
{
	if (cursor__left(&dec->cur) >= sizeof(tag) && peek(&dec->cur, 0) != tag)
		return cursor__fail(&dec->cur, dec->err, "no %s section here; the file is damaged",
				    what);
	return cursor__skip(&dec->cur, 2 * sizeof(tag), dec->err);
}

/* @unit is the size of what the length counts. */
static int read_string(struct decoder *dec, size_t unit, const char **text)
{
	u32 len;
	int ret = read_word(dec, &len) ?:
			  cursor__take(&dec->cur, len, unit, (const void **)text, dec->err);

	if (ret)
		return ret;
	if (!len)
		*text = "";
	else if (!memchr(*text, '\0', len * unit))
		return cursor__fail(&dec->cur, dec->err, "a name has no end; the file is damaged");
	return 0;
}

static int skip_summary(struct decoder *dec)
{
	const size_t entry_size = sizeof(u32) + 2 * sizeof(u64);
	const void *entries;
	u64 nr;

	return cursor__skip(&dec->cur, sizeof(u32) + 5 * sizeof(u64), dec->err) ?:
		       read_counter(dec, &nr)					 ?:
			      cursor__take(&dec->cur, nr, entry_size, &entries, dec->err);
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

static int add_name_in_file(struct decoder *dec, const char *text, const char *file)
{
	char *plain = strndup(text, *file ? plain_length(text) : strlen(text));
	int ret = plain ? decoder__add_name(dec, plain, file) : error__nomem(dec->err);

	free(plain);
	return ret;
}

static int read_names_and_files(struct decoder *dec)
{
	VEC(const char *) files = {};
	const char *text;
	u32 nr = 0, file;
	int ret = read_word(dec, &nr) ?: decoder__check_names(dec, nr);

	while (!ret && nr--) {
		ret = read_string(dec, 1, &text);
		/* Every name may cite this file, so its length multiplies. */
		if (!ret && strlen(text) > PATH_MAX)
			ret = cursor__fail(&dec->cur, dec->err,
					   "a file name is past the limit of %d bytes", PATH_MAX);
		if (!ret && vec__push(&files, text))
			ret = error__nomem(dec->err);
	}
	ret = ret ?: read_word(dec, &nr) ?: decoder__check_names(dec, nr);
	while (!ret && nr--)
		ret = read_string(dec, 1, &text) ?:
			      read_word(dec, &file) ?:
			      add_name_in_file(dec, text, file < files.nr ? files.v[file] : "");
	vec__exit(&files);
	return ret;
}

static int read_names(struct decoder *dec)
{
	const char *text;
	size_t unit;
	u32 nr = 0;
	int ret = read_word(dec, &nr) ?: decoder__check_names(dec, nr);

	/*
	 * google/autofdo 0.19 pads strings to words under any version number. Name 0 is empty,
	 * so its one byte or four tell which layout this is.
	 */
	unit = dec->format == PROFILE_GCOV1 ? 4 : 1;
	if (peek(&dec->cur, 0) == 1 && !peek(&dec->cur, 4) && peek(&dec->cur, 5) != TAG_FUNCTIONS)
		unit = 4;
	while (!ret && nr--)
		ret = read_string(dec, unit, &text) ?: decoder__add_name(dec, text, NULL);
	return ret;
}

static int read_line(struct decoder *dec, struct profile_func *func)
{
	struct profile_line *line;
	struct profile_loc loc;
	u32 nr_targets = 0, kind;
	u64 count, name;
	int ret = read_loc(dec, &loc) ?: read_word(dec, &nr_targets) ?: read_counter(dec, &count) ?:
		  decoder__line(dec, func, loc, count, &line);

	while (!ret && nr_targets--)
		ret = read_word(dec, &kind) ?: read_counter(dec, &name) ?:
		      read_counter(dec, &count) ?: decoder__target(dec, line, name, count);
	return ret;
}

static int read_body(struct decoder *dec, struct profile_func *caller, struct profile_loc loc,
		     struct profile_func **func)
{
	u32 name, nr_lines = 0, nr_inlined = 0;
	struct profile_func *callee;
	int ret = read_word(dec, &name) ?: decoder__func(dec, caller, loc, name, func) ?:
		  read_word(dec, &nr_lines) ?: read_word(dec, &nr_inlined);

	while (!ret && nr_lines--)
		ret = read_line(dec, *func);
	while (!ret && nr_inlined--)
		ret = read_loc(dec, &loc) ?: read_body(dec, *func, loc, &callee);
	return ret;
}

static int read_function(struct decoder *dec)
{
	struct profile_func *func;
	u64 head, timestamp = 0;
	int ret = read_counter(dec, &head);

	if (!ret && dec->format == PROFILE_GCOV3)
		ret = read_counter(dec, &timestamp);
	ret = ret ?: read_body(dec, NULL, (struct profile_loc){}, &func);
	if (ret)
		return ret;
	func->head = count__add(func->head, head);
	profile_func__seen_at(func, timestamp);
	return 0;
}

static int read_header(struct decoder *dec)
{
	u32 version;
	int ret;

	dec->cur.swap = peek(&dec->cur, 0) != GCOV_MAGIC;
	version = peek(&dec->cur, sizeof(u32));
	ret = cursor__skip(&dec->cur, 3 * sizeof(u32), dec->err);
	if (ret)
		return ret;

	if (peek(&dec->cur, 0) == TAG_SUMMARY &&
	    (version == PROFILE_GCOV3 || version == GCOV_VERSION_GOOGLE)) {
		dec->format = PROFILE_GCOV3;
		return skip_summary(dec);
	}
	if (version == GCOV_VERSION_GOOGLE)
		version = PROFILE_GCOV1;
	if (version > 0xffff)
		return error__set(dec->err, -EBADMSG,
				  "%s: holds the counters of an instrumented build, not an AutoFDO profile; gcov-tool reads those",
				  dec->cur.path);
	if (version < PROFILE_GCOV1 || version > PROFILE_GCOV3)
		return error__set(dec->err, -EBADMSG, "%s: is gcov version %u; only 1 to 3 are known",
				  dec->cur.path, version);
	dec->format = version;
	return 0;
}

int gcov__decode(struct decoder *dec)
{
	u32 nr = 0;
	int ret = read_header(dec) ?: read_section(dec, TAG_NAMES, "names");

	if (!ret)
		ret = dec->format == PROFILE_GCOV3 ? read_names_and_files(dec) : read_names(dec);
	ret = ret ?: read_section(dec, TAG_FUNCTIONS, "functions") ?: read_word(dec, &nr);
	while (!ret && nr--)
		ret = read_function(dec);
	profile__sum_totals(dec->profile);
	/* Like GCC, read no further than the number of modules. */
	return ret ?: read_section(dec, TAG_MODULES, "modules") ?: read_word(dec, &nr);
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

	if (!out->failed)
		memcpy(out->v + start - sizeof(words), &words, sizeof(words));
}

static void put_summary(const struct encoder *enc, struct bytes *out, struct summary *summary)
{
	put_word(out, TAG_SUMMARY);
	put_counter(out, summary->total);
	put_counter(out, summary->max_count);
	put_counter(out, summary->max_head);
	put_counter(out, summary->counts.nr);
	put_counter(out, enc->profile->funcs.nr);
	put_counter(out, NR_SUMMARY_CUTOFFS);
	for (size_t i = 0; i < NR_SUMMARY_CUTOFFS; i++) {
		summary__cut(summary, summary_cutoffs[i]);
		put_word(out, summary_cutoffs[i]);
		put_counter(out, summary->min_hot);
		put_counter(out, summary->nr_hot);
	}
}

static void put_files(const struct encoder *enc, struct bytes *out, struct strtab *files)
{
	vec__for_each(&enc->names, name)
		if ((*name)->file && !strtab__intern(files, (*name)->file))
			out->failed = true;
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
	for (size_t i = 0; i < enc->names.nr && !out->failed; i++) {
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
static void put_working_set(struct bytes *out, struct summary *summary)
{
	size_t start = begin_section(out, TAG_WORKING_SET);

	summary__cut(summary, 0);
	for (u32 i = 1; i <= NR_WORKING_SETS; i++) {
		summary__cut(summary, i * SUMMARY_SCALE / NR_WORKING_SETS);
		put_word(out, summary->nr_hot);
		put_counter(out, summary->min_hot);
	}
	end_section(out, start);
}

int gcov__encode(struct encoder *enc)
{
	struct summary summary;
	struct bytes out = {};

	if (summary__init(&summary, enc->profile))
		return error__nomem(enc->err);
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
	summary__exit(&summary);
	return encoder__flush(enc, &out);
}
