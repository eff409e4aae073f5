// SPDX-License-Identifier: GPL-2.0
/* What perf prints of an event. No PMU may get two encodings, and each must be a list of terms. */
#include <fnmatch.h>
#include <linux/kernel.h>
#include "util/record/events/vendor-events.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct pmu pmus[] = { { .name = "cpu_core", .type = 4 },
			      { .name = "cpu_atom", .type = 10 } };
	struct machine machine = { .pmus = { .v = pmus, .nr = ARRAY_SIZE(pmus) } };
	FILE *fp = size ? fmemopen((void *)data, size, "r") : NULL;
	struct vendor_events events = {};

	if (!fp)
		return 0;
	vendor_events__read(&events, &machine, "name", fp);
	if (events.list.nr > ARRAY_SIZE(pmus))
		abort();
	vec__for_each(&events.list, event)
		if (fnmatch("config=+([0-9a-fx]),config1=+([0-9a-fx]),config2=+([0-9a-fx])",
			    event->terms, FNM_EXTMATCH))
			abort();
	vendor_events__exit(&events);
	fclose(fp);
	return 0;
}
