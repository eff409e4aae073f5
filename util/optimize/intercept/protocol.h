/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_PROTOCOL_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_PROTOCOL_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/*
 * This is what our program shares with the library that it preloads into the user's commands.
 *
 * Each run of a command has a session: a file that every process of the command maps, and a log
 * of events beside it. The library does three things with it, none of which writes to the tree:
 *
 *  - It starts the launcher in place of a compiler: perf-autofdo --launch PROGRAM ARGV...
 *  - It tells make and Ninja that the sources of stale products have been edited.
 *  - In a race, it redirects each use of a built file to the copy of the build that is measured.
 *
 * The library takes its variables out of each process's environment, and gives them to children
 * only while the session's file is locked. So nothing of ours outlasts the command.
 */

#define LAUNCH_OPTION "--launch"
/* Its value is a letter of enum position, followed by the path of the session's file. */
#define SESSION_VARIABLE "PERF_AUTOFDO_SESSION"
#define EVENTS_SUFFIX ".events"
/* The library exports a function of this name, which says whether a session is running. */
#define IN_SESSION_SYMBOL "perf_autofdo_in_session"

/* Where a process stands in the command's tree of processes. */
enum position {
	IN_COMMAND = 'c',
	IN_BUILD_TOOL = 'b', /* The build command, make or the like has started it. */
	IN_RUSTC = 'r', /* rustc links through a C compiler, which is a call of its own. */
	IN_COMPILER = 'i', /* Whatever it starts is part of the same compiler call. */
};

enum session_flag {
	SESSION_REBUILDS = 1 << 0, /* Build tools are made to rebuild stale products. */
	SESSION_LOGS_READS = 1 << 1, /* Log EVENT_READ and EVENT_RUN. */
	SESSION_LOGS_USES = 1 << 2, /* The same, but not for the files that build tools read. */
	SESSION_LOGS_WRITES = 1 << 3, /* Log EVENT_WRITE, except from processes IN_COMMAND. */
	SESSION_LOGS_PROCESSES = 1 << 4, /* Log EVENT_START and EVENT_EXIT. */
	SESSION_AUDITS = 1 << 5, /* Also see the shared libraries that the dynamic linker opens. */
};

enum file_state {
	FILE_UNKNOWN,
	FILE_CURRENT, /* It needs no rebuild for this session's recipe. */
	FILE_STALE, /* It is a product that was made in another way. */
	FILE_EDITED, /* It is a source, and build tools are to see ->date as its date. */
	FILE_REDIRECTED, /* The copy in the mirror is used instead. ->date indexes its path. */
};

/* An entry of the session's hash table of files. A key of 0 marks a free one. */
struct session_file {
	uint64_t key;
	uint64_t date;
	uint32_t state;
	uint32_t was_used; /* The library sets this when a build tool asks for its date. */
};

#define SESSION_PATH_MAX 256
#define SESSION_LOGGED_SLOTS (1 << 16)

/* Dates are nanoseconds of CLOCK_REALTIME. The table of files follows, then the redirected paths. */
struct session_header {
	uint64_t start; /* A file whose ctime is not below this was written during the session. */
	uint64_t own_since; /* A program that is this new is the project's, whatever its name. */
	uint32_t flags;
	uint32_t nr_slots; /* The size of the table of files, which is a power of two. */
	uint32_t nr_redirected;
	uint32_t saw_build_tool; /* The library sets this. */
	char self[SESSION_PATH_MAX], preload[SESSION_PATH_MAX], audit[SESSION_PATH_MAX];
	char go_shim[SESSION_PATH_MAX]; /* A folder with a script called go, or empty. See exec.c. */
	char mirror[SESSION_PATH_MAX]; /* The copy of /A/B is MIRROR/A/B. */
	char work[SESSION_PATH_MAX]; /* The scratch folder of the build, which has the journal. */

	/* These are for the launcher. An empty string means that there is none. */
	uint32_t stamp; /* It sums up the result and the settings that follow. */
	char root[PATH_MAX], cache[PATH_MAX], result[PATH_MAX];
	char recorded[64]; /* The name of the variant that the build will be recorded for. */
	uint32_t keeps_symbols; /* See symbols.h. */

	uint64_t logged[SESSION_LOGGED_SLOTS]; /* A hash set of events, so that few are repeated. */
};

enum event_kind {
	EVENT_LOOKED, /* A build tool asked for the date of an unknown product or a missing file. */
	EVENT_READ,
	EVENT_RUN, /* The file is read to be run, or loaded as a library. */
	EVENT_WRITE,
	EVENT_REDIRECT, /* A redirected file was run, loaded or read. */
	EVENT_START, /* The process ->pid, a child of ->parent, runs the program at the path. */
	EVENT_EXIT, /* ->parent collected the ->status of ->pid, or with 0, of its newest child. */
};

/* A record of the log. An absolute path of ->path_size bytes, with its NUL, follows it. */
struct event {
	uint8_t kind, position;
	uint16_t path_size;
	int32_t pid, parent, status;
	uint64_t key; /* The file's key at that moment. */
};

static inline struct session_file *session_header__files(const struct session_header *header)
{
	return (struct session_file *)(header + 1);
}

static inline char *session_header__redirected(const struct session_header *header, size_t index)
{
	return (char *)(session_header__files(header) + header->nr_slots) + index * PATH_MAX;
}

/* The entry that has @key, or else the free one where it belongs, whose state is FILE_UNKNOWN. */
static inline struct session_file *session_header__find(const struct session_header *header,
							uint64_t key)
{
	struct session_file *files = session_header__files(header);
	uint32_t mask = header->nr_slots - 1, at = key & mask;

	while (files[at].key && files[at].key != key)
		at = (at + 1) & mask;
	return &files[at];
}

static inline uint64_t date_of(struct timespec time)
{
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

/* This tells one version of one file from all others, under any of its names. It is never 0. */
static inline uint64_t file_key(const struct stat *st)
{
	uint64_t parts[] = { st->st_ino, st->st_size, date_of(st->st_mtim) }, key = 0;

	for (int i = 0; i < 3; i++) {
		key = (key ^ parts[i]) * 0x9e3779b97f4a7c15ULL;
		key ^= key >> 31;
	}
	return key ?: 1;
}

#endif
