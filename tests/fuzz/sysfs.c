// SPDX-License-Identifier: GPL-2.0
/*
 * What sysfs and procfs say. The input's lines are the files below, the last of which takes
 * all that is left; they are written into the current folder.
 */
#include <stdio.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include "arch/arch.h"
#include "util/record/events/parse.h"
#include "util/record/events/vendor.h"

#define PMU "bus/event_source/devices/cpu/"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static const char *const files[] = {
	"devices/system/cpu/online",
	"sys/kernel/perf_event_paranoid",
	PMU "type",
	PMU "cpus",
	PMU "format/event",
	PMU "format/umask",
	PMU "format/ldlat",
	PMU "events/mem-loads",
	PMU "events/mem-loads.scale",
	PMU "caps/branches",
	"cpuinfo",
};

static void write_file(const char *name, const u8 *data, size_t size)
{
	char path[128];
	FILE *fp;

	snprintf(path, sizeof(path), "machine/%s", name);
	for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	/* Some file systems write a truncated file to disk at once. */
	remove(path);
	fp = fopen(path, "w");
	if (!fp || fwrite(data, 1, size, fp) != size || fclose(fp))
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const u8 *end = data + size;
	struct machine machine;
	event_list list = {};
	struct cpuset again;
	struct error err;
	char *online;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		const u8 *stop = i + 1 < ARRAY_SIZE(files) ? memchr(data, '\n', end - data) : NULL;

		stop = stop ? stop + 1 : end;
		write_file(files[i], data, stop - data);
		data = stop;
	}
	setenv("SYSFS_PATH", "machine", 1);
	setenv("PROCFS_PATH", "machine", 1);
	if (machine__init(&machine, arch__host(), &err))
		return 0;

	online = cpuset__list(&machine.online);
	if (cpuset__parse(&again, online, &err) || !cpuset__equal(&again, &machine.online))
		abort();
	free(online);
	event_list__parse(&list, &machine, "{cycles,cpu/mem-loads,ldlat=30/}:P", &err);
	vec__for_each(&machine.pmus, pmu)
		event_list__add(&list, &machine, &err, "cpu/%s,period=%d/",
				machine__branch_recorder(&machine, pmu).terms,
				pmu__cap(pmu, "branches"));
	vec__exit(&list);
	machine__exit(&machine);
	return 0;
}
