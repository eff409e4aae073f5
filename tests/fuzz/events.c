// SPDX-License-Identifier: GPL-2.0
/* Event syntax, on a hybrid machine. A refusal must point at a place, and add no event. */
#include <linux/kernel.h>
#include "arch/arch.h"
#include "util/record/events/parse.h"
#include "util/record/pmu/event.h"
#include "util/record/events/vendor-events.h"

#define FOLDER(files)                                \
	{                                            \
		.v = files, .nr = ARRAY_SIZE(files), \
	}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static struct pmu_file formats[] = {
	{ "event", "config:0-7,32-35" },
	{ "umask", "config:8-15" },
	{ "ldlat", "config1:0-15" },
};

static struct pmu_file big_aliases[] = {
	{ "mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
	{ "mem-loads-aux", "event=3,umask=?" },
	{ "slots", "umask=4" },
	{ "slots.scale", "0.5" },
};

static struct pmu_file small_aliases[] = {
	{ "mem-loads", "event=0xd0" },
	{ "topdown-retiring", "event=0xc2" },
};

static struct pmu pmus[] = {
	{ "cpu_core", 4, true, .formats = FOLDER(formats), .aliases = FOLDER(big_aliases) },
	{ "cpu_atom", 10, true, .formats = FOLDER(formats), .aliases = FOLDER(small_aliases) },
	{ "ibs_op", 11, .formats = FOLDER(formats) },
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct machine machine = { .arch = arch__by_name("x86_64"),
				   .pmus = FOLDER(pmus),
				   .nr_core_pmus = 2,
				   .vendor = "GenuineIntel" };
	char *text = strndup((const char *)data, size);
	event_list list = {};
	struct error err;

	setenv("SYSFS_PATH", "/dev/null", 1);
	vendor_events__set_perf(NULL);
	if (event_list__parse(&list, &machine, text, &err)) {
		if (list.nr || err.msg[strlen(err.msg) - 1] != '^')
			abort();
	} else if (!list.nr || list.v->member) {
		abort();
	}
	vec__exit(&list);
	free(text);
	return 0;
}
