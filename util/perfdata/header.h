/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PERFDATA_HEADER_H
#define AUTOFDO_UTIL_PERFDATA_HEADER_H

#include "util/base/cursor.h"
#include "util/perfdata/input.h"
#include "util/perfdata/datafile.h"

/* This reads the parts of perf.data that describe the recording. It is private to util/perfdata. */

struct header {
	bool pipe;
	u64 data_offset, data_size; /* the size is 0 in a pipe, and until the writer has finished */
	u64 features[4];
};

/* Return the build id in a field of RECORDED_ID_SIZE bytes. A field of zeros holds none. */
static inline struct build_id recorded_id(const u8 *field, u8 size)
{
	static const u8 zeros[RECORDED_ID_SIZE];
	struct build_id id = { .size = size < RECORDED_ID_SIZE ? size : RECORDED_ID_SIZE };

	memcpy(id.data, field, id.size);
	if (!memcmp(id.data, zeros, id.size))
		id.size = 0;
	return id;
}

/* Return whether the @size bytes at @data start a recording. */
bool header__has_magic(const u8 *data, size_t size);
/* Read the header and the events, and leave @in at the first record. */
int header__read(struct header *header, struct datafile *rec, struct input *in, struct error *err);
/* Read the sections after the records; where those are damaged, set @rec->unfinished. */
int header__read_features(const struct header *header, struct datafile *rec, struct input *in,
			  struct error *err);
/*
 * A pipe has no header, and describes itself in records. Read such a record, and ignore any other.
 */
int header__take_record(struct datafile *rec, u32 type, struct cursor *record, struct error *err);

#endif
