// SPDX-License-Identifier: GPL-2.0
/*
 * The dynamic linker opens shared libraries without calling the C library. This second, smaller
 * library is loaded through LD_AUDIT (see rtld-audit(7)), and logs or redirects them.
 */
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include "util/optimize/intercept/preload/preload.h"

EXPORT unsigned int la_version(unsigned int version)
{
	session_join(getenv(SESSION_VARIABLE) ?: "");
	return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* This is called for each path that the dynamic linker tries, and with its lock held. */
EXPORT char *la_objsearch(const char *name, uintptr_t *cookie, unsigned int flag)
{
	static char copy[PATH_MAX];
	struct stat st;

	(void)cookie, (void)flag;
	if (!process.session || !strchr(name, '/') || real_stat(AT_FDCWD, name, &st, 0))
		return (char *)name;
	log_read(&st, name, -1);
	if (!find_redirection(&st, name, -1, copy))
		return (char *)name;
	log_redirection();
	return copy;
}
