// SPDX-License-Identifier: GPL-2.0
/*
 * An entry is a list of words that ends with a NUL: the compiler, its version, the outcome and
 * "link" or "compile". Each further word starts with the letter of the list that it belongs to.
 */
#include <fcntl.h>
#include <stddef.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/words.h"
#include "util/optimize/intercept/journal.h"
#include "util/base/path.h"

#define FIXED_WORDS 4

static const struct {
	char letter;
	size_t offset;
} lists[] = {
	{ 's', offsetof(struct journal_entry, sources) },
	{ 'i', offsetof(struct journal_entry, objects) },
	{ 'o', offsetof(struct journal_entry, output) },
	{ 'b', offsetof(struct journal_entry, build_id) },
	{ 'c', offsetof(struct journal_entry, command) },
	{ 'p', offsetof(struct journal_entry, compiler) },
	{ 'x', offsetof(struct journal_entry, omission) },
};

static struct texts *journal_entry__list(const struct journal_entry *entry, size_t index)
{
	return (struct texts *)((char *)entry + lists[index].offset);
}

int journal_entry__append(const struct journal_entry *entry, const char *path, struct error *err)
{
	char *text = NULL;
	size_t size;
	FILE *fp = open_memstream(&text, &size);
	int fd, ret = 0;

	if (!fp)
		xmalloc_failed(BUFSIZ);
	fprintf(fp, "%s %s %d %s", toolchain__key(&entry->toolchain), entry->toolchain.version,
		entry->outcome, entry->links ? "link" : "compile");
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		vec__for_each(journal_entry__list(entry, i), word) {
			fprintf(fp, " %c", lists[i].letter);
			word__print(fp, *word);
		}
	}
	fclose(fp);
	/* One write, so that entries do not mix. */
	fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	errno = fd < 0 ? errno : ENOSPC;
	if (fd < 0 || write(fd, text, size + 1) != (ssize_t)size + 1)
		ret = error__errno(err, "cannot write %s: %m; set TMPDIR to another folder", path);
	if (fd >= 0)
		close(fd);
	free(text);
	return ret;
}

void journal_entry__exit(struct journal_entry *entry)
{
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		texts__exit(journal_entry__list(entry, i));
}

static int journal_entry__parse(struct journal_entry *entry, const struct texts *words)
{
	if (words->nr < FIXED_WORDS ||
	    !toolchain__init(&entry->toolchain, words->v[0], words->v[1]))
		return -EBADMSG;
	entry->outcome = strtoul(words->v[2], NULL, 10) % NR_RESOLVED;
	entry->links = !strcmp(words->v[3], "link");
	for (size_t at = FIXED_WORDS; at < words->nr; at++)
		for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
			if (words->v[at][0] == lists[i].letter)
				texts__add(journal_entry__list(entry, i), "%s", words->v[at] + 1);
	return 0;
}

int journal__parse(struct journal *journal, const char *data, size_t size)
{
	int ret = 0;

	for (const char *at = data; !ret && at < data + size; at += strlen(at) + 1) {
		struct texts words = {};

		words__split(&words, at);
		ret = journal_entry__parse(vec__add(journal), &words);
		texts__exit(&words);
	}
	return ret;
}

int journal__read(struct journal *journal, const char *path, struct error *err)
{
	size_t size;
	char *data;
	int ret = file__read(path, JOURNAL_MAX_BYTES, &data, &size, err);

	if (ret)
		return ret == -ENOENT ? 0 : ret;
	ret = journal__parse(journal, data, size);
	free(data);
	return ret ? error__set(err, ret, "%s: %m", path) : 0;
}

void journal__exit(struct journal *journal)
{
	vec__for_each(journal, entry)
		journal_entry__exit(entry);
	vec__exit(journal);
}

size_t journal__count(const struct journal *journal, enum resolved outcome)
{
	size_t nr = 0;

	vec__for_each(journal, entry)
		nr += entry->outcome == outcome && journal_entry__compiles(entry);
	return nr;
}

bool journal__has_lto(const struct journal *journal)
{
	vec__for_each(journal, call)
		vec__for_each(&call->command, word)
			if (driver_option__find(*word)->sets & OPTION_LTO)
				return true;
	return false;
}

bool journal__is_mostly_cxx(const struct journal *journal)
{
	long lead = 0;

	vec__for_each(journal, call)
		vec__for_each(&call->sources, source)
			lead += input__is_cxx(*source) ? 1 : -1;
	return lead > 0;
}
