// SPDX-License-Identifier: GPL-2.0
#include <fts.h>
#include <unistd.h>
#include "util/base/file.h"
#include "util/base/words.h"
#include "util/optimize/intercept/archive.h"
#include "util/optimize/intercept/bundled.h"
#include "util/optimize/intercept/product.h"
#include "util/optimize/intercept/verify.h"

/* These are in rising order: an archive is as bad as its worst member. */
enum freshness {
	FRESH,
	REPLACED, /* It is stale, but links get a rebuilt copy. See bundled.h. */
	STALE,
};

struct verifier {
	struct verification *job;
	struct ledger *ledger;
	const struct session_header *header;
	struct strtab made; /* The stems of the sources and products of the calls with this stamp. */
};

struct path path__stem(const char *path)
{
	return path__format("%.*s", (int)strcspn(basename(path), "."), basename(path));
}

/* Whether the recipe changes the source or program @name, which the file at @path comes from. */
static bool verifier__changes(const struct verifier *verifier, const char *name, const char *path)
{
	if (!verifier->job->changed)
		return path__below(path, verifier->header->root);
	return strtab__find(verifier->job->changed, path__stem(name).str);
}

static enum freshness verifier__judge_known(const struct verifier *verifier,
					    const struct product *product)
{
	/* With another recipe's flags, it differs from a clean build whatever this recipe does. */
	bool differs = product->stamp > STAMP_UNKNOWN;

	vec__for_each(&product->sources, source)
		differs |= verifier__changes(verifier, *source, product->path);
	differs |= product->inputs.nr && verifier__changes(verifier, product->path, product->path);
	if (!differs || product->stamp == verifier->header->stamp)
		return FRESH;
	return bundled__has_copy(verifier->header, product) ? REPLACED : STALE;
}

/* Judge the object @member, which lies in the file @fd at @path. */
static enum freshness verifier__judge_object(struct verifier *verifier, int fd, const char *path,
					     const struct archive_member *member, bool is_new)
{
	const struct product *twin = ledger__find_digest(verifier->ledger, member->digest,
							 verifier->header->stamp);
	char source[NAME_MAX + 1];
	const char *name = source;

	if (twin)
		return verifier__judge_known(verifier, twin);
	if (product__identify(fd, member->offset, member->name, source) == PRODUCT_OPAQUE_OBJECT)
		name = member->name;
	if (!*name || !verifier__changes(verifier, name, path))
		return FRESH;
	/* The build may have made it from a current object, as objcopy does. */
	if (is_new && (name != source || strtab__find(&verifier->made, path__stem(name).str)))
		return FRESH;
	return STALE;
}

static enum freshness verifier__judge_unknown(struct verifier *verifier, int fd, const char *path,
					      enum product_kind kind, bool is_new)
{
	enum freshness worst = FRESH;
	struct archive archive = {};

	if (kind == PRODUCT_PROGRAM)
		return !is_new && verifier->job->changed &&
				       verifier__changes(verifier, path, path) ?
			       STALE :
			       FRESH;
	if (kind == PRODUCT_ARCHIVE)
		archive__read(&archive, fd);
	else
		vec__push(&archive, { xstrdup(path), 0, digest__of_file(path) });
	vec__for_each(&archive, member) {
		enum freshness freshness = verifier__judge_object(verifier, fd, path, member,
								  is_new);

		worst = freshness > worst ? freshness : worst;
	}
	archive__exit(&archive);
	return worst;
}

/* Judge the file at @path. One that no seen call wrote is added to the ledger. */
static enum freshness verifier__examine(struct verifier *verifier, const char *path)
{
	const struct product *known = ledger__find(verifier->ledger, path);
	u32 stamp = verifier->header->stamp;
	enum freshness freshness = FRESH;
	char source[NAME_MAX + 1];
	enum product_kind kind;
	struct stat st;
	int fd;

	if (stat(path, &st))
		return FRESH;
	if (known && known->key == file_key(&st) && (!known->is_foreign || known->stamp == stamp))
		return verifier__judge_known(verifier, known);
	fd = file__open_regular(path, NULL);
	if (fd < 0)
		return FRESH;
	kind = product__identify(fd, 0, path, source);
	if (kind != PRODUCT_NONE) {
		bool is_new = session__saw_written(verifier->job->session, &st);

		freshness = verifier__judge_unknown(verifier, fd, path, kind, is_new);
		ledger__add(verifier->ledger, path, freshness ? STAMP_UNKNOWN : stamp)->is_foreign =
			!is_new || freshness;
	}
	close(fd);
	return freshness;
}

static void verifier__check(struct verifier *verifier, const char *path)
{
	if (verifier__examine(verifier, path) == STALE)
		texts__add_once(verifier->job->stale, "%s", path);
}

static void verifier__check_link(struct verifier *verifier, const struct journal_entry *link)
{
	vec__for_each(&link->objects, input) {
		struct product *output;

		/* No build of the project's makes the system's libraries, or those of rustc. */
		if (path__below(*input, "/usr/lib") || has_suffix(*input, ":rlib:") ||
		    verifier__examine(verifier, *input) == FRESH)
			continue;
		texts__add_once(verifier->job->stale, "%s", *input);
		output = link->output.nr ? ledger__find(verifier->ledger, link->output.v[0]) : NULL;
		if (output && !output->stale_input)
			output->stale_input = xstrdup(*input);
	}
}

/* Without a build tool that could be seen, any product in the ledger may be one of this build's. */
static bool verifier__is_of_this_build(const struct verifier *verifier,
				       const struct product *product)
{
	const struct session_file *file = session_header__find(verifier->header, product->key);

	if (!file->key)
		return false;
	if (file->was_used || !verifier->header->saw_build_tool)
		return true;
	/* An object that no rule looks at matters only if it is linked, and then the link shows it. */
	return verifier->job->earlier_run && product->built == verifier->job->earlier_run &&
	       !is_object_name(product->path);
}

static void verifier__check_known(struct verifier *verifier)
{
	for (size_t i = 0; i < verifier->ledger->products.nr; i++) {
		const struct product *product = &verifier->ledger->products.v[i];

		if (!verifier__is_of_this_build(verifier, product))
			continue;
		if (product->stamp != verifier->header->stamp)
			verifier__check(verifier, product->path);
		else if (product->stale_input)
			texts__add_once(verifier->job->stale, "%s", product->stale_input);
	}
}

/*
 * A rule may hide its product behind a stamp file, as CMake's ExternalProject does. So if no build
 * has made something that the recipe changes, the tree is searched for programs of that name.
 */
static void verifier__search_tree(struct verifier *verifier)
{
	char *roots[] = { (char *)verifier->header->root, NULL };
	bool lacks_any = false;
	FTSENT *entry;
	FTS *tree;

	vec__for_each(&verifier->job->changed->strings, stem)
		lacks_any |= !strtab__find(&verifier->made, *stem);
	tree = lacks_any ? fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL) : NULL;
	while (tree && (entry = fts_read(tree))) {
		const char *name = entry->fts_name;

		if (entry->fts_info == FTS_D && *name == '.' && entry->fts_level)
			fts_set(tree, entry, FTS_SKIP);
		if ((entry->fts_info == FTS_NSOK || entry->fts_info == FTS_F) &&
		    (!strchr(name, '.') || word__matches(name, WORDS("*.so", "*.so.*"))) &&
		    strtab__find(verifier->job->changed, path__stem(name).str) &&
		    !strtab__find(&verifier->made, path__stem(name).str))
			verifier__check(verifier, entry->fts_path);
	}
	if (tree)
		fts_close(tree);
}

void census__exit(struct census *census)
{
	strtab__exit(&census->sources);
	strtab__exit(&census->products);
	*census = (struct census){};
}

/* Returns whether the recipe changes one of the sources. */
static bool verifier__count_sources(const struct verifier *verifier, const struct product *product)
{
	bool has_changed = false;

	vec__for_each(&product->sources, source) {
		strtab__intern(&verifier->job->census->sources, basename(*source));
		has_changed |= verifier__changes(verifier, *source, product->path);
	}
	return has_changed;
}

/* Whether there is an archive, or an object that a linker or another tool made from other objects. */
static bool ledger__has_containers(const struct ledger *ledger)
{
	vec__for_each(&ledger->products, product)
		if (product->key && !product->sources.nr &&
		    (has_suffix(product->path, ":a:") || is_object_name(product->path)))
			return true;
	return false;
}

/* Returns whether it has found a source that the recipe changes. */
static bool verifier__take_census(const struct verifier *verifier, bool of_whole_tree)
{
	bool has_changed = false, has_containers = ledger__has_containers(verifier->ledger);
	struct census *census = verifier->job->census;

	census__exit(census);
	vec__for_each(&verifier->ledger->products, product) {
		if (product->stamp != verifier->header->stamp || !product->built)
			continue;
		if (!of_whole_tree && product->built < verifier->header->start &&
		    !verifier__is_of_this_build(verifier, product)) {
			/* It may reach this build inside another file. */
			if (has_containers)
				verifier__count_sources(verifier, product);
			continue;
		}
		census->compiles[product->outcome] += !!product->sources.nr;
		strtab__intern(&census->products, basename(product->path));
		has_changed |= verifier__count_sources(verifier, product);
		/* With libtool, a link reads objects that make never looks at. */
		vec__for_each(&product->inputs, path) {
			const struct product *input = ledger__find(verifier->ledger, *path);

			if (input)
				verifier__count_sources(verifier, input);
		}
	}
	return has_changed;
}

void verification__run(struct verification *verification, const struct journal *calls)
{
	struct verifier verifier = { .job = verification,
				     verification->ledger,
				     verification->session->header };
	struct path real;

	vec__for_each(calls, call)
		vec__for_each(&call->sources, source)
			strtab__intern(&verifier.made, path__stem(*source).str);
	vec__for_each(&verifier.ledger->products, product) {
		if (product->stamp != verifier.header->stamp || !product->built)
			continue;
		strtab__intern(&verifier.made, path__stem(product->path).str);
		vec__for_each(&product->sources, source)
			strtab__intern(&verifier.made, path__stem(*source).str);
	}
	verifier__check_known(&verifier);
	vec__for_each(calls, call)
		if (call->links)
			verifier__check_link(&verifier, call);
	vec__for_each(&verification->session->events, logged)
		if (logged->event.kind == EVENT_LOOKED && realpath(logged->path, real.str))
			verifier__check(&verifier, real.str);
	if (verification->changed)
		verifier__search_tree(&verifier);
	/* A command such as 'make install' only passes on what earlier ones have built. */
	if (!verifier__take_census(&verifier, false))
		verifier__take_census(&verifier, true);
	strtab__exit(&verifier.made);
}
