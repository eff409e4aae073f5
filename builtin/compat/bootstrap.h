/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_BUILTIN_COMPAT_BOOTSTRAP_H
#define AUTOFDO_BUILTIN_COMPAT_BOOTSTRAP_H

#include "util/base/texts.h"

/*
 * GCC's `make autoprofiledbootstrap` records the build of each of its components, and converts each
 * recording for each of its compilers, whether or not that ran. When it is resumed, it records every
 * component again, even if there is nothing left to build.
 */

/* Whether that make has started us to convert or merge. */
bool bootstrap__is_converting(void);
/* If the arguments @argv are that make's, keep the recording that the new one would displace. */
int bootstrap__keep_recording(const char **argv, struct error *err);
/* Append @path to @paths, and the earlier recordings beside it that can be of @binary. */
void bootstrap__list_recordings(struct texts *paths, const char *path, const char *binary);

#endif
