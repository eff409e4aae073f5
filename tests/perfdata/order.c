// SPDX-License-Identifier: GPL-2.0
#include "tests/tests.h"
#include "util/perfdata/order.h"

#define RINGS 5
#define MAX_WORDS 1000

struct record {
	u64 time, serial;
	u64 filler[MAX_WORDS];
};

struct delivered {
	u64 time, serial, nr;
};

static int check_order(void *ctx, void *data, size_t size, struct error *err __maybe_unused)
{
	const struct record *record = data;
	struct delivered *last = ctx;

	TEST_ASSERT(record->time > last->time ||
		    (record->time == last->time && record->serial > last->serial));
	TEST_ASSERT_EQUAL(((u64 *)data)[size / sizeof(u64) - 1], record->serial);
	*last = (struct delivered){ record->time, record->serial, last->nr + 1 };
	return 0;
}

static void push(struct order *order, u64 time, u64 serial)
{
	struct record record = { .time = time, .serial = serial };
	size_t words = 1 + serial * 7919 % MAX_WORDS;
	struct error err;

	record.filler[words - 1] = serial;
	TEST_ASSERT_OK(order__push(order, time, &record, (2 + words) * sizeof(u64), &err), &err);
}

/* Each ring is read up to a later moment than the one before it, as time goes on meanwhile. */
static int test__rounds(void)
{
	struct delivered last = {};
	struct order order = { .deliver = check_order, .ctx = &last };
	u64 read_upto[RINGS] = {}, now = 0, serial = 0;
	unsigned int seed = 1;
	struct error err;

	for (int round = 0; round < 200; round++) {
		for (int ring = 0; ring < RINGS; ring++) {
			now += 10;
			while (read_upto[ring] < now) {
				push(&order, read_upto[ring] + 1, ++serial);
				read_upto[ring] += rand_r(&seed) % 4;
			}
		}
		TEST_ASSERT_OK(order__round(&order, &err), &err);
		TEST_ASSERT(serial - last.nr < 400);
	}
	TEST_ASSERT_OK(order__flush(&order, &err), &err);
	TEST_ASSERT_EQUAL(last.nr, serial);
	order__exit(&order);
	return TEST_OK;
}

static int test__limit(void)
{
	struct delivered last = {};
	struct order order = { .deliver = check_order, .ctx = &last, .limit = 1 << 20 };

	for (u64 serial = 1; serial <= 5000; serial++) {
		push(&order, serial ^ 15, serial);
		TEST_ASSERT(order.bytes <= order.limit);
	}
	TEST_ASSERT(last.nr > 4000 && last.nr < 5000);
	order__exit(&order);
	return TEST_OK;
}

DEFINE_SUITE(order, "time order", TEST_CASE("rings read in rounds", rounds),
	     TEST_CASE("bounded memory without rounds", limit));
