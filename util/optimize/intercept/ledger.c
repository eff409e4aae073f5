// SPDX-License-Identifier: GPL-2.0
/*
 * The file is a list of fields, each a letter and a text that ends with a NUL. A product starts
 * with its path.
 */
#include <inttypes.h>
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/words.h"
#include "util/optimize/intercept/ledger.h"

#define LEDGER_NAME "ledger-2"
#define LEDGER_MAX_BYTES (1 << 30)

static void product__clear(struct product *product)
{
	texts__exit(&product->sources);
	texts__exit(&product->inputs);
	free(product->command);
	free(product->stale_input);
	*product = (struct product){ .path = product->path };
}

/* A digest of the sources of @product, or 0 if one is gone or has changed in any way after @date. */
static u64 product__digest_sources(const struct product *product, u64 date)
{
	u64 digest = 1;
	struct stat st;

	vec__for_each(&product->sources, path) {
		digest = hash_pair(digest, digest__of_file(*path));
		if (stat(*path, &st) || date_of(st.st_ctim) > date)
			return 0;
	}
	return digest;
}

bool product__has_same_sources(const struct product *product)
{
	return product->sources_digest &&
	       product->sources_digest == product__digest_sources(product, UINT64_MAX);
}

struct product *ledger__find(const struct ledger *ledger, const char *path)
{
	const char *known = strtab__find(&ledger->paths, path);

	return known ? &ledger->products.v[strtab__id(known)] : NULL;
}

static struct product *ledger__get_empty(struct ledger *ledger, const char *path)
{
	const char *known = strtab__intern(&ledger->paths, path);
	struct product *product;

	if (strtab__id(known) == ledger->products.nr)
		vec__push(&ledger->products, (struct product){ .path = known });
	product = &ledger->products.v[strtab__id(known)];
	product__clear(product);
	return product;
}

const struct product *ledger__find_digest(struct ledger *ledger, u64 digest, u32 stamp)
{
	const struct hashmap_entry *found;
	bool needs_index = !ledger->by_digest.nr;

	for (size_t i = 0; needs_index && i < ledger->products.nr; i++) {
		const struct product *product = &ledger->products.v[i];

		if (product->command && (product->stamp == stamp ||
					 !hashmap__find(&ledger->by_digest, product->digest, 0)))
			hashmap__get(&ledger->by_digest, product->digest, 0)->val = i;
	}
	found = digest ? hashmap__find(&ledger->by_digest, digest, 0) : NULL;
	return found && ledger->products.v[found->val].digest == digest ?
		       &ledger->products.v[found->val] :
		       NULL;
}

static void product__read_field(struct product *product, char letter, const char *text)
{
	char *rest;

	if (letter == 'k') {
		product->key = strtoull(text, &rest, 16);
		product->digest = strtoull(rest, &rest, 16);
		product->built = strtoull(rest, &rest, 16);
		product->stamp = strtoul(rest, &rest, 16);
		product->outcome = strtoul(rest, &rest, 16) % NR_RESOLVED;
		product->is_foreign = strtoul(rest, &rest, 16);
		product->sources_digest = strtoull(rest, &rest, 16);
	} else if (letter == 's') {
		vec__push(&product->sources, xstrdup(text));
	} else if (letter == 'i') {
		vec__push(&product->inputs, xstrdup(text));
	} else if (letter == 'c' && !product->command) {
		product->command = xstrdup(text);
	} else if (letter == 'x' && !product->stale_input) {
		product->stale_input = xstrdup(text);
	}
}

void ledger__load(struct ledger *ledger, const char *cache)
{
	struct product *product = NULL;
	size_t size;
	char *data;

	if (file__read(path__format("%s/" LEDGER_NAME, cache).str, LEDGER_MAX_BYTES, &data, &size,
		       NULL))
		return;
	for (const char *at = data; at < data + size && *at; at += strlen(at) + 1) {
		if (*at == 'p')
			product = ledger__get_empty(ledger, at + 1);
		else if (product)
			product__read_field(product, *at, at + 1);
	}
	free(data);
}

static void print_field(FILE *fp, char letter, const char *text)
{
	if (text)
		fprintf(fp, "%c%s%c", letter, text, '\0');
}

void ledger__save(struct ledger *ledger, const char *cache)
{
	struct path path = path__format("%s/" LEDGER_NAME, cache);
	struct output out;

	if (!ledger->is_changed || output__open(&out, path.str, NULL))
		return;
	vec__for_each(&ledger->products, product) {
		/* The call of a file that was renamed or deleted still tells what the build has done. */
		if (!product->key && !product->built)
			continue;
		print_field(out.fp, 'p', product->path);
		fprintf(out.fp,
			"k%" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx32 " %x %x %" PRIx64 "%c",
			product->key, product->digest, product->built, product->stamp,
			product->outcome, product->is_foreign, product->sources_digest, '\0');
		vec__for_each(&product->sources, source)
			print_field(out.fp, 's', *source);
		vec__for_each(&product->inputs, input)
			print_field(out.fp, 'i', *input);
		print_field(out.fp, 'c', product->command);
		print_field(out.fp, 'x', product->stale_input);
	}
	ledger->is_changed = output__commit(&out, NULL);
}

void ledger__exit(struct ledger *ledger)
{
	vec__for_each(&ledger->products, product)
		product__clear(product);
	vec__exit(&ledger->products);
	hashmap__exit(&ledger->by_digest);
	strtab__exit(&ledger->paths);
}

struct product *ledger__add(struct ledger *ledger, const char *path, u32 stamp)
{
	struct product *product = ledger__get_empty(ledger, path);
	struct stat st;

	ledger->is_changed = true;
	product->stamp = stamp;
	if (!stat(path, &st))
		product->key = file_key(&st);
	return product;
}

static char *join_words(const struct texts *words)
{
	size_t size;
	char *text;
	FILE *fp = open_memstream(&text, &size);

	if (!fp)
		xmalloc_failed(BUFSIZ);
	vec__for_each(words, word) {
		word__print(fp, *word);
		fputc(' ', fp);
	}
	fclose(fp);
	return text;
}

void ledger__add_call(struct ledger *ledger, const struct journal_entry *call, u32 stamp, u64 built)
{
	struct product *product;
	struct stat st;

	if (!call->output.nr)
		return;
	product = ledger__add(ledger, call->output.v[0], stamp);
	product->digest = digest__of_file(product->path);
	product->built = built;
	product->outcome = call->outcome;
	hashmap__clear(&ledger->by_digest);
	words__append(&product->sources, &call->sources);
	if (call->command.nr)
		product->command = join_words(&call->command);
	if (call->command.nr && !stat(product->path, &st))
		product->sources_digest = product__digest_sources(product, date_of(st.st_mtim));
	vec__for_each(&call->objects, path) {
		const struct product *input = ledger__find(ledger, *path);

		/* make deletes intermediate objects, and then only their sources can fire its rule. */
		if (input && input != product && !input->key)
			words__append(&product->sources, &input->sources);
		else if (input && input->sources.nr)
			texts__add(&product->inputs, "%s", *path);
	}
}

bool ledger__has_stamp(const struct ledger *ledger, u32 stamp)
{
	vec__for_each(&ledger->products, product)
		if ((product->key || product->built) && product->stamp == stamp)
			return true;
	return false;
}

size_t ledger__nr_files(const struct ledger *ledger)
{
	size_t nr = 0;

	vec__for_each(&ledger->products, product)
		nr += product->sources.nr + 2;
	return nr;
}

/*
 * Compare @product with its file, and return the date that its sources must pass. For a file that is
 * as it was, that is the end of its build, since a rule may go by a stamp file that it wrote later.
 */
static u64 ledger__check(struct ledger *ledger, struct product *product, u32 stamp)
{
	struct stat st = {};
	u64 key = stat(product->path, &st) ? 0 : file_key(&st), date = date_of(st.st_mtim);
	bool is_compiled = product->sources.nr || product->inputs.nr;

	/* Nothing says how such a file is rebuilt, so the preloaded library must find that out. */
	if (!is_compiled && !product->is_foreign &&
	    (key != product->key || product->stamp != stamp))
		key = 0;
	if (!key && (product->stamp != stamp || (product->key && !is_compiled)))
		product->built = 0;
	if (key == product->key)
		return date > product->built ? date : product->built;
	/* A cache of CI's restores a file with its contents, but not with its inode. */
	if (key && (!product->digest || digest__of_file(product->path) != product->digest)) {
		product->stamp = STAMP_UNKNOWN;
		product->digest = product->built = 0;
	}
	product->key = key;
	ledger->is_changed = true;
	return date;
}

static void make_edited(struct session *session, const char *source, u64 product_date)
{
	struct stat st;

	if (!stat(source, &st))
		session__set_file(session, file_key(&st), FILE_EDITED, product_date + 1);
}

/* A source to edit so that the stale @link is made again, or NULL if an input sees to that. */
static const char *ledger__relinking_source(const struct ledger *ledger, const struct product *link,
					    u32 stamp)
{
	const char *source = NULL;

	vec__for_each(&link->inputs, path) {
		const struct product *input = ledger__find(ledger, *path);

		if (!input || !input->key || input->stamp != stamp)
			return NULL;
		if (!source && input->sources.nr)
			source = input->sources.v[0];
	}
	return source;
}

void ledger__fill_session(struct ledger *ledger, struct session *session, u32 stamp)
{
	u64 *dates = xcalloc(ledger->products.nr, sizeof(*dates));

	for (size_t i = 0; i < ledger->products.nr; i++)
		dates[i] = ledger__check(ledger, &ledger->products.v[i], stamp);
	for (size_t i = 0; i < ledger->products.nr; i++) {
		const struct product *product = &ledger->products.v[i];
		bool is_current = product->stamp == stamp && stamp != STAMP_UNKNOWN;
		const char *relinking;

		if (!product->key)
			continue;
		session__set_file(session, product->key, is_current ? FILE_CURRENT : FILE_STALE, 0);
		if (is_current)
			continue;
		vec__for_each(&product->sources, source)
			make_edited(session, *source, dates[i]);
		relinking = ledger__relinking_source(ledger, product, stamp);
		if (relinking)
			make_edited(session, relinking, dates[i]);
	}
	free(dates);
}
