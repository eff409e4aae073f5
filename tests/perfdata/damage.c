// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include "tests/tests.h"
#include "util/base/file.h"
#include "util/perfdata/format.h"
#include "util/perfdata/writer.h"
#include "util/convert/samples/totals.h"

#define SAMPLES 12
#define DEPTH 3

struct test_sample {
	struct perf_event_header header;
	u64 ip;
	u32 pid, tid;
	u64 time, nr;
	struct branch_entry entries[DEPTH];
};

struct test_mapping {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, size, offset;
	char path[8];
	u64 id_pid, time;
};

/* Returns the offset of the first sample. */
static size_t write_recording(void)
{
	const struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_period = 1000,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_BRANCH_STACK,
		.sample_id_all = 1,
	};
	const struct test_mapping mapping = {
		{ PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, sizeof(mapping) },
		7,
		7,
		0x1000,
		0x1000,
		0,
		"/app",
		7,
		1
	};
	struct test_sample sample = {
		{ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof(sample) },
		0x1100,
		7,
		7,
		2,
		DEPTH,
		{ { 0x1300, 0x1100, 0 }, { 0x1120, 0x1280, 0 }, { 0x1300, 0x1100, 0 } }
	};
	struct {
		u32 size;
		char text[12];
	} arch = { sizeof(arch.text), "riscv64" };
	const struct writer_feature feature = { FEATURE_ARCH, (char *)&arch, sizeof(arch) };
	const struct writer_event event = { &attr, &(u64){ 1 }, 1 };
	struct writer writer;
	struct error err;
	size_t first;

	TEST_ASSERT_OK(writer__init(&writer, &(struct writer_options){ .path = "whole" }, &event, 1,
				    &err),
		       &err);
	TEST_ASSERT_OK(writer__publish(&writer, &err), &err);
	first = writer.data_offset + sizeof(mapping);
	TEST_ASSERT_OK(writer__add(&writer, &mapping.header, &err), &err);
	for (int i = 0; i < SAMPLES; i++, sample.time++)
		TEST_ASSERT_OK(writer__add(&writer, &sample.header, &err), &err);
	TEST_ASSERT_OK(writer__flush(&writer, &err), &err);
	TEST_ASSERT_OK(writer__finish(&writer, &feature, 1, &err), &err);
	writer__exit(&writer);
	return first;
}

static int read_totals(struct totals *totals, const char *data, size_t size, struct error *err)
{
	unlink("perf.data");
	test__write_file("perf.data", data, size);
	return totals__read(totals, &(struct totals_request){}, err);
}

static int test__cut_anywhere(void)
{
	size_t first = write_recording(), size;
	struct error err;
	char *data;

	TEST_ASSERT_OK(file__read("whole", 1 << 20, &data, &size, &err), &err);
	for (size_t cut = 0; cut <= size; cut++) {
		size_t whole = cut < first ? 0 : (cut - first) / sizeof(struct test_sample);
		struct totals totals = {};

		if (read_totals(&totals, data, cut, &err)) {
			TEST_ASSERT(cut < first - sizeof(struct test_mapping));
			TEST_ASSERT_HAS(err.msg, "perf.data");
		} else {
			TEST_ASSERT_EQUAL(totals.samples, min_t(size_t, whole, SAMPLES));
			TEST_ASSERT_EQUAL(totals.branches, totals.samples * DEPTH);
			TEST_ASSERT_EQUAL(totals.discards.unmapped, 0);
			TEST_ASSERT_EQUAL(totals.inputs.v->rec.unfinished, cut < size);
		}
		totals__exit(&totals);
	}
	free(data);
	return TEST_OK;
}

/* Whatever a byte becomes, each sample that is read is accounted for. */
static int test__any_byte_wrong(void)
{
	struct error err;
	size_t size;
	char *data;

	write_recording();
	TEST_ASSERT_OK(file__read("whole", 1 << 20, &data, &size, &err), &err);
	for (size_t i = 0; i < 2 * size; i++) {
		char flip = i % 2 ? -1 : 8;
		struct totals totals = {};
		u64 sum;

		data[i / 2] ^= flip;
		if (read_totals(&totals, data, size, &err)) {
			TEST_ASSERT_HAS(err.msg, "perf.data");
		} else {
			sum = totals.malformed + totals.other_events + totals.discards.unmapped +
			      totals.discards.kernel;
			vec__for_each(&totals.binaries, binary)
				sum += sampled_binary__samples(binary);
			TEST_ASSERT_EQUAL(sum, totals.samples);
		}
		data[i / 2] ^= flip;
		totals__exit(&totals);
	}
	free(data);
	return TEST_OK;
}

DEFINE_SUITE(damage, "damaged recordings", TEST_CASE("cut at any byte", cut_anywhere),
	     TEST_CASE("any byte wrong", any_byte_wrong));
