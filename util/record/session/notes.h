/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_SESSION_NOTES_H
#define AUTOFDO_UTIL_RECORD_SESSION_NOTES_H

/*
 * The recorder keeps its privileges, so it gives no mapped file to libelf. This finds a build id with
 * a bounded number of reads into buffers of fixed size.
 */

#include <stddef.h>
#include "util/symbol/build-id.h"

/* These return false if there is no id. Each note is padded to a multiple of @align bytes. */
bool build_id__from_notes(struct build_id *id, const void *notes, size_t size, size_t align);
/* The file must be in this machine's byte order, as one that runs here is. */
bool build_id__from_file(struct build_id *id, int fd);

#endif
