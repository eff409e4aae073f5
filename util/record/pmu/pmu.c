// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include "util/base/file.h"
#include "util/record/pmu/pmu.h"

static int pmu_file__compare(const void *a, const void *b)
{
	return strcmp(((const struct pmu_file *)a)->name, ((const struct pmu_file *)b)->name);
}

/* A missing folder is an empty one, and files that cannot be read are not listed. */
static void pmu_folder__read(pmu_folder *folder, const char *pmu_dir, const char *name)
{
	char path[PATH_MAX];
	struct dirent *entry;
	DIR *dir;

	if (snprintf(path, sizeof(path), "%s/%s", pmu_dir, name) >= PATH_MAX)
		return;
	dir = opendir(path);
	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		struct pmu_file file = { .text = file__read_text("%s/%s", path, entry->d_name) };

		if (!file.text)
			continue;
		file.name = xstrdup(entry->d_name);
		vec__push(folder, file);
	}
	closedir(dir);
	vec__sort(folder, pmu_file__compare);
}

static void pmu_folder__exit(pmu_folder *folder)
{
	vec__for_each(folder, file) {
		free(file->name);
		free(file->text);
	}
	vec__exit(folder);
}

const char *pmu_folder__find(const pmu_folder *folder, const char *name)
{
	vec__for_each(folder, file)
		if (!strcasecmp(file->name, name))
			return file->text;
	return NULL;
}

static int pmu__read_type(struct pmu *pmu, const char *path, struct error *err)
{
	char *text = file__read_text("%s/type", path), *end;
	unsigned long type;
	bool valid;

	if (!text)
		return error__errno(err, "%s/type: %m", path);
	type = strtoul(text, &end, 10);
	valid = end != text && !*end && type <= INT_MAX;
	free(text);
	pmu->type = type;
	return valid ? 0 : error__set(err, -EBADMSG, "%s/type: not a PMU's number", path);
}

static int pmu__read_cpus(struct pmu *pmu, const char *path, const struct cpuset *online,
			  struct error *err)
{
	char *list = file__read_text("%s/cpus", path);
	int ret;

	pmu->core = list || pmu->type == PERF_TYPE_RAW;
	if (!list)
		list = file__read_text("%s/cpumask", path);
	if (!list) {
		pmu->cpus = *online;
		return 0;
	}
	pmu->shared = !pmu->core;
	ret = cpuset__parse(&pmu->cpus, list, err);
	if (ret)
		error__prefix(err, "%s: ", path);
	cpuset__and(&pmu->cpus, online);
	free(list);
	return ret;
}

int pmu__init(struct pmu *pmu, const char *dir, const char *name, const struct cpuset *online,
	      struct error *err)
{
	char path[PATH_MAX];
	int ret;

	*pmu = (struct pmu){};
	if (snprintf(path, sizeof(path), "%s/%s", dir, name) >= PATH_MAX)
		return error__set(err, -ENAMETOOLONG, "%s: %m", dir);
	ret = pmu__read_type(pmu, path, err) ?: pmu__read_cpus(pmu, path, online, err);
	if (ret)
		return ret;
	pmu->name = xstrdup(name);
	pmu_folder__read(&pmu->formats, path, "format");
	pmu_folder__read(&pmu->aliases, path, "events");
	pmu_folder__read(&pmu->caps, path, "caps");
	return 0;
}

void pmu__exit(struct pmu *pmu)
{
	free(pmu->name);
	pmu_folder__exit(&pmu->formats);
	pmu_folder__exit(&pmu->aliases);
	pmu_folder__exit(&pmu->caps);
}

int pmu__cap(const struct pmu *pmu, const char *name)
{
	const char *text = pmu_folder__find(&pmu->caps, name);
	long value = text ? strtol(text, NULL, 0) : 0;

	return value > 0 && value <= INT_MAX ? value : 0;
}

bool pmu__has_alias(const struct pmu *pmu, const char *name)
{
	return pmu_folder__find(&pmu->aliases, name);
}

bool pmu__has_aliases(const struct pmu *pmu, const char *const *names)
{
	while (*names && pmu__has_alias(pmu, *names))
		names++;
	return !*names;
}

bool pmu__has_format(const struct pmu *pmu, const char *name)
{
	return pmu_folder__find(&pmu->formats, name);
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name, size_t len)
{
	if (len == 6 && !strncmp(name, "config", len))
		return &attr->config;
	if (len == 7 && !strncmp(name, "config1", len))
		return &attr->config1;
	if (len == 7 && !strncmp(name, "config2", len))
		return &attr->config2;
#ifdef PERF_ATTR_SIZE_VER8
	if (len == 7 && !strncmp(name, "config3", len))
		return &attr->config3;
#endif
	return NULL;
}

int pmu_format__set(const char *format, u64 value, struct perf_event_attr *attr, struct error *err)
{
	size_t len = strcspn(format, ":");
	__u64 *word = config_word(attr, format, len);
	struct cpuset bits; /* bit lists are spelled as CPU lists are */
	int width;

	if (!word || !format[len] || cpuset__parse(&bits, format + len + 1, NULL) ||
	    !cpuset__count(&bits) || cpuset__next(&bits, 63) >= 0)
		return error__set(err, -EBADMSG, "sysfs gives it the unknown format '%.100s'",
				  format);
	width = cpuset__count(&bits);
	if (width < 64 && value >> width)
		return error__set(err, -ERANGE, "too large: the most is %#llx",
				  (1ULL << width) - 1);
	cpuset__for_each(&bits, bit) {
		*word = (*word & ~(1ULL << bit)) | (value & 1) << bit;
		value >>= 1;
	}
	return 0;
}
