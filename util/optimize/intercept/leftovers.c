// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <libelf.h>
#include <unistd.h>
#include "util/base/words.h"
#include "util/optimize/intercept/leftovers.h"

int leftovers__find(struct texts *paths, const struct tree *tree, const struct journal *journal)
{
	int ret = 0;

	vec__for_each(&tree->expired, file) {
		if (file->is_program)
			continue;
		vec__for_each(journal, entry)
			if (!ret && texts__has(&entry->objects, file->path))
				ret = texts__add_once(paths, "%s", file->path);
	}
	return ret;
}

/* The call that made @file as it is now, or NULL. */
static const struct journal_entry *leftovers__call_of(const struct leftovers *leftovers,
						      const struct tree_file *file)
{
	const struct journal_entry *entry = history__find(leftovers->history, file->path);
	struct hashmap_entry key = tree_file__key(file);

	return entry && entry->command.nr > 2 && hashmap__find(leftovers->ours, key.a, key.b) ?
		       entry :
		       NULL;
}

static int leftovers__run(const struct leftovers *leftovers, struct texts *words, const char *path,
			  struct error *err)
{
	struct command command = { (const char **)words__argv(words), leftovers->build->env,
				   .log = leftovers->build->log };

	return command.argv ?
		       command__succeed(&command, path__format("rebuilding %s", path).str, err) :
		       error__nomem(err);
}

static int leftovers__compile(const struct leftovers *leftovers, const struct journal_entry *entry,
			      struct error *err)
{
	const struct texts *call = &entry->command;
	struct texts words = {};
	int ret = words__add(&words, WORDS("/bin/sh", "-c", "cd \"$0\" && exec \"$@\"", call->v[0],
					   /* Clang goes by the name that it is called. */
					   strchr(call->v[2], '/') || !strstr(call->v[1], "clang") ?
						   call->v[1] :
						   call->v[2])) ?:
			  words__append(&words, &(struct texts){ call->v + 3, call->nr - 3, 0 });

	ret = ret ? error__nomem(err) : leftovers__run(leftovers, &words, entry->output.v[0], err);
	texts__exit(&words);
	return ret;
}

static int list_members(const char *archive, struct texts *names)
{
	int ret = 0, fd = open(archive, O_RDONLY | O_CLOEXEC);
	Elf_Cmd next = ELF_C_READ;
	Elf *elf, *member;

	if (fd < 0)
		return 0;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	while (!ret && elf_kind(elf) == ELF_K_AR && (member = elf_begin(fd, next, elf))) {
		const Elf_Arhdr *header = elf_getarhdr(member);

		/* The other members are indexes. */
		if (header && *header->ar_name != '/')
			ret = texts__add(names, "%s", header->ar_name);
		next = elf_next(member);
		elf_end(member);
	}
	elf_end(elf);
	close(fd);
	return ret;
}

/* The call that made the one object called @name near @archive, or NULL. */
static const struct journal_entry *leftovers__find_member(const struct leftovers *leftovers,
							  const char *archive, const char *name)
{
	struct path folder = path__format("%s", archive);
	const struct tree_file *found = NULL;

	/* Objects lie beside their archive or below it, or in a sibling of its lib/. */
	for (int level = 0; level < 2 && !found && strrchr(folder.str, '/'); level++) {
		*strrchr(folder.str, '/') = '\0';
		vec__for_each(&leftovers->tree->expired, file) {
			if (strcmp(basename(file->path), name) ||
			    !path__below(file->path, folder.str))
				continue;
			if (found)
				return NULL;
			found = file;
		}
	}
	return found ? leftovers__call_of(leftovers, found) : NULL;
}

/* Returns 1 if it was rebuilt, 0 if the call of a member is unknown, or -errno. */
static int leftovers__rebuild_archive(const struct leftovers *leftovers, const char *archive,
				      struct error *err)
{
	struct texts names = {}, words = {};
	int ret = list_members(archive, &names) ?: words__add(&words, WORDS("ar", "rs", archive));
	bool is_known = names.nr;

	vec__for_each(&names, name) {
		const struct journal_entry *entry = leftovers__find_member(leftovers, archive,
									   *name);

		is_known &= entry && !texts__has(&words, entry->output.v[0]);
		if (!ret && is_known)
			ret = texts__add(&words, "%s", entry->output.v[0]);
	}
	ret = ret ? error__nomem(err) : 0;
	for (size_t i = words.nr - names.nr; !ret && is_known && i < words.nr; i++)
		ret = leftovers__compile(leftovers, history__find(leftovers->history, words.v[i]),
					 err);
	if (!ret && is_known)
		ret = leftovers__run(leftovers, &words, archive, err);
	texts__exit(&names);
	texts__exit(&words);
	return ret ?: is_known;
}

int leftovers__rebuild(const struct leftovers *leftovers, const struct texts *paths,
		       struct error *err)
{
	int nr = 0;

	vec__for_each(&leftovers->tree->expired, file) {
		struct hashmap_entry key = tree_file__key(file);
		const struct journal_entry *entry;
		int ret;

		if (!texts__has(paths, file->path) || !hashmap__find(leftovers->ours, key.a, key.b))
			continue;
		entry = leftovers__call_of(leftovers, file);
		ret = entry ? leftovers__compile(leftovers, entry, err) ?: 1 :
			      leftovers__rebuild_archive(leftovers, file->path, err);
		if (ret < 0)
			return ret;
		nr += ret;
	}
	return nr;
}
