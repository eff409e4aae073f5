// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/base/words.h"
#include "util/optimize/intercept/archive.h"
#include "util/optimize/intercept/bundled.h"

#define FOLDER_PREFIX "bundled-"
/* The words of a product's command that come before the compiler's arguments. */
#define FIRST_ARGUMENT 3

struct rebuilder {
	const struct session *session;
	struct ledger ledger;
	struct path folder;
	int lock_fd; /* Parallel links may want the same copy. It is -1 until the ledger is loaded. */
};

static struct path bundled_folder(const char *cache, u32 stamp)
{
	return path__format("%s/" FOLDER_PREFIX "%08x", cache, stamp);
}

/* This file marks the copy of @product as whole. The copy lies beside it. */
static struct path done_mark(const struct session_header *header, const struct product *product)
{
	return path__format("%s/%" PRIx64 "/done", bundled_folder(header->cache, header->stamp).str,
			    product->digest);
}

bool bundled__has_copy(const struct session_header *header, const struct product *product)
{
	return path__exists(done_mark(header, product).str);
}

static bool succeeds(struct texts *argv, const struct texts *env)
{
	struct command command = { (const char **)words__argv(argv), env, .log = "/dev/null" };

	return !command__run(&command, NULL) && !command.status;
}

/* Append the arguments among @words so that they write only @output. False if that cannot be. */
static bool add_arguments(struct texts *argv, const struct texts *words, const char *output)
{
	for (size_t i = FIRST_ARGUMENT; i < words->nr; i++) {
		const char *word = words->v[i];

		if (word__matches(word, WORDS("@*", "--", "-Wp,-M*", "-gsplit-dwarf*",
					      "-save-temps*", "--output*", "-M[FJ]?*")))
			return false;
		if (word__matches(word, WORDS("-o", "-M[FJ]")))
			i++;
		else if (!strstarts(word, "-o"))
			texts__add(argv, "%s", word);
	}
	words__add(argv, WORDS("-o", output));
	return true;
}

/* Compile @product again, through the launcher. The result is empty if that fails. */
static struct path rebuilder__compile(const struct rebuilder *rebuilder,
				      const struct product *product, const char *name)
{
	const struct session *session = rebuilder->session;
	struct path folder = path__format("%s/%" PRIx64, rebuilder->folder.str, product->digest);
	struct path copy = path__format("%s/%s", folder.str, name);
	struct path done = done_mark(session->header, product);
	struct texts words = {}, argv = {}, env = {};
	bool is_made = path__exists(done.str) && path__exists(copy.str);

	words__split(&words, product->command);
	texts__add(&env, SESSION_VARIABLE "=%c%s", IN_BUILD_TOOL, session->path.str);
	texts__add(&env, "LD_PRELOAD=");
	/* The copy must hold the code that the object in the tree holds. */
	if (!is_made && words.nr > FIRST_ARGUMENT && product__has_same_sources(product) &&
	    !path__make_folder(folder.str, NULL)) {
		words__add(&argv, WORDS("env", "-C", words.v[0], session->header->self,
					LAUNCH_OPTION, words.v[1], words.v[2]));
		is_made = add_arguments(&argv, &words, copy.str) && succeeds(&argv, &env) &&
			  !path__make_folder(done.str, NULL);
	}
	texts__exit(&words);
	texts__exit(&argv);
	texts__exit(&env);
	return is_made ? copy : (struct path){};
}

static const struct product *rebuilder__find_stale(struct rebuilder *rebuilder, u64 digest)
{
	u32 stamp = rebuilder->session->header->stamp;
	const struct product *product = ledger__find_digest(&rebuilder->ledger, digest, stamp);

	return product && product->stamp != stamp ? product : NULL;
}

/* ar replaces a member by its name, so that must be the only one. */
static bool archive__has_once(const struct archive *archive, const char *name)
{
	size_t nr = 0;

	vec__for_each(archive, member)
		nr += !strcmp(member->name, name);
	return nr == 1 && !strchr(name, '/');
}

static struct path rebuilder__remake_archive(struct rebuilder *rebuilder, const char *path,
					     const struct archive *archive)
{
	struct path copy = path__format("%s/%" PRIx64 "-%s", rebuilder->folder.str,
					digest__of_file(path), basename(path));
	struct path temp = path__format("%s.new", copy.str);
	struct texts argv = {};
	bool is_made;

	if (path__exists(copy.str))
		return copy;
	words__add(&argv, WORDS("ar", "rs", temp.str));
	vec__for_each(archive, member) {
		const struct product *product = rebuilder__find_stale(rebuilder, member->digest);
		struct path object = {};

		if (product && archive__has_once(archive, member->name))
			object = rebuilder__compile(rebuilder, product, member->name);
		if (*object.str)
			texts__add(&argv, "%s", object.str);
	}
	is_made = argv.nr > 3 && !path__copy(path, temp.str, NULL) && succeeds(&argv, NULL) &&
		  !rename(temp.str, copy.str);
	texts__exit(&argv);
	return is_made ? copy : (struct path){};
}

/* The copy to link instead of @path, or an empty path. */
static struct path rebuilder__remake(struct rebuilder *rebuilder, const char *path)
{
	int fd = file__open_regular(path, NULL);
	const struct product *product;
	struct archive archive = {};
	struct path copy = {};

	if (fd < 0)
		return copy;
	archive__read(&archive, fd);
	close(fd);
	product = archive.nr ? NULL : rebuilder__find_stale(rebuilder, digest__of_file(path));
	if (archive.nr)
		copy = rebuilder__remake_archive(rebuilder, path, &archive);
	else if (product)
		copy = rebuilder__compile(rebuilder, product, basename(path));
	archive__exit(&archive);
	return copy;
}

static bool may_be_stale(const struct session *session, const char *path)
{
	struct stat st;

	return !path__below(path, "/usr/lib") && word__matches(path, WORDS("*.[oa]")) &&
	       !stat(path, &st) && !session__saw_written(session, &st) &&
	       session_header__find(session->header, file_key(&st))->state != FILE_CURRENT;
}

static void rebuilder__load(struct rebuilder *rebuilder)
{
	const struct session_header *header = rebuilder->session->header;

	rebuilder->folder = bundled_folder(header->cache, header->stamp);
	path__make_folder(rebuilder->folder.str, NULL);
	rebuilder->lock_fd = open(rebuilder->folder.str, O_RDONLY | O_CLOEXEC);
	flock(rebuilder->lock_fd, LOCK_EX);
	ledger__load(&rebuilder->ledger, header->cache);
}

void bundled__substitute(const struct session *session, struct texts *argv, struct texts *inputs)
{
	struct rebuilder rebuilder = { session, .lock_fd = -1 };

	if (!(session->header->flags & SESSION_REBUILDS))
		return;
	vec__for_each(inputs, input) {
		struct path real, copy;
		bool is_named = false;

		if (!may_be_stale(session, *input))
			continue;
		if (!*rebuilder.folder.str)
			rebuilder__load(&rebuilder);
		copy = rebuilder__remake(&rebuilder, *input);
		for (size_t i = 1; *copy.str && i < argv->nr; i++) {
			if (!realpath(argv->v[i], real.str) || strcmp(real.str, *input) != 0)
				continue;
			free(argv->v[i]);
			argv->v[i] = xstrdup(copy.str);
			is_named = true;
		}
		if (is_named) {
			free(*input);
			*input = xstrdup(copy.str);
		}
	}
	if (rebuilder.lock_fd >= 0)
		close(rebuilder.lock_fd);
	ledger__exit(&rebuilder.ledger);
}

void bundled__prune(const char *cache, u32 stamp)
{
	glob_t found = {};

	glob(path__format("%s/" FOLDER_PREFIX "*", cache).str, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (strcmp(found.gl_pathv[i], bundled_folder(cache, stamp).str) != 0)
			path__remove_folder(found.gl_pathv[i]);
	globfree(&found);
}
