/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SYMBOL_PATCH_SITES_H
#define AUTOFDO_UTIL_SYMBOL_PATCH_SITES_H

#include <linux/types.h>
#include "util/base/vec.h"

/*
 * Linux rewrites its own code and that of its modules as it loads them, and later. This reads the
 * tables that list the instructions concerned.
 */

enum patch_kind {
	PATCH_FTRACE, /* A call of __fentry__ becomes a no-op. */
	PATCH_RETURN, /* A jump to the return thunk becomes a return. */
	PATCH_INDIRECT, /* A retpoline or a static call goes to whichever function is current. */
	PATCH_STATIC_KEY, /* It is a no-op or a jump to ->other. */
	PATCH_ALTERNATIVE, /* Some CPUs get the code at ->other, or no-ops if that is 0. */
};

struct patch_site {
	u64 address, other;
	enum patch_kind kind;
};

typedef VEC(struct patch_site) patch_site_list;

struct binary;

/* Fill in @binary's ->patch_sites, by address. A binary that is no kernel or module has none. */
void binary__read_patch_sites(struct binary *binary);

#endif
