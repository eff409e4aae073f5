/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_SESSION_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_SESSION_H

#include "util/base/command.h"
#include "util/optimize/intercept/protocol.h"
#include "util/optimize/intercept/scratch.h"

/* This is our program's side of protocol.h: it makes a session, and reads its log afterwards. */

/* As the program after LAUNCH_OPTION, this word runs the arguments as the session's command. */
#define LAUNCH_COMMAND "command"

struct logged_event {
	struct event event;
	const char *path;
};

/* A zero-initialized one is closed. */
struct session {
	struct session_header *header;
	size_t size;
	struct path path;
	int fd;
	VEC(struct logged_event) events; /* These are there after session__end(). */
	char *log;
};

/* Make a session with room for @nr_files entries. The caller then fills in the rest of ->header. */
int session__open(struct session *session, const struct scratch *scratch, size_t nr_files,
		  size_t nr_redirected, struct error *err);
/* Of two dates for one file, the later one holds. */
void session__set_file(struct session *session, u64 key, enum file_state state, u64 date);
/* Redirect the file that is now at @path to its copy in the mirror. */
void session__redirect(struct session *session, const char *path);
/* Take the time of the start, and add the variables that bring a program into the session. */
void session__start(struct session *session, enum position position, struct texts *env);
/* From now on the library does nothing in the processes that are left. Read the log. */
int session__end(struct session *session, struct error *err);
void session__close(struct session *session);

static inline bool session__saw_written(const struct session *session, const struct stat *st)
{
	return date_of(st->st_ctim) >= session->header->start;
}

/* For the launcher: map the session that the environment names, and set *@position. */
int session__join(struct session *session, enum position *position, struct error *err);
/* After that, bring the programs that this process starts into the session. */
void session__export(const struct session *session, enum position position);

/* The present time, once the clock that dates files has passed it. */
u64 file_clock__now(void);

#endif
