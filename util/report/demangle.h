/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_REPORT_DEMANGLE_H
#define AUTOFDO_UTIL_REPORT_DEMANGLE_H

#include <stdio.h>
#include "util/base/json.h"
#include "util/profile/profile.h"

/* This turns symbol names into the names that a report shows. */

/* Room for a demangled name. One that would be longer stays mangled. */
struct demangled {
	char text[8192];
};

/* Return the C++ or Rust name that @symbol stands for, in @buf; else @symbol itself. */
const char *demangle(const char *symbol, struct demangled *buf);

/*
 * The same, but a long name loses what is in its innermost brackets. It then ends with a tag, such
 * as " #1f3a9c", that is made from @symbol and keeps it apart from similar names.
 */
const char *demangle_short(const char *symbol, struct demangled *buf);

/* Print @name for people, shortened. */
void profile_name__print(const struct profile_name *name, FILE *fp);
/* Write the members "name", "symbol" and, where they apply, "short_name" and "file". */
void profile_name__json(const struct profile_name *name, struct json *json);

#endif
