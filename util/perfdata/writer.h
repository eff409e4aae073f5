/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PERFDATA_WRITER_H
#define AUTOFDO_UTIL_PERFDATA_WRITER_H

#include <stdbool.h>
#include <linux/perf_event.h>
#include "util/base/vec.h"

/* This writes a perf.data file. */

/* The most that one compressed record unpacks to. */
#define WRITER_CHUNK_SIZE 65536

struct writer_options {
	const char *path;
	u64 max_size; /* The finished file stays within this size; 0 means no limit. */
	int compression; /* zstd's level, as with `perf record -z`; 0 for none */
};

/*
 * Writes a perf.data file, mode 0600. It starts under a hidden name, and from
 * writer__publish() on has its own, so a killed writer leaves a file that can be read
 * up to its last flush. A lock keeps a second writer off the same name.
 */
struct writer {
	struct writer_options opts;
	char *temp; /* NULL once published */
	bool renamed; /* writer__rename() has been called. */
	bool displaced; /* Publishing has made an older file PATH.old. */
	int fd;
	u32 attr_size; /* Each perf_event_attr in the file has this size. */
	u64 attrs_offset, data_offset;
	u64 end; /* This many bytes are in the file. */
	bool torn; /* some records that were added are not in the file */
	VEC(char) pending;
	u64 raw_size; /* This is the size of the records that were added, before compression. */
};

struct writer_event {
	const struct perf_event_attr *attr;
	const u64 *ids;
	size_t nr_ids;
};

/* A section of the header. Give them in the order of ->id. */
struct writer_feature {
	int id;
	char *data;
	size_t size;
};

/* Create the file under its hidden name. This borrows the path in @opts. */
int writer__init(struct writer *writer, const struct writer_options *opts,
		 const struct writer_event *events, size_t nr_events, struct error *err);
/* Removes the file if it was never published. */
void writer__exit(struct writer *writer);

/* Give the file its real name. An older file of that name becomes PATH.old. */
int writer__publish(struct writer *writer, struct error *err);
/* If there was such an older file, put it back in the place of this one. */
void writer__withdraw(struct writer *writer);

/*
 * Give the finished file the name PATH.TIMESTAMP, as `perf record --switch-output` does, which
 * frees PATH for another writer. The caller frees *@name.
 */
int writer__rename(struct writer *writer, char **name, struct error *err);

/*
 * Append @record. The trace data of an AUXTRACE record, under 64 KB, must follow it in memory. Fail
 * with -ERANGE if the file has reached ->max_size.
 */
int writer__add(struct writer *writer, const struct perf_event_header *record, struct error *err);
int writer__flush(struct writer *writer, struct error *err);

/* Pass the records that are in the file to @visit, as they were added. */
typedef void (*writer_visit)(void *ctx, const struct perf_event_header *record);
void writer__walk(struct writer *writer, writer_visit visit, void *ctx);

/*
 * Complete the header, also after a failed write. If there is no room for it, drop the last
 * records.
 */
int writer__finish(struct writer *writer, const struct writer_feature *features, size_t nr,
		   struct error *err);

#endif
