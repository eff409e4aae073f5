/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_PRELOAD_PRELOAD_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_PRELOAD_PRELOAD_H

#include <dlfcn.h>
#include <stddef.h>
#include "util/optimize/intercept/protocol.h"

/*
 * This joins the parts of the library that protocol.h describes. It is no part of our own program.
 * It runs inside other people's programs, also in signal handlers and after vfork(), so it keeps
 * no descriptor open, leaves errno as the real call set it, and starts programs without malloc().
 */

#define EXPORT __attribute__((visibility("default")))
/* Export @function under @name too, as glibc does with open() and open64(). */
#define ALIAS(function, name) __asm__(".globl " #name "\n.set " #name ", " #function)

/* The C library's function of this name. */
#define NEXT(name)                                      \
	({                                              \
		static void *next;                      \
		next = next ?: dlsym(RTLD_NEXT, #name); \
		(__typeof__(name) *)next;               \
	})

/* The type and the name of the ELF note that holds the build id of a program written in Go. */
#define GO_NOTE "\4\0\0\0Go\0"

enum role {
	ROLE_OTHER,
	ROLE_SHELL, /* Its -nt test compares dates. */
	ROLE_MAKE, /* It rebuilds a target that is older than a prerequisite. */
	ROLE_CARGO,
	ROLE_GENERATOR, /* It maintains a build folder, and may copy dates when it installs. */
};

struct process {
	struct session_header *session; /* NULL if there is none. */
	bool can_write; /* The mapping is read-only for another user than ours. */
	char path[SESSION_PATH_MAX]; /* The session's file. */
	enum position position;
	enum role role;
};

extern struct process process;

static inline bool session_has(uint32_t flags)
{
	return process.session && process.session->flags & flags;
}

/* client.c */

/* Map the session that the value of SESSION_VARIABLE names. False if it has ended. */
bool session_join(const char *value);
bool session_is_running(void);
/* Whether this is the first time that any process asks about @key. It may err towards true. */
bool session_is_first(uint64_t key);
void session_mark_used(struct session_file *file);
/* Append @event to the log. A relative @path is taken from the current folder. */
void log_event(struct event event, const char *path);
/* Log that the file at @path is run or loaded or, with NULL, that @fd is read. */
void log_read(const struct stat *st, const char *path, int fd);
/* If that file is redirected, put the path of its copy in @copy, which has PATH_MAX bytes. */
bool find_redirection(const struct stat *st, const char *path, int fd, char *copy);
/* Log that a copy from find_redirection() is used. */
void log_redirection(void);
/* The path of that file with all links resolved, in @real, which has PATH_MAX bytes. */
bool resolve_path(const char *path, int fd, char *real);
/* These are the bare system calls. */
int real_open(const char *path, int flags);
int real_stat(int folder, const char *path, struct stat *st, int flags);
void real_close(int fd);

/* dates.c */

/* Change the date in @st, which is that of @path, as a build tool is to see it. False hides it. */
bool adjust_date(const char *path, struct stat *st, bool follows_links);
void note_missing(const char *path);

/* exec.c */

/* Become the launcher, or the redirected copy of @program, if this process should have been. */
void restart_if_replaced(const char *program, char *const *argv);
/* Whether @name matches one of the shell @patterns, which colons separate. */
bool is_listed(const char *name, const char *patterns);

#endif
