// SPDX-License-Identifier: GPL-2.0
/* Finds a manifest's entry for a file, in a tree that may have moved or have another build folder. */
#include <sys/stat.h>
#include <zlib.h>
#include "util/base/file.h"
#include "util/optimize/recipe/result.h"

/* A file outside of the project is known by this many parts of its path, as in crate/src/lib.rs. */
#define OUTSIDE_PARTS 3
#define SOURCE_MAX_BYTES (1 << 30)

/* If the text at @quote is an absolute path in double quotes, the start of its last part. */
static const char *skip_folders(const char *quote)
{
	const char *end;

	if (quote[0] != '"' || quote[1] != '/')
		return quote;
	end = quote + 1 + strcspn(quote + 1, "\"\n");
	return *end == '"' ? memrchr(quote, '/', end - quote) : quote;
}

int source__checksum(const char *path, u32 *checksum)
{
	size_t size, kept = 0;
	struct stat st;
	char *text;
	int ret;

	/* Opening a pipe would block. */
	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return -ENOENT;
	ret = file__read(path, SOURCE_MAX_BYTES, &text, &size, NULL);
	if (ret)
		return ret;
	for (const char *at = text; at < text + size; at++) {
		at = skip_folders(at);
		if (*at != '\r')
			text[kept++] = *at;
	}
	*checksum = crc32(0, (const u8 *)text, kept);
	free(text);
	return 0;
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
	u32 checksum = 0, plain = 0;

	source__checksum(path, &checksum);
	path__checksum(path, true, &plain, NULL);
	vec__for_each(&result->entries, entry) {
		/* With the same name and text, it is a generated file in another build folder. */
		size_t rank = entry->checksum == checksum || entry->checksum == plain;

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

	if (source__checksum(path, &checksum) || checksum == entry->checksum)
		return false;
	/* The checksums in version 1 of the manifest cover absolute paths too. */
	return !path__checksum(path, true, &checksum, NULL) && checksum != entry->checksum;
}

const struct result_entry *result__find_link(const struct result *result, const char *output)
{
	vec__for_each(&result->entries, entry)
		if (entry->kind == ENTRY_LINK && !strcmp(entry->key, basename(output)))
			return entry;
	return NULL;
}
