// SPDX-License-Identifier: GPL-2.0
/* LLVM's binary sample profiles: the extensible form, and the raw one that it grew from. */
#include <endian.h>
#include <inttypes.h>
#include <zlib.h>
#include <linux/kernel.h>
#include "util/profile/codec.h"
#include "util/profile/cutoffs.h"
#include "util/profile/hashes.h"

#define MAGIC 0x5350524f46343200ULL /* "SPROF42", then the form */
#define FORM_EXTENSIBLE 0x04
#define FORM_RAW 0xff
#define VERSION 103
#define NEWEST_VERSION 104 /* It differs only in the table of offsets, which is not read. */

enum section_type {
	SECTION_SUMMARY = 1,
	SECTION_NAMES = 2,
	SECTION_SYMBOLS = 3,
	SECTION_OFFSETS = 4,
	SECTION_METADATA = 5,
	SECTION_CONTEXTS = 6,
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
#define NAMES_FIXED_SIZE OWN_FLAG(1)
#define NAMES_UNIQUE OWN_FLAG(2)
#define NAMES_IN_THREE_PARTS OWN_FLAG(3)
#define SYMBOLS_MD5 OWN_FLAG(0)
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

static u64 read_number(struct decoder *dec)
{
	u64 number = 0;

	decoder__read(dec, uleb, &number);
	return number;
}

static u64 read_fixed(struct decoder *dec)
{
	u64 number = 0;

	decoder__read(dec, u64, &number);
	return le64toh(number);
}

static const char *read_string(struct decoder *dec)
{
	const char *text = "";

	decoder__read(dec, string, &text);
	return text;
}

static const struct profile_name *read_name(struct decoder *dec)
{
	return decoder__listed_name(dec, read_number(dec));
}

static struct profile_loc read_loc(struct decoder *dec)
{
	u64 offset = read_number(dec), discriminator = read_number(dec);

	if (offset > PROFILE_MAX_OFFSET || discriminator > UINT32_MAX)
		decoder__fail(dec, "an offset or discriminator is too large; the file is damaged");
	return (struct profile_loc){ offset, discriminator };
}

static void read_names(struct decoder *dec, u64 flags)
{
	u64 nr = read_number(dec);

	if (flags & NAMES_IN_THREE_PARTS) {
		nr = count__add(nr, read_number(dec));
		nr = count__add(nr, read_number(dec));
		flags |= NAMES_MD5 | NAMES_FIXED_SIZE;
	}
	if (flags >= NAMES_IN_THREE_PARTS << 1 ||
	    (flags & NAMES_FIXED_SIZE && count__mul(nr, sizeof(u64)) != cursor__left(&dec->cur)))
		decoder__fail(dec, "the table of names is damaged, or newer than this program");
	dec->profile->hides_unique_names |= flags & NAMES_MD5 && flags & NAMES_UNIQUE;
	dec->names.nr = 0;
	for (decoder__limit_names(dec, nr); nr && !dec->ret; nr--) {
		if (flags & NAMES_FIXED_SIZE)
			decoder__list_name(dec, hash__text(read_fixed(dec)).str, NULL);
		else if (flags & NAMES_MD5)
			decoder__list_name(dec, hash__text(read_number(dec)).str, NULL);
		else
			decoder__list_name(dec, read_string(dec), NULL);
	}
}

/* Each context lists its frames from the outermost, each with the place of its call. */
static void read_contexts(struct decoder *dec)
{
	dec->contexts.nr = 0;
	for (u64 nr = decoder__limit_names(dec, read_number(dec)); nr && !dec->ret; nr--) {
		struct profile_func *frame = NULL;
		struct profile_loc call = {};

		for (u64 depth = read_number(dec); depth && !dec->ret; depth--) {
			frame = decoder__frame(dec, frame, call, read_name(dec));
			call = read_loc(dec);
		}
		if (!frame)
			decoder__fail(dec, "a context is empty; the file is damaged");
		else
			vec__push(&dec->contexts, frame);
	}
}

/* Read which function, context or inlined copy the record that follows is of. */
static struct profile_func *read_owner(struct decoder *dec, struct profile_func *caller,
				       struct profile_loc loc)
{
	u64 index;

	if (caller || !dec->has_contexts)
		return decoder__func(dec, caller, loc, read_name(dec));
	index = read_number(dec);
	if (index >= dec->contexts.nr)
		decoder__fail(dec, "context %" PRIu64 " is not among its %zu; the file is damaged",
			      index, dec->contexts.nr);
	return dec->ret ? NULL : decoder__record(dec, dec->contexts.v[index]);
}

static void skip_vtables(struct decoder *dec)
{
	for (u64 nr = read_number(dec); nr && !dec->ret; nr--) {
		read_loc(dec);
		for (u64 types = read_number(dec); types && !dec->ret; types--) {
			read_name(dec);
			read_number(dec);
		}
	}
}

static void read_line(struct decoder *dec, struct profile_func *func)
{
	struct profile_loc loc = read_loc(dec);
	struct profile_line *line = decoder__line(dec, func, loc, read_number(dec));

	for (u64 nr = read_number(dec); nr && !dec->ret; nr--) {
		const struct profile_name *name = read_name(dec);

		decoder__target(dec, line, name, read_number(dec));
	}
}

static void read_body(struct decoder *dec, struct profile_func *caller, struct profile_loc loc,
		      u64 head)
{
	struct profile_func *func = read_owner(dec, caller, loc);

	if (!func)
		return;
	func->head = count__add(func->head, head);
	func->total = count__add(func->total, read_number(dec));
	for (u64 nr = read_number(dec); nr && !dec->ret; nr--)
		read_line(dec, func);
	for (u64 nr = read_number(dec); nr && !dec->ret; nr--)
		read_body(dec, func, read_loc(dec), 0);
	if (dec->profile->had_vtables)
		skip_vtables(dec);
}

static void read_function(struct decoder *dec)
{
	read_body(dec, NULL, (struct profile_loc){}, read_number(dec));
}

static void read_metadata(struct decoder *dec, u64 flags, struct profile_func *caller,
			  struct profile_loc loc)
{
	struct profile_func *func = read_owner(dec, caller, loc);

	if (!func)
		return;
	if (flags & METADATA_PROBES)
		func->checksum = read_number(dec);
	if (flags & METADATA_ATTRIBUTES)
		profile__add_attributes(dec->profile, func, read_number(dec));
	for (u64 nr = dec->has_contexts ? 0 : read_number(dec); nr && !dec->ret; nr--)
		read_metadata(dec, flags, func, read_loc(dec));
}

static void read_symbol(struct decoder *dec)
{
	struct strtab *symbols = &dec->profile->symbols;

	strtab__intern(symbols, read_string(dec));
	decoder__limit_names(dec, symbols->strings.nr);
}

/* The rest of the summary, like the table of offsets, follows from the functions. */
static void read_summary_flags(struct decoder *dec, u64 flags)
{
	dec->has_contexts = flags & SUMMARY_CONTEXT;
	dec->profile->had_vtables = flags & SUMMARY_VTABLES;
	dec->profile->partial |= !!(flags & SUMMARY_PARTIAL);
	dec->profile->flow_sensitive |= !!(flags & SUMMARY_FLOW_SENSITIVE);
	dec->profile->preinlined |= !!(flags & SUMMARY_PREINLINED);
}

static void read_contents(struct decoder *dec, const struct section_header *section)
{
	switch (section->type) {
	case SECTION_SUMMARY:
		read_summary_flags(dec, section->flags);
		break;
	case SECTION_NAMES:
		read_names(dec, section->flags);
		break;
	case SECTION_CONTEXTS:
		read_contexts(dec);
		break;
	case SECTION_FUNCTIONS:
		while (!dec->ret && cursor__left(&dec->cur))
			read_function(dec);
		break;
	case SECTION_SYMBOLS:
		/* Without the list, Clang only takes fewer functions for cold. */
		while (!dec->ret && !(section->flags & SYMBOLS_MD5) && cursor__left(&dec->cur))
			read_symbol(dec);
		break;
	case SECTION_METADATA:
		dec->profile->probes |= !!(section->flags & METADATA_PROBES);
		while (!dec->ret && cursor__left(&dec->cur))
			read_metadata(dec, section->flags, NULL, (struct profile_loc){});
		break;
	default:
		break;
	}
}

/* Take @size from the *@room that all sections share: they may overlap in the file. */
static void take_room(struct decoder *dec, u64 *room, u64 size)
{
	if (size > *room)
		decoder__fail(dec, "the decompressed size is past the limit of %lu bytes",
			      PROFILE_MAX_SIZE);
	*room -= size;
}

/* Move the cursor to the decompressed bytes, and return them for the caller to free. */
static void *decompress(struct decoder *dec, u64 *room)
{
	u64 raw_size = read_number(dec), packed_size = read_number(dec);
	const void *packed;
	uLongf got;
	void *raw;

	take_room(dec, room, raw_size);
	if (decoder__read(dec, take, packed_size, 1, &packed))
		return NULL;
	got = min(raw_size, packed_size * ZLIB_MAX_RATIO);
	raw = xmalloc(got + 1);
	if (uncompress(raw, &got, packed, packed_size) == Z_OK && got == raw_size)
		dec->cur = cursor__over(dec->cur.path, raw, raw_size);
	else
		decoder__fail(dec, "a section does not decompress; the file is damaged");
	dec->format = PROFILE_LLVM_ZLIB;
	return raw;
}

static void read_sections(struct decoder *dec)
{
	u64 nr = read_fixed(dec), room = PROFILE_MAX_SIZE;

	if (nr > MAX_SECTIONS)
		decoder__fail(dec, "%" PRIu64 " sections are past the limit of %d", nr,
			      MAX_SECTIONS);
	for (; nr && !dec->ret; nr--) {
		struct section_header section;
		struct cursor table, contents;
		void *raw = NULL;

		section.type = read_fixed(dec);
		section.flags = read_fixed(dec);
		section.offset = read_fixed(dec);
		section.size = read_fixed(dec);
		if (decoder__read(dec, slice, section.offset, section.size, &contents) ||
		    !section.size)
			continue;
		table = dec->cur;
		dec->cur = contents;
		if (section.flags & FLAG_COMPRESSED)
			raw = decompress(dec, &room);
		else
			take_room(dec, &room, section.size);
		read_contents(dec, &section);
		free(raw);
		dec->cur = table;
	}
}

/* Only the number of functions in the summary shows that such a file is whole. */
static void read_raw(struct decoder *dec)
{
	u64 nr_funcs;

	for (int i = 0; i < 4; i++)
		read_number(dec);
	nr_funcs = read_number(dec);
	for (u64 nr = count__mul(read_number(dec), 3); nr && !dec->ret; nr--)
		read_number(dec);
	read_names(dec, 0);
	for (u64 i = 0; !dec->ret && (i < nr_funcs || cursor__left(&dec->cur)); i++)
		read_function(dec);
}

void llvm_binary__decode(struct decoder *dec)
{
	u64 form = read_number(dec) - MAGIC;
	u64 version = read_number(dec);

	if (version < VERSION || version > NEWEST_VERSION ||
	    (form != FORM_RAW && form != FORM_EXTENSIBLE))
		decoder__refuse(dec, "is an unknown form or version of LLVM's profile; "
				     "change it with 'llvm-profdata merge --sample --text'");
	dec->format = form == FORM_RAW ? PROFILE_LLVM_RAW : PROFILE_LLVM;
	if (form == FORM_RAW)
		read_raw(dec);
	else
		read_sections(dec);
}

static void put_string(struct bytes *out, const char *text)
{
	bytes__add(out, text, strlen(text) + 1);
}

static void put_loc(struct bytes *out, struct profile_loc loc)
{
	bytes__add_uleb(out, loc.offset);
	bytes__add_uleb(out, loc.discriminator);
}

static void put_summary(const struct profile *profile, struct bytes *out)
{
	struct profile_summary summary;

	profile_summary__init(&summary, profile);
	bytes__add_uleb(out, summary.total);
	bytes__add_uleb(out, summary.max_count);
	bytes__add_uleb(out, summary.max_head);
	bytes__add_uleb(out, summary.counts.nr);
	bytes__add_uleb(out, profile->funcs.nr);
	bytes__add_uleb(out, NR_SUMMARY_CUTOFFS);
	for (size_t i = 0; i < NR_SUMMARY_CUTOFFS; i++) {
		profile_summary__cut(&summary, summary_cutoffs[i]);
		bytes__add_uleb(out, summary_cutoffs[i]);
		bytes__add_uleb(out, summary.min_hot);
		bytes__add_uleb(out, summary.nr_hot);
	}
	profile_summary__exit(&summary);
}

/* A profile with hashes has been left with nothing else. */
static bool has_hashes(const struct encoder *enc)
{
	return enc->names.nr && hash__is_text(enc->names.v[0]->text);
}

static void put_names(const struct encoder *enc, struct bytes *out)
{
	bytes__add_uleb(out, enc->names.nr);
	vec__for_each(&enc->names, name) {
		if (hash__is_text((*name)->text)) {
			u64 hash = htole64(hash__of_name((*name)->text));

			bytes__add(out, &hash, sizeof(hash));
		} else {
			put_string(out, (*name)->text);
		}
	}
}

static void put_body(const struct encoder *enc, struct bytes *out, const struct profile_func *func)
{
	bytes__add_uleb(out, enc->positions[func->name->id]);
	bytes__add_uleb(out, func->total);
	bytes__add_uleb(out, func->lines.nr);
	vec__for_each(&func->lines, line) {
		put_loc(out, (*line)->loc);
		bytes__add_uleb(out, (*line)->count);
		bytes__add_uleb(out, (*line)->targets.nr);
		vec__for_each(&(*line)->targets, target) {
			bytes__add_uleb(out, enc->positions[(*target)->name->id]);
			bytes__add_uleb(out, (*target)->count);
		}
	}
	bytes__add_uleb(out, func->inlined.nr);
	vec__for_each(&func->inlined, callee) {
		put_loc(out, (*callee)->loc);
		put_body(enc, out, *callee);
	}
}

/* Clang loads only the functions that @offsets lists. The raw form, with NULL, has no list. */
static void put_functions(const struct encoder *enc, struct bytes *out, struct bytes *offsets)
{
	if (offsets)
		bytes__add_uleb(offsets, enc->profile->funcs.nr);
	vec__for_each(&enc->profile->funcs, func) {
		if (offsets) {
			bytes__add_uleb(offsets, enc->positions[(*func)->name->id]);
			bytes__add_uleb(offsets, out->nr);
		}
		bytes__add_uleb(out, (*func)->head);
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

	vec__append(&sorted, symbols->strings.v, symbols->strings.nr);
	vec__sort(&sorted, compare_strings);
	vec__for_each(&sorted, text)
		put_string(out, *text);
	vec__exit(&sorted);
}

static void put_metadata(const struct encoder *enc, struct bytes *out, u64 flags,
			 const struct profile_func *func)
{
	bytes__add_uleb(out, enc->positions[func->name->id]);
	if (flags & METADATA_PROBES)
		bytes__add_uleb(out, func->checksum);
	if (flags & METADATA_ATTRIBUTES)
		bytes__add_uleb(out, func->attributes);
	bytes__add_uleb(out, func->inlined.nr);
	vec__for_each(&func->inlined, callee) {
		put_loc(out, (*callee)->loc);
		put_metadata(enc, out, flags, *callee);
	}
}

static void compress_section(struct bytes *contents)
{
	uLongf size = compressBound(contents->nr);
	struct bytes out = {};
	void *packed = xmalloc(size);

	/* With a buffer of this size, only memory can run out. */
	if (compress(packed, &size, contents->v, contents->nr) != Z_OK)
		xmalloc_failed(size);
	bytes__add_uleb(&out, contents->nr);
	bytes__add_uleb(&out, size);
	bytes__add(&out, packed, size);
	free(packed);
	vec__exit(contents);
	*contents = out;
}

/* Unless it is told of them, Clang cuts ".__uniq.N" from its own names and finds no match. */
static bool has_unique_names(const struct encoder *enc)
{
	vec__for_each(&enc->names, name)
		if (strstr((*name)->text, PROFILE_UNIQUE_SUFFIX))
			return true;
	return enc->profile->hides_unique_names;
}

static bool has_attributes(const struct profile *profile)
{
	profile__for_each_func(profile, func)
		if (func->attributes)
			return true;
	return profile->preinlined;
}

static void write_sections(struct encoder *enc, struct bytes *header)
{
	const struct profile *profile = enc->profile;
	enum {
		SUMMARY,
		NAMES,
		OFFSETS,
		FUNCTIONS,
		SYMBOLS,
		METADATA,
		NR
	};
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
			    .flags = (has_hashes(enc) ? NAMES_MD5 | NAMES_FIXED_SIZE : 0) |
				     (has_unique_names(enc) ? NAMES_UNIQUE : 0) },
		[OFFSETS] = { .type = SECTION_OFFSETS },
		[FUNCTIONS] = { .type = SECTION_FUNCTIONS },
		[SYMBOLS] = { .type = SECTION_SYMBOLS },
		[METADATA] = { .type = SECTION_METADATA,
			       .flags = (profile->probes ? METADATA_PROBES : 0) |
					(has_attributes(profile) ? METADATA_ATTRIBUTES : 0) },
	};
	u64 nr = htole64(NR), offset = header->nr + sizeof(nr) + NR * sizeof(struct section_header);

	put_summary(profile, &sections[SUMMARY].contents);
	put_names(enc, &sections[NAMES].contents);
	put_functions(enc, &sections[FUNCTIONS].contents, &sections[OFFSETS].contents);
	put_symbols(&profile->symbols, &sections[SYMBOLS].contents);
	if (sections[METADATA].flags)
		vec__for_each(&profile->funcs, func)
			put_metadata(enc, &sections[METADATA].contents, sections[METADATA].flags,
				     *func);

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
	encoder__flush(enc, header);
	for (size_t i = 0; i < NR; i++)
		encoder__flush(enc, &sections[i].contents);
}

int llvm_binary__encode(struct encoder *enc)
{
	bool raw = enc->format == PROFILE_LLVM_RAW;
	struct bytes out = {};

	bytes__add_uleb(&out, MAGIC + (raw ? FORM_RAW : FORM_EXTENSIBLE));
	bytes__add_uleb(&out, VERSION);
	if (!raw) {
		write_sections(enc, &out);
		return 0;
	}
	put_summary(enc->profile, &out);
	put_names(enc, &out);
	put_functions(enc, &out, NULL);
	encoder__flush(enc, &out);
	return 0;
}
