// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/base/debug.h"
#include "util/base/file.h"
#include "util/record/pmu/machine.h"

static int to_int(const char *text, int fallback)
{
	char *end;
	long value = strtol(text, &end, 10);

	return end != text && value >= INT_MIN && value <= INT_MAX ? value : fallback;
}

static int read_sysctl(const char *name, int fallback)
{
	char *text = file__read_text("%s/sys/kernel/%s", procfs__root(), name);
	int value = text ? to_int(text, fallback) : fallback;

	free(text);
	return value;
}

/* Where Arm's ID register has what cpuinfo prints. Its one other field is the same on all. */
#define MIDR_ARCHITECTURE 0xf0000
static const struct {
	const char *key;
	int shift;
} midr_fields[] = {
	{ "CPU implementer", 24 },
	{ "CPU variant", 20 },
	{ "CPU part", 4 },
	{ "CPU revision", 0 },
};

static void machine__take_cpuinfo(struct machine *machine, const char *key, const char *value)
{
	if (!strcmp(key, "vendor_id"))
		snprintf(machine->vendor, sizeof(machine->vendor), "%s", value);
	else if (!strcmp(key, "model name"))
		snprintf(machine->model_name, sizeof(machine->model_name), "%s", value);
	else if (!strcmp(key, "cpu family"))
		machine->family = to_int(value, 0);
	else if (!strcmp(key, "model"))
		machine->model = to_int(value, 0);
	else if (!strcmp(key, "stepping"))
		machine->stepping = to_int(value, 0);
	else if (!strcmp(key, "flags"))
		machine->guest = strstr(value, "hypervisor");
	for (size_t i = 0; i < ARRAY_SIZE(midr_fields); i++)
		if (!strcmp(key, midr_fields[i].key))
			machine->midr |= MIDR_ARCHITECTURE | strtoul(value, NULL, 0)
								     << midr_fields[i].shift;
}

/* Only as far as the first processor: the kernel asks each CPU for its frequency. */
static void machine__read_cpuinfo(struct machine *machine)
{
	char path[PATH_MAX], *line = NULL;
	size_t size = 0;
	FILE *fp;

	snprintf(path, sizeof(path), "%s/cpuinfo", procfs__root());
	fp = fopen(path, "re");
	if (!fp)
		return;
	while (getline(&line, &size, fp) > 1) {
		char *value = strchr(line, ':'), *end = value;

		if (!value)
			continue;
		while (end > line && (end[-1] == ' ' || end[-1] == '\t'))
			end--;
		value += 1 + strspn(value + 1, " \t");
		value[strcspn(value, "\r\n")] = '\0';
		*end = '\0';
		machine__take_cpuinfo(machine, line, value);
	}
	free(line);
	fclose(fp);
}

int machine__read_online(struct cpuset *online, struct error *err)
{
	char *list = file__read_text("%s/devices/system/cpu/online", sysfs__root());
	int ret;

	if (!list) {
		ret = cpuset__get_affinity(online, 0);
		return ret ? error__set(err, ret, "cannot list the CPUs: %m") : 0;
	}
	ret = cpuset__parse(online, list, err);
	if (!ret && !cpuset__count(online))
		ret = error__set(err, -EBADMSG, "no CPU is listed");
	if (ret)
		error__prefix(err, "%s/devices/system/cpu/online: ", sysfs__root());
	free(list);
	return ret;
}

static int pmu__compare(const void *left, const void *right)
{
	const struct pmu *a = left, *b = right;
	/* Unsigned, so that a PMU whose CPUs are all offline comes last. */
	unsigned int first_a = cpuset__next(&a->cpus, -1), first_b = cpuset__next(&b->cpus, -1);

	if (a->core != b->core)
		return b->core - a->core;
	return (a->core ? compare(first_a, first_b) : 0) ?: strcmp(a->name, b->name);
}

static void machine__read_pmus(struct machine *machine)
{
	char path[PATH_MAX];
	struct dirent *entry;
	int ret = 0;
	DIR *dir;

	snprintf(path, sizeof(path), "%s/bus/event_source/devices", sysfs__root());
	dir = opendir(path);
	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		struct error why;
		struct pmu pmu;

		if (entry->d_name[0] == '.')
			continue;
		ret = pmu__init(&pmu, path, entry->d_name, &machine->online, &why);
		if (ret) {
			pr_debug("leaving out a PMU: %s", why.msg);
			continue;
		}
		vec__push(&machine->pmus, pmu);
		machine->nr_core_pmus += pmu.core;
	}
	closedir(dir);
	vec__sort(&machine->pmus, pmu__compare);
}

static int read_max_sample_rate(void)
{
	return read_sysctl("perf_event_max_sample_rate", 100000);
}

bool machine__limit_frequency(struct perf_event_attr *attr)
{
	int most = attr->freq ? read_max_sample_rate() : 0;

	if (most <= 0 || attr->sample_freq <= (u64)most)
		return false;
	attr->sample_freq = most;
	return true;
}

int machine__init(struct machine *machine, const struct arch *arch, struct error *err)
{
	int ret;

	*machine = (struct machine){
		.arch = arch,
		.paranoid = read_sysctl("perf_event_paranoid", 2),
		.max_sample_rate = read_max_sample_rate(),
		.kptr_restrict = read_sysctl("kptr_restrict", 0),
	};
	if (uname(&machine->uts))
		return error__errno(err, "uname: %m");
	machine__read_cpuinfo(machine);
	ret = machine__read_online(&machine->online, err);
	if (!ret)
		machine__read_pmus(machine);
	if (ret)
		machine__exit(machine);
	return ret;
}

void machine__exit(struct machine *machine)
{
	vec__for_each(&machine->pmus, pmu)
		pmu__exit(pmu);
	vec__exit(&machine->pmus);
	machine->nr_core_pmus = 0;
}

const struct pmu *machine__find_pmu(const struct machine *machine, const char *name)
{
	vec__for_each(&machine->pmus, pmu)
		if (!strcmp(pmu->name, name))
			return pmu;
	return NULL;
}
