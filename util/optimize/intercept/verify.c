// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include "util/base/file.h"
#include "util/optimize/intercept/archive.h"
#include "util/optimize/intercept/product.h"
#include "util/optimize/intercept/verify.h"

struct verifier {
	struct verification *job;
	struct ledger *ledger;
	const struct session_header *header;
	struct strtab compiled; /* The stems of the sources that the build has compiled. */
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

static bool verifier__is_stale(const struct verifier *verifier, const struct product *product)
{
	if (product->stamp == verifier->header->stamp)
		return false;
	/* It has another recipe's flags. */
	if (product->stamp > STAMP_UNKNOWN)
		return true;
	vec__for_each(&product->sources, source)
		if (verifier__changes(verifier, *source, product->path))
			return true;
	return product->inputs.nr && verifier__changes(verifier, product->path, product->path);
}

/* Judge the object @member, which lies in the file @fd at @path. */
static bool verifier__is_stale_object(struct verifier *verifier, int fd, const char *path,
				      const struct archive_member *member, bool is_new)
{
	const struct product *twin = ledger__find_digest(verifier->ledger, member->digest,
							 verifier->header->stamp);
	char source[NAME_MAX + 1];
	const char *name = source;

	if (twin)
		return verifier__is_stale(verifier, twin);
	if (product__identify(fd, member->offset, member->name, source) == PRODUCT_OPAQUE_OBJECT)
		name = member->name;
	if (!*name || !verifier__changes(verifier, name, path))
		return false;
	/* The build may have made it from a current object, as objcopy does. */
	return !is_new ||
	       (name == source && !strtab__find(&verifier->compiled, path__stem(name).str));
}

static bool verifier__is_stale_file(struct verifier *verifier, int fd, const char *path,
				    enum product_kind kind, bool is_new)
{
	struct archive archive = {};
	bool is_stale = false;

	if (kind == PRODUCT_PROGRAM)
		return !is_new && verifier->job->changed && verifier__changes(verifier, path, path);
	if (kind == PRODUCT_ARCHIVE)
		archive__read(&archive, fd);
	else
		vec__push(&archive, { xstrdup(path), 0, digest__of_file(path) });
	vec__for_each(&archive, member)
		is_stale |= verifier__is_stale_object(verifier, fd, path, member, is_new);
	archive__exit(&archive);
	return is_stale;
}

/* Whether the file at @path is stale. One that no seen call wrote is added to the ledger. */
static bool verifier__examine(struct verifier *verifier, const char *path)
{
	const struct product *known = ledger__find(verifier->ledger, path);
	char source[NAME_MAX + 1];
	enum product_kind kind;
	bool is_stale = false;
	struct stat st;
	int fd;

	if (stat(path, &st))
		return false;
	if (known && known->key == file_key(&st) && (!known->is_foreign || known->stamp == verifier->header->stamp))
		return verifier__is_stale(verifier, known);
	fd = file__open_regular(path, NULL);
	if (fd < 0)
		return false;
	kind = product__identify(fd, 0, path, source);
	if (kind != PRODUCT_NONE) {
		bool is_new = session__saw_written(verifier->job->session, &st);
		u32 stamp = verifier->header->stamp;

		is_stale = verifier__is_stale_file(verifier, fd, path, kind, is_new);
		ledger__add(verifier->ledger, path, is_stale ? STAMP_UNKNOWN : stamp)->is_foreign = !is_new || is_stale;
	}
	close(fd);
	return is_stale;
}

static void verifier__check_link(struct verifier *verifier, const struct journal_entry *link)
{
	vec__for_each(&link->objects, input) {
		struct product *output;

		/* No build of the project's makes the system's libraries, or those of rustc. */
		if (path__below(*input, "/usr/lib") || has_suffix(*input, ":rlib:") ||
		    !verifier__examine(verifier, *input))
			continue;
		texts__add_once(verifier->job->stale, "%s", *input);
		output = link->output.nr ? ledger__find(verifier->ledger, link->output.v[0]) : NULL;
		if (output && !output->stale_input)
			output->stale_input = xstrdup(*input);
	}
}

/* Without a build tool that could be seen, any product in the ledger may be one of this build's. */
static void verifier__check_known(struct verifier *verifier)
{
	for (size_t i = 0; i < verifier->ledger->products.nr; i++) {
		const struct product *product = &verifier->ledger->products.v[i];
		const struct session_file *file = session_header__find(verifier->header,
								       product->key);
		const char *path = product->path;

		if (!file->key || (verifier->header->saw_build_tool && !file->was_used))
			continue;
		if (product->stamp == verifier->header->stamp) {
			verifier->job->up_to_date[product->outcome] += product->sources.nr &&
								       file->state == FILE_CURRENT;
			if (product->stale_input)
				texts__add_once(verifier->job->stale, "%s", product->stale_input);
		} else if (verifier__examine(verifier, path)) {
			texts__add_once(verifier->job->stale, "%s", path);
		}
	}
}

void verification__run(struct verification *verification, const struct journal *calls)
{
	struct verifier verifier = { .job = verification,
				     verification->ledger,
				     verification->session->header };
	struct path real;

	vec__for_each(calls, call)
		vec__for_each(&call->sources, source)
			strtab__intern(&verifier.compiled, path__stem(*source).str);
	verifier__check_known(&verifier);
	vec__for_each(calls, call)
		if (call->links)
			verifier__check_link(&verifier, call);
	vec__for_each(&verification->session->events, logged)
		if (logged->event.kind == EVENT_LOOKED && realpath(logged->path, real.str) &&
		    verifier__examine(&verifier, real.str))
			texts__add_once(verification->stale, "%s", real.str);
	strtab__exit(&verifier.compiled);
}
