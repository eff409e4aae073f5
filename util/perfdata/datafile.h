/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PERFDATA_DATAFILE_H
#define AUTOFDO_UTIL_PERFDATA_DATAFILE_H

#include <linux/perf_event.h>
#include "util/base/strtab.h"
#include "util/base/texts.h"
#include "util/symbol/build-id.h"

/* This reads a perf.data file or stream, and hands its records to the caller in time order. */

#define DATAFILE_MAX_EVENTS 65536
/* The samples of the event with this name hold every branch of a program. */
#define SHORT_RUN_EVENT "short-run"

struct recorded_event {
	struct perf_event_attr attr; /* cut or padded to our size, in our byte order */
	const char *name;
	u64 samples, branches;
	bool is_spe; /* Its samples are the records of an Arm SPE trace. */
	/* That trace was filtered, so some kinds of branch are missing from it. */
	bool is_selective;
};

struct recorded_id {
	const char *path;
	struct build_id id;
};

/* What a perf.data holds besides its samples and mappings. A zero-initialized one is empty. */
struct datafile {
	const char *path; /* for messages */
	VEC(struct recorded_event) events;
	VEC(struct recorded_id) build_ids;
	const char *arch, *cpu, *kernel; /* NULL where the file does not say */
	u64 samples; /* sample records */
	u64 branches; /* branch entries as stored */
	u64 lost; /* The kernel dropped this many records because a ring buffer was full. */
	u64 malformed; /* This many of ->samples were too short, or of no known event. */
	u64 unknown; /* records of kinds newer than this program */
	bool has_trace; /* a hardware trace other than Arm SPE's, which is stepped over */
	struct {
		u64 overflows; /* Tracing stopped this many times because its buffer was full. */
		u64 guessed; /* samples whose process is a guess, for want of a timestamp */
	} spe;
	bool unfinished; /* the file is cut short or damaged after byte @whole_size */
	u64 whole_size;

	/* The rest is private to util/perfdata. */
	bool swap, threaded;
	struct strtab strings;
	struct hashmap event_of_id;
};

struct branch_entry {
	u64 from, to, flags;
};

/* These decode branch_entry.flags, whichever byte order the file has. */
#define BRANCH_MISPREDICTED(flags) ((flags)&1)
#define BRANCH_WRONG_PATH(flags) (((flags) >> 24 & 3) == 1)

struct sample {
	const struct recorded_event *event;
	u64 ip, time, period; /* 0 where the event does not record them */
	u32 pid;
	u8 cpumode; /* PERF_RECORD_MISC_USER and so on */
	size_t nr_branches;
	const struct branch_entry *branches; /* newest first */
};

/* This identifies the file that a path led to. Each member is 0 if it is not known. */
struct recorded_inode {
	u64 number, generation;
};

/* Code that was mapped. */
struct mapping {
	u32 pid;
	bool kernel;
	u64 start, size, offset;
	const char *path;
	struct build_id id; /* empty unless the record has one */
	struct recorded_inode inode; /* A record has either this or a build id. */
};

enum task_change {
	TASK_FORK,
	TASK_THREAD,
	TASK_EXEC,
	TASK_EXIT,
};

/* These are called in time order. What the arguments point to is valid only during the call. */
struct datafile_ops {
	int (*sample)(void *ctx, const struct sample *sample, struct error *err);
	int (*mapping)(void *ctx, const struct mapping *mapping, struct error *err);
	/* @parent is the process that forked. */
	int (*task)(void *ctx, enum task_change change, u32 pid, u32 parent, struct error *err);
	/* Another @bytes of the files on disk have been read. */
	void (*progress)(void *ctx, u64 bytes);
};

/*
 * Read @path in one pass: a file or a pipe's contents in either byte order, gzipped or not, the
 * "data" of "perf record --threads", or "-". Event names, build ids and the machine's
 * description may arrive only at the end. Call datafile__exit() whatever the result.
 */
int datafile__read(struct datafile *rec, const char *path, const struct datafile_ops *ops,
		   void *ctx, struct error *err);
void datafile__exit(struct datafile *rec);

struct datafile_paths {
	struct texts list;
	u64 bytes; /* This is the total size of the files on disk. */
	/* If set, what cannot be read in a folder is no failure, and the reason is added here. */
	struct texts *skipped;
};

/* Add @path, or where that is a folder of recordings, those in and below it. */
int datafile_paths__add(struct datafile_paths *paths, const char *path, struct error *err);
void datafile_paths__exit(struct datafile_paths *paths);

#endif
