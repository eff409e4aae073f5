// SPDX-License-Identifier: GPL-2.0
/* LLVM's binary sample profiles: the extensible form, and the raw one that it grew from. */
#include <endian.h>
#include <inttypes.h>
#include <zlib.h>
#include <linux/kernel.h>
#include "util/profile/codec.h"
#include "util/profile/summary.h"

#define MAGIC 0x5350524f46343200ULL /* "SPROF42", then the form */
#define FORM_EXTENSIBLE 0x04
#define FORM_RAW 0xff
#define VERSION 103

enum section_type {
	SECTION_SUMMARY = 1,
	SECTION_NAMES = 2,
	SECTION_SYMBOLS = 3,
	SECTION_OFFSETS = 4,
	SECTION_METADATA = 5,
	SECTION_FUNCTIONS = 32,
};

#define FLAG_COMPRESSED 1ULL
#define OWN_FLAG(bit) (1ULL << (32 + (bit))) /* its meaning depends on the section */
#define SUMMARY_PARTIAL OWN_FLAG(0)
#define SUMMARY_CONTEXT OWN_FLAG(1)
#define SUMMARY_FLOW_SENSITIVE OWN_FLAG(2)
#define SUMMARY_PREINLINED OWN_FLAG(4)
#define SUMMARY_VTABLES OWN_FLAG(5)
#define NAMES_MD5 OWN_FLAG(0)
#define NAMES_UNIQUE OWN_FLAG(2)
#define METADATA_PROBES OWN_FLAG(0)
#define METADATA_ATTRIBUTES OWN_FLAG(1)

#define MAX_SECTIONS 64
#define ZLIB_MAX_RATIO 1032

/* Little-endian in the file. */
struct section_header {
	u64 type, flags, offset, size;
};

bool llvm_binary__matches(const struct cursor *cur)
{
	struct cursor copy = *cur;
	u64 magic;

	return !cursor__uleb(&copy, &magic, NULL) && (magic & ~0xffULL) == MAGIC;
}

static int read_number(struct decoder *dec, u64 *number)
{
	return cursor__uleb(&dec->cur, number, dec->err);
}

static int read_loc(struct decoder *dec, struct profile_loc *loc)
{
	u64 offset = 0, discriminator = 0;
	int ret = read_number(dec, &offset) ?: read_number(dec, &discriminator);

	if (!ret && (offset > PROFILE_MAX_OFFSET || discriminator > UINT32_MAX))
		return cursor__fail(&dec->cur, dec->err,
				    "a line offset or discriminator is too large; the file is damaged");
	*loc = (struct profile_loc){ offset, discriminator };
	return ret;
}

static int read_names(struct decoder *dec)
{
	const char *text;
	u64 nr = 0;
	int ret = read_number(dec, &nr) ?: decoder__check_names(dec, nr);

	dec->names.nr = 0;
	while (!ret && nr--)
		ret = cursor__string(&dec->cur, &text, dec->err) ?:
		      decoder__add_name(dec, text, NULL);
	return ret;
}

static int read_line(struct decoder *dec, struct profile_func *func)
{
	u64 count, name, nr_targets = 0;
	struct profile_line *line;
	struct profile_loc loc;
	int ret = read_loc(dec, &loc) ?: read_number(dec, &count) ?: read_number(dec, &nr_targets) ?:
		  decoder__line(dec, func, loc, count, &line);

	while (!ret && nr_targets--)
		ret = read_number(dec, &name) ?: read_number(dec, &count) ?:
		      decoder__target(dec, line, name, count);
	return ret;
}

static int read_body(struct decoder *dec, struct profile_func *caller, struct profile_loc loc,
		     u64 head)
{
	struct profile_func *func;
	u64 name, total, nr;
	int ret = read_number(dec, &name) ?: decoder__func(dec, caller, loc, name, &func) ?:
		  read_number(dec, &total) ?: read_number(dec, &nr);

	if (ret)
		return ret;
	func->head = count__add(func->head, head);
	func->total = count__add(func->total, total);
	while (!ret && nr--)
		ret = read_line(dec, func);
	ret = ret ?: read_number(dec, &nr);
	while (!ret && nr--)
		ret = read_loc(dec, &loc) ?: read_body(dec, func, loc, 0);
	return ret;
}

static int read_function(struct decoder *dec)
{
	u64 head;

	return read_number(dec, &head) ?: read_body(dec, NULL, (struct profile_loc){}, head);
}

static int read_metadata(struct decoder *dec, u64 flags, struct profile_func *caller,
			 struct profile_loc loc)
{
	u64 name, attributes = 0, nr = 0;
	struct profile_func *func;
	int ret = read_number(dec, &name) ?: decoder__func(dec, caller, loc, name, &func);

	if (!ret && (flags & METADATA_PROBES))
		ret = read_number(dec, &func->checksum);
	if (!ret && (flags & METADATA_ATTRIBUTES)) {
		ret = read_number(dec, &attributes);
		profile__add_attributes(dec->profile, func, attributes);
	}
	ret = ret ?: read_number(dec, &nr);
	while (!ret && nr--)
		ret = read_loc(dec, &loc) ?: read_metadata(dec, flags, func, loc);
	return ret;
}

static int read_symbol(struct decoder *dec)
{
	struct strtab *symbols = &dec->profile->symbols;
	const char *text;
	int ret = decoder__check_names(dec, symbols->strings.nr) ?:
		  cursor__string(&dec->cur, &text, dec->err);

	if (ret)
		return ret;
	return strtab__intern(symbols, text) ? 0 : error__nomem(dec->err);
}

static int refuse(struct decoder *dec, const char *why)
{
	return error__set(dec->err, -ENOTSUP, "%s: %s", dec->cur.path, why);
}

/* The summary and the offsets follow from the functions, so only the former's flags are read. */
static int read_contents(struct decoder *dec, const struct section_header *section)
{
	struct profile *profile = dec->profile;
	u64 flags = section->flags;
	int ret = 0;

	switch (section->type) {
	case SECTION_SUMMARY:
		if (flags & SUMMARY_CONTEXT)
			return refuse(dec, CONTEXT_ADVICE);
		if (flags & SUMMARY_VTABLES)
			return refuse(dec, "the profile counts vtable types; write it without them");
		profile->partial = flags & SUMMARY_PARTIAL;
		profile->flow_sensitive = flags & SUMMARY_FLOW_SENSITIVE;
		profile->preinlined = flags & SUMMARY_PREINLINED;
		return 0;
	case SECTION_NAMES:
		if (flags & NAMES_MD5)
			return refuse(dec, "its names are MD5 hashes; write it without --use-md5");
		return read_names(dec);
	case SECTION_FUNCTIONS:
		while (!ret && cursor__left(&dec->cur))
			ret = read_function(dec);
		return ret;
	case SECTION_SYMBOLS:
		while (!ret && cursor__left(&dec->cur))
			ret = read_symbol(dec);
		return ret;
	case SECTION_METADATA:
		profile->probes |= !!(flags & METADATA_PROBES);
		while (!ret && cursor__left(&dec->cur))
			ret = read_metadata(dec, flags, NULL, (struct profile_loc){});
		return ret;
	default:
		return 0;
	}
}

/* Move the cursor to the decompressed bytes, which the caller frees; *@room shrinks by as much. */
static int decompress(struct decoder *dec, void **raw, u64 *room)
{
	u64 raw_size, packed_size;
	const void *packed;
	uLongf got;
	int ret = read_number(dec, &raw_size) ?: read_number(dec, &packed_size) ?:
		  cursor__take(&dec->cur, packed_size, 1, &packed, dec->err);

	if (ret)
		return ret;
	if (raw_size > *room)
		return cursor__fail(&dec->cur, dec->err,
				    "the decompressed size is past the limit of %lu bytes",
				    PROFILE_MAX_SIZE);
	*room -= raw_size;
	got = min(raw_size, packed_size * ZLIB_MAX_RATIO);
	*raw = malloc(got + 1);
	if (!*raw)
		return error__nomem(dec->err);
	if (uncompress(*raw, &got, packed, packed_size) != Z_OK || got != raw_size)
		return cursor__fail(&dec->cur, dec->err,
				    "a section does not decompress; the file is damaged");
	dec->cur = cursor__over(dec->cur.path, *raw, raw_size);
	dec->format = PROFILE_LLVM_ZLIB;
	return 0;
}

static int read_sections(struct decoder *dec)
{
	u64 nr = 0, room = PROFILE_MAX_SIZE;
	struct cursor table = dec->cur;
	int ret;

	table.swap = __BYTE_ORDER == __BIG_ENDIAN;
	ret = cursor__u64(&table, &nr, dec->err);
	if (nr > MAX_SECTIONS)
		return cursor__fail(&table, dec->err, "%" PRIu64 " sections are past the limit of %d",
				    nr, MAX_SECTIONS);
	while (!ret && nr--) {
		struct section_header section;
		void *raw = NULL;

		ret = cursor__u64(&table, &section.type, dec->err) ?:
		      cursor__u64(&table, &section.flags, dec->err) ?:
		      cursor__u64(&table, &section.offset, dec->err) ?:
		      cursor__u64(&table, &section.size, dec->err) ?:
		      cursor__slice(&table, section.offset, section.size, &dec->cur, dec->err);
		if (ret || !section.size)
			continue;
		if (section.flags & FLAG_COMPRESSED)
			ret = decompress(dec, &raw, &room);
		ret = ret ?: read_contents(dec, &section);
		free(raw);
	}
	return ret;
}

/* Nothing marks the end of the file but the number of functions in the summary. */
static int read_raw(struct decoder *dec)
{
	u64 ignored, nr_funcs = 0, nr_cutoffs = 0;
	int ret = 0;

	for (int i = 0; !ret && i < 4; i++)
		ret = read_number(dec, &ignored);
	ret = ret ?: read_number(dec, &nr_funcs) ?: read_number(dec, &nr_cutoffs);
	while (!ret && nr_cutoffs--)
		ret = read_number(dec, &ignored) ?: read_number(dec, &ignored) ?:
		      read_number(dec, &ignored);
	ret = ret ?: read_names(dec);
	for (u64 i = 0; !ret && (i < nr_funcs || cursor__left(&dec->cur)); i++)
		ret = read_function(dec);
	return ret;
}

int llvm_binary__decode(struct decoder *dec)
{
	u64 magic, version;
	int ret = read_number(dec, &magic) ?: read_number(dec, &version);

	if (ret)
		return ret;
	if (version != VERSION || (magic != MAGIC + FORM_RAW && magic != MAGIC + FORM_EXTENSIBLE))
		return refuse(dec, "an unknown form or version of LLVM's profile; "
				   "change it with 'llvm-profdata merge --sample --text'");
	dec->format = magic == MAGIC + FORM_RAW ? PROFILE_LLVM_RAW : PROFILE_LLVM;
	return dec->format == PROFILE_LLVM_RAW ? read_raw(dec) : read_sections(dec);
}

static void put_number(struct bytes *out, u64 number)
{
	unsigned char buf[10];
	size_t len = 0;

	for (; number >= 0x80; number >>= 7)
		buf[len++] = number | 0x80;
	buf[len++] = number;
	bytes__add(out, buf, len);
}

static void put_string(struct bytes *out, const char *text)
{
	bytes__add(out, text, strlen(text) + 1);
}

static void put_loc(struct bytes *out, struct profile_loc loc)
{
	put_number(out, loc.offset);
	put_number(out, loc.discriminator);
}

static void put_summary(const struct profile *profile, struct bytes *out)
{
	struct summary summary;

	if (summary__init(&summary, profile))
		out->failed = true;
	put_number(out, summary.total);
	put_number(out, summary.max_count);
	put_number(out, summary.max_head);
	put_number(out, summary.counts.nr);
	put_number(out, profile->funcs.nr);
	put_number(out, NR_SUMMARY_CUTOFFS);
	for (size_t i = 0; i < NR_SUMMARY_CUTOFFS; i++) {
		summary__cut(&summary, summary_cutoffs[i]);
		put_number(out, summary_cutoffs[i]);
		put_number(out, summary.min_hot);
		put_number(out, summary.nr_hot);
	}
	summary__exit(&summary);
}

static void put_names(const struct encoder *enc, struct bytes *out)
{
	put_number(out, enc->names.nr);
	vec__for_each(&enc->names, name)
		put_string(out, (*name)->text);
}

static void put_body(const struct encoder *enc, struct bytes *out, const struct profile_func *func)
{
	put_number(out, enc->positions[func->name->id]);
	put_number(out, func->total);
	put_number(out, func->lines.nr);
	vec__for_each(&func->lines, line) {
		put_loc(out, (*line)->loc);
		put_number(out, (*line)->count);
		put_number(out, (*line)->targets.nr);
		vec__for_each(&(*line)->targets, target) {
			put_number(out, enc->positions[(*target)->name->id]);
			put_number(out, (*target)->count);
		}
	}
	put_number(out, func->inlined.nr);
	vec__for_each(&func->inlined, callee) {
		put_loc(out, (*callee)->loc);
		put_body(enc, out, *callee);
	}
}

/* Clang loads only the functions that @offsets lists. The raw form, with NULL, has no list. */
static void put_functions(const struct encoder *enc, struct bytes *out, struct bytes *offsets)
{
	if (offsets)
		put_number(offsets, enc->profile->funcs.nr);
	vec__for_each(&enc->profile->funcs, func) {
		if (offsets) {
			put_number(offsets, enc->positions[(*func)->name->id]);
			put_number(offsets, out->nr);
		}
		put_number(out, (*func)->head);
		put_body(enc, out, *func);
	}
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void put_symbols(const struct strtab *symbols, struct bytes *out)
{
	VEC(const char *) sorted = {};

	if (vec__append(&sorted, symbols->strings.v, symbols->strings.nr))
		out->failed = true;
	vec__sort(&sorted, compare_strings);
	vec__for_each(&sorted, text)
		put_string(out, *text);
	vec__exit(&sorted);
}

static void put_metadata(const struct encoder *enc, struct bytes *out,
			 const struct profile_func *func)
{
	put_number(out, enc->positions[func->name->id]);
	if (enc->profile->probes)
		put_number(out, func->checksum);
	if (enc->profile->preinlined)
		put_number(out, func->attributes);
	put_number(out, func->inlined.nr);
	vec__for_each(&func->inlined, callee) {
		put_loc(out, (*callee)->loc);
		put_metadata(enc, out, *callee);
	}
}

static void compress_section(struct bytes *contents)
{
	uLongf size = compressBound(contents->nr);
	struct bytes out = { .failed = contents->failed };
	void *packed = malloc(size);

	if (packed && compress(packed, &size, contents->v, contents->nr) == Z_OK) {
		put_number(&out, contents->nr);
		put_number(&out, size);
		bytes__add(&out, packed, size);
	} else {
		out.failed = true;
	}
	free(packed);
	vec__exit(contents);
	*contents = out;
}

/* Unless it is told of them, Clang cuts ".__uniq.N" from its own names and finds no match. */
static bool has_unique_names(const struct encoder *enc)
{
	vec__for_each(&enc->names, name)
		if (strstr((*name)->text, ".__uniq."))
			return true;
	return false;
}

static int write_sections(struct encoder *enc, struct bytes *header)
{
	const struct profile *profile = enc->profile;
	enum { SUMMARY, NAMES, OFFSETS, FUNCTIONS, SYMBOLS, METADATA, NR };
	struct {
		enum section_type type;
		u64 flags;
		struct bytes contents;
	} sections[NR] = {
		[SUMMARY] = { .type = SECTION_SUMMARY,
			      .flags = (profile->partial ? SUMMARY_PARTIAL : 0) |
				       (profile->flow_sensitive ? SUMMARY_FLOW_SENSITIVE : 0) |
				       (profile->preinlined ? SUMMARY_PREINLINED : 0) },
		[NAMES] = { .type = SECTION_NAMES,
			    .flags = has_unique_names(enc) ? NAMES_UNIQUE : 0 },
		[OFFSETS] = { .type = SECTION_OFFSETS },
		[FUNCTIONS] = { .type = SECTION_FUNCTIONS },
		[SYMBOLS] = { .type = SECTION_SYMBOLS },
		[METADATA] = { .type = SECTION_METADATA,
			       .flags = (profile->probes ? METADATA_PROBES : 0) |
					(profile->preinlined ? METADATA_ATTRIBUTES : 0) },
	};
	u64 nr = htole64(NR), offset = header->nr + sizeof(nr) + NR * sizeof(struct section_header);
	int ret;

	put_summary(profile, &sections[SUMMARY].contents);
	put_names(enc, &sections[NAMES].contents);
	put_functions(enc, &sections[FUNCTIONS].contents, &sections[OFFSETS].contents);
	put_symbols(&profile->symbols, &sections[SYMBOLS].contents);
	if (sections[METADATA].flags)
		vec__for_each(&profile->funcs, func)
			put_metadata(enc, &sections[METADATA].contents, *func);

	bytes__add(header, &nr, sizeof(nr));
	for (size_t i = 0; i < NR; i++) {
		struct bytes *contents = &sections[i].contents;
		struct section_header entry;

		if (enc->format == PROFILE_LLVM_ZLIB && contents->nr) {
			compress_section(contents);
			sections[i].flags |= FLAG_COMPRESSED;
		}
		entry = (struct section_header){ htole64(sections[i].type),
						 htole64(sections[i].flags), htole64(offset),
						 htole64(contents->nr) };
		bytes__add(header, &entry, sizeof(entry));
		offset += contents->nr;
	}
	ret = encoder__flush(enc, header);
	for (size_t i = 0; i < NR; i++)
		ret = encoder__flush(enc, &sections[i].contents) ?: ret;
	return ret;
}

int llvm_binary__encode(struct encoder *enc)
{
	bool raw = enc->format == PROFILE_LLVM_RAW;
	struct bytes out = {};

	put_number(&out, MAGIC + (raw ? FORM_RAW : FORM_EXTENSIBLE));
	put_number(&out, VERSION);
	if (!raw)
		return write_sections(enc, &out);
	put_summary(enc->profile, &out);
	put_names(enc, &out);
	put_functions(enc, &out, NULL);
	return encoder__flush(enc, &out);
}
