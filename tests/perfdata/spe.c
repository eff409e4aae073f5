// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include "tests/tests.h"
#include "util/base/vec.h"
#include "util/perfdata/spe-decoder.h"

#define NR_RECORDS 2000

static VEC(u8) trace;
static struct spe_record written[NR_RECORDS];
static size_t ends[NR_RECORDS];

static void put(u8 byte)
{
	vec__push(&trace, byte);
}

static void put_packet(u8 header, u64 payload)
{
	put(header);
	for (int i = 0; i < 1 << (header >> 4 & 3); i++)
		put(payload >> 8 * i);
}

static u64 random_word(void)
{
	return (u64)random() << 42 ^ (u64)random() << 21 ^ random();
}

/* Padding, or a packet that says nothing of branches. */
static void put_noise(void)
{
	static const u8 headers[] = { 0x98, 0x99, 0x9a, 0x43, 0x53, 0xb2, 0xb3, 0xb4 };

	switch (random() % 8) {
	case 0:
		put(0);
		break;
	case 1:
		put_packet(headers[random() % ARRAY_SIZE(headers)], random_word());
		break;
	case 2:
		/* The address with index 8, whose second byte is that of an instruction's. */
		put(0x21);
		put_packet(0xb0, random_word());
		break;
	case 3:
		put(0x22);
		put(0);
		while (trace.nr % 8)
			put(random());
		break;
	default:
		break;
	}
}

static u64 put_address(u8 header, bool in_kernel)
{
	u64 address = random_word() >> 16 | (in_kernel ? 0xffffULL << 48 : 0);

	put_packet(header, (address << 8 >> 8) | (in_kernel ? 1ULL << 61 : 0) | 1ULL << 63);
	put_noise();
	return address;
}

static void put_record(struct spe_record *record)
{
	u64 events = random_word();

	record->in_kernel = random() % 2;
	record->ip = put_address(0xb0, record->in_kernel);
	record->is_branch = random() % 2;
	put_packet(record->is_branch ? 0x4a : 0x48 + random() % 2, random());
	put_noise();
	put_packet(0x42 + random() % 4 * 0x10, events);
	record->retired = events & 0x2;
	record->not_taken = events & 0x40;
	record->mispredicted = events & 0x80;
	if (record->is_branch)
		record->target = put_address(0xb1, record->in_kernel);
	if (random() % 2)
		put_packet(0x64 + random() % 2, record->context = random());
	put_noise();
	if (random() % 2)
		put_packet(0x71, record->timestamp = random_word());
	else
		put(0x01);
}

static void write_trace(void)
{
	srandom(1);
	for (size_t i = 0; i < NR_RECORDS; i++) {
		put_record(&written[i]);
		ends[i] = trace.nr;
	}
}

static void check_record(const struct spe_record *found, const struct spe_record *want)
{
	TEST_ASSERT_EQUAL(found->ip, want->ip);
	TEST_ASSERT_EQUAL(found->target, want->target);
	TEST_ASSERT_EQUAL(found->timestamp, want->timestamp);
	TEST_ASSERT_EQUAL(found->context, want->context);
	TEST_ASSERT(found->in_kernel == want->in_kernel && found->is_branch == want->is_branch);
	TEST_ASSERT(found->retired == want->retired && found->not_taken == want->not_taken &&
		    found->mispredicted == want->mispredicted);
}

static int test__pieces(void)
{
	struct spe_decoder decoder = {};
	const struct spe_record *record;
	struct cursor cur;
	size_t nr = 0;

	write_trace();
	for (cur = cursor__over("trace", trace.v, 0); cur.size < trace.nr;) {
		size_t step = random() % 40;

		cur.size = min(cur.size + step, trace.nr);
		while ((record = spe_decoder__next(&decoder, &cur))) {
			TEST_ASSERT(nr < NR_RECORDS && cur.pos == ends[nr]);
			check_record(record, &written[nr++]);
		}
	}
	spe_decoder__finish(&decoder, cursor__left(&cur));
	TEST_ASSERT_EQUAL(nr, NR_RECORDS);
	TEST_ASSERT_EQUAL(decoder.damaged, 0);
	return TEST_OK;
}

static int test__cut(void)
{
	size_t whole = 0;

	write_trace();
	for (size_t size = 1; size < ends[30]; size++) {
		struct cursor cur = cursor__over("trace", trace.v, size);
		struct spe_decoder decoder = {};
		size_t nr = 0;
		bool is_end = size == ends[whole];

		whole += is_end;
		while (spe_decoder__next(&decoder, &cur))
			nr++;
		spe_decoder__finish(&decoder, cursor__left(&cur));
		TEST_ASSERT_EQUAL(nr, whole);
		TEST_ASSERT_EQUAL(decoder.damaged, !is_end);
	}
	return TEST_OK;
}

DEFINE_SUITE(data_spe, "Arm SPE packets",
	     TEST_CASE("random records come back, from pieces of any size", pieces),
	     TEST_CASE("a trace that is cut anywhere loses only its last record", cut));
