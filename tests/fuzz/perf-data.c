// SPDX-License-Identifier: GPL-2.0
/* The perf.data reader and the counting behind it. Each sample read must be accounted for. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include "util/convert/count/resolve.h"
#include "util/convert/samples/diagnose.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_message(bool is_warning __maybe_unused, const char *text)
{
	if (!*text)
		abort();
}

/* Any code will do to check ranges against. */
static void resolve(const struct sampled_binary *sampled)
{
	static struct binary *self;
	struct resolve_stats stats = {};
	struct counts counts = {};
	u64 end = 0;

	if (!self && binary__open("/proc/self/exe", NULL, &self, NULL))
		abort();
	binary__load(self);
	counts__resolve(&counts,
			sampled_binary__is_traced(sampled) ? COUNTS_TRACED : COUNTS_SAMPLED,
			sampled, self, &stats, NULL);
	vec__for_each(&counts.spans, span) {
		if (span->start < end || span->end <= span->start || !span->count)
			abort();
		end = span->end;
	}
	counts__exit(&counts);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	int fd = memfd_create("perf.data", 0);
	struct messages messages = { .show = check_message };
	struct totals totals = {};
	struct error err;
	char name[32];
	const char *path = name;

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	snprintf(name, sizeof(name), "/proc/self/fd/%d", fd);
	if (!totals__read(&totals, &(struct totals_request){ .paths = &path, .nr_paths = 1 },
			  &err)) {
		u64 sum = totals.malformed + totals.other_events + totals.discards.unmapped +
			  totals.discards.kernel;

		vec__for_each(&totals.binaries, sampled) {
			sum += sampled_binary__samples(sampled);
			resolve(sampled);
		}
		if (sum != totals.samples)
			abort();
	}
	totals__diagnose(&totals, &messages);
	messages__exit(&messages);
	totals__exit(&totals);
	close(fd);
	return 0;
}
