/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_STRTAB_H
#define AUTOFDO_UTIL_BASE_STRTAB_H

#include "util/base/arena.h"
#include "util/base/hashmap.h"
#include "util/base/vec.h"

/*
 * This interns strings: equal text gives the same pointer, which is valid until strtab__exit(). A
 * zero-initialized table is empty.
 */
struct strtab {
	VEC(const char *) strings; /* in the order added */
	struct hashmap index; /* (hash, rank among equal hashes) -> string */
	struct arena arena;
};

/* Return the table's NUL-terminated copy of the @len bytes at @str, adding it if it is new. */
const char *strtab__intern_len(struct strtab *tab, const char *str, size_t len);
const char *strtab__intern(struct strtab *tab, const char *str);
/* Return the table's copy of @str, or NULL if it has none. */
const char *strtab__find(const struct strtab *tab, const char *str);
/* Return the position in ->strings of a pointer that this table returned. */
size_t strtab__id(const char *interned);
void strtab__exit(struct strtab *tab);

#endif
