/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PERFDATA_SPE_DECODER_H
#define AUTOFDO_UTIL_PERFDATA_SPE_DECODER_H

#include <stdbool.h>
#include <linux/types.h>
#include "util/base/cursor.h"

/*
 * This decodes the trace of Arm's Statistical Profiling Extension. The trace is a series of
 * records, one for each sampled operation, and a record is a series of packets.
 */

/* A packet's header and payload are no longer than this. */
#define SPE_MAX_PACKET 10

/* These flags say which packets a record had. */
#define SPE_HAS_IP 1
#define SPE_HAS_TARGET 2
#define SPE_HAS_OPERATION 4
#define SPE_HAS_EVENTS 8
#define SPE_HAS_CONTEXT 16
#define SPE_HAS_TIMESTAMP 32

struct spe_record {
	u64 ip, target;
	u64 timestamp; /* in ticks of the system counter */
	u32 context; /* the thread's id, where the kernel stores that */
	u8 has; /* SPE_HAS_* */
	bool in_kernel, is_branch;
	bool retired, not_taken, mispredicted;
};

/* This is the state between the chunks of one trace. Set ->offset and zero the rest. */
struct spe_decoder {
	/* This is the next byte's offset in the AUX area, which alignment packets refer to. */
	u64 offset;
	u64 damaged; /* records that were left out */
	u32 padding; /* bytes that an alignment packet has yet to skip */
	bool open, broken; /* ->record has begun, and it has had a malformed packet. */
	struct spe_record record;
};

/*
 * Read @cur up to the end of the next well-formed record, and return that record, which is valid
 * until the next call. Return NULL if @cur is used up. Any bytes left in it then start a packet,
 * and must be passed again in front of the next chunk.
 */
const struct spe_record *spe_decoder__next(struct spe_decoder *decoder, struct cursor *cur);
/* At the end of the trace, with @left bytes unused: count an unfinished record as damaged. */
void spe_decoder__finish(struct spe_decoder *decoder, size_t left);

#endif
