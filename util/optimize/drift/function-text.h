/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_DRIFT_FUNCTION_TEXT_H
#define AUTOFDO_UTIL_OPTIMIZE_DRIFT_FUNCTION_TEXT_H

#include "util/optimize/drift/source-index.h"

/*
 * This holds the hashed lines of each function that a profile has, as they were in the sources that
 * its counts are for. A result has it beside each profile.
 */

/* Lines beyond this many after a function's first are not followed. */
#define FUNCTION_MAX_LINES 4000

struct binary;

struct function_text {
	const char *name; /* See function_name__canonical(). */
	const char *key; /* The path of its file from the project's folder. */
	u32 first_line; /* From 1. A profile's offsets count from here. */
	struct line_hashes lines;
	u32 scope; /* See line_hashes__scope(). */
	/* Its file has several of this name, as GCC calls all lambdas alike. It is then not followed. */
	bool is_ambiguous;
	struct function_text *namesake; /* The next function of the same name, or NULL. */
};

/* A zero-initialized list is empty. */
struct function_texts {
	VEC(struct function_text *) list;
	/* For each function with an order of blocks: its name, then those of all that it inlines. */
	VEC(struct texts) inlining;

	/* private */
	struct strtab strings;
	struct hashmap by_name;
};

/*
 * Return @name, for the caller to free, without what differs between the builds of one function: the
 * suffix of a clone, the variant of a constructor, and the hash of a Rust crate.
 */
char *function_name__canonical(const char *name);

/* Add a function with no lines. If the file @key has one of that name already, return NULL. */
struct function_text *function_texts__add(struct function_texts *texts, const char *name,
					  const char *key, u32 first_line);
/* Of several functions called @name, prefer that in a file with the base name of @file, if given. */
const struct function_text *function_texts__find(const struct function_texts *texts,
						 const char *name, const char *file);

/*
 * Add the functions of @binary whose canonical names are in @wanted, and all that they inline. @index
 * has its sources. With @lists_inlining, they are added to ->inlining too.
 */
int function_texts__add_binary(struct function_texts *texts, struct binary *binary,
			       const struct source_index *index, const struct strtab *wanted,
			       bool lists_inlining, struct error *err);

int function_texts__read(struct function_texts *texts, const char *path, struct error *err);
/* Unless @wanted is NULL, write only the functions that it names. */
int function_texts__write(struct function_texts *texts, const struct strtab *wanted,
			  const char *path, struct error *err);
void function_texts__exit(struct function_texts *texts);

/* Add the canonical form of @name to @names. */
void function_names__add(struct strtab *names, const char *name);

#endif
