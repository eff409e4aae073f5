// SPDX-License-Identifier: GPL-2.0
/*
 * Decides which dates a build tool sees, so that it rebuilds the stale products and nothing else.
 *
 * The source of a stale product seems to be one nanosecond newer than that product. The rules that
 * then fire are those that an edit would fire. A later date would not do: a generated source must
 * stay older than an input that has really changed since.
 *
 * The session gives the dates for the products that an earlier build was seen to make. Any other
 * object names its source itself, and tools look at a target before its prerequisites.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include "util/optimize/intercept/preload/preload.h"
#include "util/optimize/intercept/product.h"

#define NAME_SLOTS (1 << 18)

/* What this process has seen of the sources that have one name, and of their objects. */
static struct name {
	uint64_t hash;
	uint64_t stale_date; /* The date of the last such object if it is stale, or else 0. */
	uint64_t source_date; /* The date that the last such source was given, or 0. */
	uint64_t header_date; /* The date of a stale precompiled header of this name, or 0. */
	bool has_object;
} names[NAME_SLOTS];

/* The date of the last stale product that names no source, such as a program; or 0. */
static uint64_t nameless_date;

/* Names count up to their first dot, so that main.c, main.o and main.c.o are alike. */
static struct name *find_name(const char *path)
{
	uint64_t hash = 0xcbf29ce484222325ULL;
	struct name *name;

	for (const char *c = basename(path); *c && *c != '.'; c++)
		hash = (hash ^ (unsigned char)*c) * 0x100000001b3ULL;
	for (int probe = 0; probe < 64; probe++) {
		name = &names[(hash + probe) % NAME_SLOTS];
		if (!name->hash || name->hash == hash)
			break;
	}
	if (name->hash != hash)
		*name = (struct name){ .hash = hash };
	return name;
}

static void set_date(struct stat *st, uint64_t date)
{
	st->st_mtim = (struct timespec){ date / 1000000000, date % 1000000000 };
}

/* Make the file of @st at least as new as @date, unless the command has ended. */
static void raise_date(struct stat *st, uint64_t date)
{
	if (date > date_of(st->st_mtim) && session_is_running())
		set_date(st, date);
}

static void log_looked(const char *path, uint64_t key)
{
	if (process.role != ROLE_SHELL && (!key || session_is_first(key)))
		log_event((struct event){ .kind = EVENT_LOOKED }, path);
}

static void adjust_source(const char *path, struct stat *st)
{
	struct name *name = find_name(path);
	uint64_t stale = name->has_object ? name->stale_date : nameless_date;

	if (stale)
		raise_date(st, stale + 1);
	name->source_date = date_of(st->st_mtim);
}

static void adjust_object(const char *source, struct stat *st, bool is_unknown)
{
	struct name *name = find_name(source);

	name->has_object = true;
	name->stale_date = date_of(st->st_mtim);
	/* The tool has the source's date already, if it has made a .d file or another object of it. */
	if (is_unknown && name->source_date && name->source_date <= name->stale_date &&
	    session_is_running())
		set_date(st, name->source_date - 1);
}

/* Cargo ignores the dates of a registry's sources, but rebuilds an output that is missing. */
static bool is_cargo_output(const char *path, enum product_kind kind)
{
	const char *name = basename(path);
	bool is_library = kind == PRODUCT_ARCHIVE || has_suffix(name, ":so:");
	const char *stem = is_library && !strncmp(name, "lib", 3) ? name + 3 : name;
	char dependencies[PATH_MAX];
	struct stat st;

	/* rustc writes a list of dependencies beside each output. */
	snprintf(dependencies, sizeof(dependencies), "%.*s%.*s.d", (int)(name - path), path,
		 (int)(is_library ? strcspn(stem, ".") : strlen(stem)), stem);
	return !real_stat(AT_FDCWD, dependencies, &st, 0);
}

static bool adjust_product(const char *path, struct stat *st, bool is_unknown, bool follows_links)
{
	char source[NAME_MAX + 1];
	int fd = real_open(path, O_RDONLY);
	enum product_kind kind = fd < 0 ? PRODUCT_NONE : product__identify(fd, 0, path, source);

	if (fd >= 0)
		real_close(fd);
	if (kind == PRODUCT_NONE)
		return true;
	if (is_unknown)
		log_looked(path, file_key(st));
	if (process.role == ROLE_CARGO)
		return !follows_links || !is_cargo_output(path, kind) || !session_is_running();
	if (kind == PRODUCT_OBJECT && *source)
		adjust_object(source, st, is_unknown);
	/* A shell looks at each program that it is about to run, which is no target. */
	if (process.role == ROLE_MAKE && (kind == PRODUCT_OPAQUE_OBJECT || kind == PRODUCT_PROGRAM))
		nameless_date = date_of(st->st_mtim);
	if (kind == PRODUCT_OPAQUE_OBJECT)
		adjust_object(path, st, is_unknown);
	if (kind == PRODUCT_PRECOMPILED_HEADER)
		find_name(path)->header_date = date_of(st->st_mtim);
	return true;
}

bool adjust_date(const char *path, struct stat *st, bool follows_links)
{
	struct session_file *file = session_header__find(process.session, file_key(st));
	bool is_new = date_of(st->st_ctim) >= process.session->start;

	if (!S_ISREG(st->st_mode))
		return true;
	session_mark_used(file);
	if (process.role != ROLE_CARGO && file->state == FILE_EDITED)
		raise_date(st, file->date);
	if (is_source_name(path)) {
		if (process.role != ROLE_CARGO && !is_new)
			adjust_source(path, st);
	} else if (is_header_name(path)) {
		if (process.role != ROLE_CARGO && !is_new && find_name(path)->header_date)
			raise_date(st, find_name(path)->header_date + 1);
	} else if (file->state != FILE_CURRENT && !is_new) {
		return adjust_product(path, st, file->state == FILE_UNKNOWN, follows_links);
	} else if (is_object_name(path)) {
		struct name *name = find_name(path);

		name->has_object = true;
		name->stale_date = 0;
	}
	return true;
}

void note_missing(const char *path)
{
	/* make deletes intermediate objects. Any other missing file is a new target, with its own sources. */
	if (!is_object_name(path))
		nameless_date = 0;
	log_looked(path, 0);
}
