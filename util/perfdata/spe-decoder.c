// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/perfdata/spe-decoder.h"

#define HEADER_PADDING 0x00
#define HEADER_END 0x01
#define HEADER_TIMESTAMP 0x71
/* Below this, a header has no payload, or is the prefix of another header. */
#define HEADER_FIRST_SIZED 0x40

/* A prefix holds the high bits of the next header's index. */
#define IS_PREFIX(header) (((header)&0xfc) == 0x20)
#define IS_ADDRESS(header) (((header)&0xf8) == 0xb0)
#define IS_CONTEXT(header) (((header)&0xfc) == 0x64)
#define IS_OPERATION(header) (((header)&0xfc) == 0x48)
#define IS_EVENTS(header) (((header)&0xcf) == 0x42)
#define PAYLOAD_SIZE(header) (1U << ((header) >> 4 & 3))

#define ADDRESS_OF_INSTRUCTION 0
#define ADDRESS_OF_TARGET 1
#define ADDRESS_LEVEL(payload) ((payload) >> 61 & 3)
#define OPERATION_BRANCH 2

#define EVENT_RETIRED (1 << 1)
#define EVENT_NOT_TAKEN (1 << 6)
#define EVENT_MISPREDICTED (1 << 7)

#define NEEDED_PACKETS (SPE_HAS_IP | SPE_HAS_OPERATION | SPE_HAS_EVENTS)

struct packet {
	u8 prefix, header; /* the prefix is 0 if there is none */
	u64 payload;
};

/* Returns the packet's length, or 0 if the @size bytes at @data are not all of it. */
static size_t packet__read(struct packet *packet, const u8 *data, size_t size)
{
	size_t start = 1 + IS_PREFIX(data[0]), end;

	if (size < start)
		return 0;
	*packet = (struct packet){ .prefix = start > 1 ? data[0] : 0, .header = data[start - 1] };
	end = start + (packet->header < HEADER_FIRST_SIZED ? 0 : PAYLOAD_SIZE(packet->header));
	if (size < end)
		return 0;
	/* Payloads are little-endian on every machine. */
	for (size_t i = end; i > start; i--)
		packet->payload = packet->payload << 8 | data[i - 1];
	return end;
}

/* An address has 56 bits, and the highest says which half of the address space it is in. */
static u64 address_in(u64 payload)
{
	return (s64)(payload << 8) >> 8;
}

/* Put @packet in @record. Returns its SPE_HAS_* bit, or 0 for a kind that we have no use for. */
static u8 spe_record__take(struct spe_record *record, const struct packet *packet)
{
	unsigned int index = (packet->prefix & 3) << 3 | (packet->header & 7);

	if (IS_ADDRESS(packet->header) && index == ADDRESS_OF_INSTRUCTION) {
		record->ip = address_in(packet->payload);
		record->in_kernel = ADDRESS_LEVEL(packet->payload);
		return SPE_HAS_IP;
	}
	if (IS_ADDRESS(packet->header) && index == ADDRESS_OF_TARGET) {
		record->target = address_in(packet->payload);
		return SPE_HAS_TARGET;
	}
	if (packet->prefix)
		return 0;
	if (IS_OPERATION(packet->header)) {
		record->is_branch = (packet->header & 3) == OPERATION_BRANCH;
		return SPE_HAS_OPERATION;
	}
	if (IS_EVENTS(packet->header)) {
		record->retired = packet->payload & EVENT_RETIRED;
		record->not_taken = packet->payload & EVENT_NOT_TAKEN;
		record->mispredicted = packet->payload & EVENT_MISPREDICTED;
		return SPE_HAS_EVENTS;
	}
	if (IS_CONTEXT(packet->header)) {
		/* Of the two context registers, the one that Linux does not use reads as 0. */
		record->context = (u32)packet->payload ?: record->context;
		return SPE_HAS_CONTEXT;
	}
	if (packet->header != HEADER_TIMESTAMP)
		return 0;
	record->timestamp = packet->payload;
	return SPE_HAS_TIMESTAMP;
}

/* Returns true if @packet ends a sound record. */
static bool spe_decoder__take(struct spe_decoder *decoder, const struct packet *packet)
{
	struct spe_record *record = &decoder->record;
	bool ends = !packet->prefix &&
		    (packet->header == HEADER_END || packet->header == HEADER_TIMESTAMP);
	u8 kind;

	if (packet->header == HEADER_PADDING) {
		if (packet->prefix)
			decoder->padding = -decoder->offset % (2U << (packet->prefix & 3));
		return false;
	}
	if (!decoder->open) {
		*record = (struct spe_record){};
		decoder->broken = false;
	}
	decoder->open = !ends;
	kind = spe_record__take(record, packet);
	/* A packet comes twice where a record was cut short, and the next one follows it. */
	decoder->broken |= record->has & kind & ~SPE_HAS_CONTEXT;
	decoder->broken |= packet->header < HEADER_FIRST_SIZED && !ends;
	record->has |= kind;
	if (!ends)
		return false;
	decoder->broken |= (record->has & NEEDED_PACKETS) != NEEDED_PACKETS;
	decoder->damaged += decoder->broken;
	return !decoder->broken;
}

const struct spe_record *spe_decoder__next(struct spe_decoder *decoder, struct cursor *cur)
{
	while (cursor__left(cur)) {
		struct packet packet = {};
		size_t size = 1;

		if (decoder->padding)
			decoder->padding--;
		else
			size = packet__read(&packet, cur->data + cur->pos, cursor__left(cur));
		if (!size)
			break;
		cur->pos += size;
		decoder->offset += size;
		if (spe_decoder__take(decoder, &packet))
			return &decoder->record;
	}
	return NULL;
}

void spe_decoder__finish(struct spe_decoder *decoder, size_t left)
{
	decoder->damaged += decoder->open || left;
	decoder->open = false;
}
