// SPDX-License-Identifier: GPL-2.0
/* Properties of the readers of BOLT's files and of its address translation, on seeded random input. */
#include "tests/tests.h"
#include "util/base/bytes.h"
#include "util/convert/bolt/bolt-map.h"
#include "util/convert/bolt/bolt-sum.h"

#define NR_SEEDS 100
#define NR_PLACES 6
#define NR_ENTRIES 12

static struct error err;
static u64 draws;

static u64 draw(u64 limit)
{
	return hash_pair(1, ++draws) % limit;
}

/* However the lines are ordered, repeated and spaced, each place gets the sum of its counts. */
static int test__sums(void)
{
	static const char *const blanks[] = { " ", "  ", "\t" }, *const ends[] = { "\n",
										   " \r\n\n" };

	for (int seed = 0; seed < NR_SEEDS; seed++) {
		char text[4096] = "", want[512] = "", *got;
		u64 sums[NR_PLACES] = {};
		struct bolt_sum sum = {};
		size_t size;
		FILE *fp = fmemopen(text, sizeof(text), "w");

		for (u64 nr = 1 + draw(30); nr; nr--) {
			u64 place = draw(NR_PLACES), count = 1 + draw(1ULL << 40);
			const char *blank = blanks[draw(ARRAY_SIZE(blanks))];

			sums[place] += count;
			fprintf(fp, "F%s%" PRIx64 " ff%s%" PRIu64 "%s", blank, place, blank, count,
				ends[draw(ARRAY_SIZE(ends))]);
		}
		fclose(fp);
		fp = fmemopen(want, sizeof(want), "w");
		for (int place = 0; place < NR_PLACES; place++)
			if (sums[place])
				fprintf(fp, "F %x ff %" PRIu64 "\n", place, sums[place]);
		fclose(fp);

		TEST_ASSERT_OK(bolt_sum__parse(&sum, "file", text, &err), &err);
		fp = open_memstream(&got, &size);
		bolt_sum__print(&sum, fp);
		fclose(fp);
		TEST_ASSERT_STR(got, want);
		free(got);
		bolt_sum__exit(&sum);
	}
	return TEST_OK;
}

/* Two bytes hold any @number of these tests, and SLEB128 allows the padding. */
static void put_signed(struct bytes *out, int number)
{
	const u8 bytes[] = { number | 0x80, number >> 7 & 0x7f };

	bytes__add(out, bytes, sizeof(bytes));
}

/* A note with one function at @address, as LLVM 19 writes it. */
static struct bytes encode_table(u64 address, const struct bolt_entry *entries)
{
	const u32 header[3] = {};
	const u64 hash = 0;
	struct bytes out = {};
	int input = 0;
	u32 size;

	bytes__add(&out, header, sizeof(header));
	bytes__add_uleb(&out, 1); /* functions */
	bytes__add_uleb(&out, address);
	bytes__add(&out, &hash, sizeof(hash));
	bytes__add_uleb(&out, 0); /* blocks */
	bytes__add_uleb(&out, 0); /* further entry points */
	bytes__add_uleb(&out, NR_ENTRIES);
	bytes__add_uleb(&out, 0); /* entries that did not move */
	for (int i = 0; i < NR_ENTRIES; i++) {
		int next = entries[i].input << 1 | entries[i].is_branch;

		bytes__add_uleb(&out, entries[i].output - (i ? entries[i - 1].output : 0));
		put_signed(&out, next - input);
		input = next;
		if (!entries[i].is_branch) {
			bytes__add(&out, &hash, sizeof(hash));
			bytes__add_uleb(&out, 0);
		}
	}
	bytes__add_uleb(&out, 0); /* parts that were split off */
	size = out.nr - sizeof(header);
	memcpy(out.v + sizeof(u32), &size, sizeof(size));
	return out;
}

static int test__table(void)
{
	for (int seed = 0; seed < NR_SEEDS; seed++) {
		struct bolt_entry entries[NR_ENTRIES];
		u64 address = draw(1ULL << 40);
		struct bolt_map map = {};
		struct bytes note;

		for (int i = 0; i < NR_ENTRIES; i++) {
			entries[i].output = i ? entries[i - 1].output + draw(300) : 0;
			entries[i].input = draw(2000);
			entries[i].is_branch = draw(2);
		}
		note = encode_table(address, entries);
		TEST_ASSERT_OK(bolt_map__parse(&map, cursor__over("app", note.v, note.nr), &err),
			       &err);
		TEST_ASSERT(bolt_map__find(&map, address) && !bolt_map__find(&map, address + 1));
		TEST_ASSERT_EQUAL(map.entries.nr, NR_ENTRIES);
		for (int i = 0; i < NR_ENTRIES; i++) {
			TEST_ASSERT_EQUAL(map.entries.v[i].output, entries[i].output);
			TEST_ASSERT_EQUAL(map.entries.v[i].input, entries[i].input);
			TEST_ASSERT_EQUAL(map.entries.v[i].is_branch, entries[i].is_branch);
		}
		bolt_map__exit(&map);

		/* The note's size is the second word of its header. */
		for (u32 size = 0; size < note.nr - 3 * sizeof(size); size++) {
			memcpy(note.v + sizeof(size), &size, sizeof(size));
			TEST_ASSERT(
				bolt_map__parse(&map, cursor__over("app", note.v, note.nr), &err));
			TEST_ASSERT_HAS(err.msg, "app: BOLT's address translation is damaged");
		}
		vec__exit(&note);
	}
	return TEST_OK;
}

DEFINE_SUITE(bolt_files, "the files of BOLT",
	     TEST_CASE("each place gets the sum of its counts", sums),
	     TEST_CASE("a translation table reads back, unless it is cut", table));
