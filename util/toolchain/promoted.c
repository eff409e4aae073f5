// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/base/path.h"
#include "util/base/strbuf.h"
#include "util/toolchain/promoted.h"

#define INFIX ".llvm."
#define INPUT_MAX_BYTES (4ULL << 30)
#define THIN_ARCHIVE_MAGIC "!<thin>\n"

/* LLVM's bitcode is a series of blocks, each with a header word and its length in 32-bit words. */
#define BITCODE_MAGIC "BC\xc0\xde"
#define ENTER_BLOCK 1
#define MODULE_BLOCK 8
#define STRTAB_BLOCK 23
/* The last record of a module is its hash. It is not abbreviated (3), has code 17 and 5 values. */
#define HASH_RECORD (3 | 17 << 3 | 5 << 9)
#define HASH_RECORD_BITS 15
#define HASH_RECORD_MAX_WORDS 8

struct module {
	u64 hash; /* the first 64 bits */
	char *names; /* its string table, which has no separators */
	size_t size;
};

typedef VEC(struct module) module_list;

static u32 word_at(const char *data)
{
	u32 word;

	memcpy(&word, data, sizeof(word));
	return le32toh(word);
}

/* Read a number in groups of 6 bits, whose top bit says that more follow, from bit *@at on. */
static u32 take_vbr6(const char *data, size_t size, size_t *at)
{
	u64 value = 0;

	for (unsigned int shift = 0; shift < 32 && *at + 6 <= 8 * size; shift += 5) {
		unsigned int group = 0;

		for (int i = 0; i < 6; i++, ++*at)
			group |= ((u8)data[*at / 8] >> *at % 8 & 1) << i;
		value |= (u64)(group & 31) << shift;
		if (!(group & 32))
			break;
	}
	return value;
}

/* The record follows the end of another block, so it starts at a word. 0 if there is none. */
static u64 find_hash(const char *block, size_t size)
{
	for (size_t bytes = 4 * HASH_RECORD_MAX_WORDS; bytes && bytes <= size; bytes -= 4) {
		const char *record = block + size - bytes;
		size_t at = HASH_RECORD_BITS;
		u64 high;

		if ((word_at(record) & ((1 << HASH_RECORD_BITS) - 1)) != HASH_RECORD)
			continue;
		high = take_vbr6(record, bytes, &at);
		return high << 32 | take_vbr6(record, bytes, &at);
	}
	return 0;
}

/* Add the module whose blocks start at @at, if it has a hash. Returns where they end. */
static const char *add_module(module_list *modules, const char *at, const char *end)
{
	u64 hash = 0;

	while (end - at >= 8 && (word_at(at) & 3) == ENTER_BLOCK) {
		size_t size = 4 * (size_t)word_at(at + 4);
		u8 id = word_at(at) >> 2;

		at += 8;
		if (size > (size_t)(end - at))
			break;
		if (id == MODULE_BLOCK)
			hash = find_hash(at, size);
		if (id == STRTAB_BLOCK && hash)
			vec__push(modules, { hash, xmemdup(at, size, size), size });
		at += size;
	}
	return at;
}

/* The objects of distributed back ends have the promoted names in their tables of strings. */
static void add_symbols(module_list *modules, const char *data, size_t size)
{
	for (const char *at = data; (at = memmem(at, data + size - at, INFIX, strlen(INFIX)));
	     at++) {
		const char *name = (const char *)memrchr(data, 0, at - data) ?: data;
		u64 hash = strtoull(at + strlen(INFIX), NULL, 10);

		if (hash)
			vec__push(modules,
				  { hash, xmemdup(name, at - name, at - name), at - name });
	}
}

static void add_file(module_list *modules, const char *path, bool is_member);

/* A thin archive holds only the paths of its members, one a line, in the member "//". */
static void add_thin_members(module_list *modules, const char *path, char *data, size_t size)
{
	char *at = memmem(data, size, "//              ", 16), *end;

	for (at = at ? strchr(at, '\n') : NULL; at && (end = strstr(at, "/\n")); at = end + 1) {
		*end = '\0';
		at++;
		add_file(modules,
			 path__format("%.*s%s", *at == '/' ? 0 : (int)(basename(path) - path), path,
				      at)
				 .str,
			 true);
	}
}

/* The members of an archive are found by their magic number, as a lone module is. */
static void add_file(module_list *modules, const char *path, bool is_member)
{
	struct stat st;
	size_t size;
	char *data;

	if (stat(path, &st) || !S_ISREG(st.st_mode) ||
	    file__read(path, INPUT_MAX_BYTES, &data, &size, NULL))
		return;
	for (const char *at = data; (at = memmem(at, data + size - at, BITCODE_MAGIC, 4));)
		at = add_module(modules, at + 4, data + size);
	add_symbols(modules, data, size);
	if (!is_member && strstarts(data, THIN_ARCHIVE_MAGIC))
		add_thin_members(modules, path, data, size);
	free(data);
}

size_t promoted__plain_length(const char *text)
{
	return (strstr(text, INFIX) ?: strchr(text, '\0')) - text;
}

/* Append the names for the @length bytes at @word, which hold INFIX at @infix. */
static void add_names(struct strbuf *out, const char *word, size_t length, const char *infix,
		      char separator, const module_list *modules)
{
	const char *rest = infix + strlen(INFIX) + strspn(infix + strlen(INFIX), "0123456789");
	u64 last = 0;

	vec__for_each(modules, module) {
		if (module->hash == last ||
		    !memmem(module->names, module->size, word, infix - word))
			continue;
		strbuf__addf(out, "%.*s%.*s" INFIX "%" PRIu64 "%.*s", !!last, &separator,
			     (int)(infix - word), word, module->hash, (int)(word + length - rest),
			     rest);
		last = module->hash;
	}
	if (!last)
		strbuf__addf(out, "%.*s", (int)length, word);
}

char *promoted__rename(const char *text, char separator, const struct call *call)
{
	module_list modules = {};
	struct strbuf out = {};

	vec__for_each(&call->objects, object)
		add_file(&modules, *object, false);
	vec__for_each(&call->libraries, library)
		vec__for_each(&call->library_folders, folder)
			add_file(&modules, path__format("%s/lib%s.a", *folder, *library).str,
				 false);
	while (*text) {
		size_t length = strcspn(text, " \r\n") ?: 1;
		const char *infix = memmem(text, length, INFIX, strlen(INFIX));

		if (infix)
			add_names(&out, text, length, infix, separator, &modules);
		else
			strbuf__addf(&out, "%.*s", (int)length, text);
		text += length;
	}
	vec__for_each(&modules, module)
		free(module->names);
	vec__exit(&modules);
	return strbuf__detach(&out);
}
