// SPDX-License-Identifier: GPL-2.0
/* An Arm SPE trace. It must give the same records whole as in pieces, which may split a packet. */
#include <stdlib.h>
#include <linux/kernel.h>
#include "util/perfdata/spe-decoder.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* A digest of the records, when @step more bytes come each time. */
static u64 decode(const u8 *data, size_t size, size_t step)
{
	struct cursor cur = cursor__over("trace", data, 0);
	struct spe_decoder decoder = {};
	const struct spe_record *record;
	u64 digest = 0;

	while (cur.size < size) {
		cur.size = min(cur.size + step, size);
		while ((record = spe_decoder__next(&decoder, &cur))) {
			if (!(record->has & SPE_HAS_IP))
				abort();
			digest = digest * 31 + (record->ip ^ record->target ^ record->timestamp) +
				 record->has;
		}
		if (cursor__left(&cur) >= SPE_MAX_PACKET)
			abort();
	}
	spe_decoder__finish(&decoder, cursor__left(&cur));
	return digest * 31 + decoder.damaged;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (decode(data, size, size) != decode(data, size, 1 + size % 7))
		abort();
	return 0;
}
