// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/base/file.h"
#include "util/perfdata/format.h"
#include "util/record/session/features.h"

struct section {
	FILE *fp;
	const struct recording *rec;
	const struct plan *plan;
	const struct machine *machine;
	const char **argv;
};

static void put_u32(struct section *sec, u32 val)
{
	fwrite(&val, sizeof(val), 1, sec->fp);
}

static void put_u64(struct section *sec, u64 val)
{
	fwrite(&val, sizeof(val), 1, sec->fp);
}

static bool put_string(struct section *sec, const char *text)
{
	size_t len = strlen(text), padded = (len / 64 + 1) * 64;

	put_u32(sec, padded);
	fputs(text, sec->fp);
	while (len++ < padded)
		fputc(0, sec->fp);
	return *text;
}

static void put_cpus(struct section *sec, const struct cpuset *cpus)
{
	char *list = cpuset__list(cpus);

	put_string(sec, list ?: "");
	free(list);
}

/* Each of these writes one section, and tells whether the recording has it. */

static bool write_tracing_data(struct section *sec)
{
	return sec->plan->tracing_data &&
	       fwrite(sec->plan->tracing_data, sec->plan->tracing_data_size, 1, sec->fp);
}

static bool write_build_ids(struct section *sec)
{
	binaries__write_ids(&sec->rec->binaries, sec->fp);
	return true;
}

static bool write_hostname(struct section *sec)
{
	return put_string(sec, sec->machine->uts.nodename);
}

static bool write_osrelease(struct section *sec)
{
	return !sec->plan->guest_arch && put_string(sec, sec->machine->uts.release);
}

static bool write_version(struct section *sec)
{
	return put_string(sec, "autofdo " AUTOFDO_VERSION);
}

static bool write_arch(struct section *sec)
{
	return put_string(sec, sec->plan->guest_arch ?: sec->machine->uts.machine);
}

/* One more than the highest CPU number. */
static int nr_cpus(const struct machine *machine)
{
	int nr = 0;

	cpuset__for_each(&machine->online, cpu)
		nr = cpu + 1;
	return nr;
}

static bool write_nrcpus(struct section *sec)
{
	put_u32(sec, nr_cpus(sec->machine));
	put_u32(sec, cpuset__count(&sec->machine->online));
	return true;
}

static bool write_cpudesc(struct section *sec)
{
	return put_string(sec, sec->plan->guest_arch ? "QEMU" : sec->machine->model_name);
}

static bool write_cpuid(struct section *sec)
{
	const struct machine *machine = sec->machine;
	char text[128];

	snprintf(text, sizeof(text), "%s,%d,%d,%d", machine->vendor, machine->family,
		 machine->model, machine->stepping);
	if (machine->midr)
		snprintf(text, sizeof(text), "0x%016x", machine->midr);
	return !sec->plan->guest_arch && (machine->family || machine->midr) &&
	       put_string(sec, text);
}

/* In KB. */
static void memory_sizes(u64 *total, u64 *unused)
{
	*total = (u64)sysconf(_SC_PHYS_PAGES) * getpagesize() >> 10;
	*unused = (u64)sysconf(_SC_AVPHYS_PAGES) * getpagesize() >> 10;
}

static bool write_total_mem(struct section *sec)
{
	u64 total, unused;

	memory_sizes(&total, &unused);
	put_u64(sec, total);
	return true;
}

static bool write_cmdline(struct section *sec)
{
	u32 argc = 0;

	while (sec->argv && sec->argv[argc])
		argc++;
	put_u32(sec, argc + 1);
	put_string(sec, program_invocation_name);
	for (u32 i = 0; i < argc; i++)
		put_string(sec, sec->argv[i]);
	return true;
}

static bool write_event_desc(struct section *sec)
{
	put_u32(sec, sec->plan->events.nr);
	put_u32(sec, sec->rec->writer.attr_size);
	vec__for_each(&sec->plan->events, event) {
		struct perf_event_attr attr = event->attr;

		attr.size = sec->rec->writer.attr_size;
		fwrite(&attr, attr.size, 1, sec->fp);
		put_u32(sec, event->ids.nr);
		put_string(sec, event->name);
		vec__for_each(&event->ids, id)
			put_u64(sec, *id);
	}
	return true;
}

/* The different lists of siblings that the CPUs' files called @name hold. */
static void put_siblings(struct section *sec, const char *name)
{
	struct strtab lists = {};

	cpuset__for_each(&sec->machine->online, cpu) {
		char *text = file__read_text("%s/devices/system/cpu/cpu%d/topology/%s",
					     sysfs__root(), cpu, name);

		if (text)
			strtab__intern(&lists, text);
		free(text);
	}
	put_u32(sec, lists.strings.nr);
	vec__for_each(&lists.strings, list)
		put_string(sec, *list);
	strtab__exit(&lists);
}

static bool put_topology_id(struct section *sec, int cpu, const char *name)
{
	char *text = file__read_text("%s/devices/system/cpu/cpu%d/topology/%s", sysfs__root(), cpu,
				     name);
	bool known = text;

	put_u32(sec, known ? atoi(text) : -1);
	free(text);
	return known;
}

static bool write_cpu_topology(struct section *sec)
{
	bool known = false;

	put_siblings(sec, "core_siblings_list");
	put_siblings(sec, "thread_siblings_list");
	for (int cpu = 0; cpu < nr_cpus(sec->machine); cpu++) {
		known |= put_topology_id(sec, cpu, "core_id");
		put_topology_id(sec, cpu, "physical_package_id");
	}
	return known;
}

static u64 meminfo_value(const char *text, const char *key)
{
	const char *field = text ? strstr(text, key) : NULL;

	return field ? strtoull(field + strlen(key), NULL, 10) : 0;
}

static bool read_nodes(struct cpuset *nodes)
{
	char *text = file__read_text("%s/devices/system/node/online", sysfs__root());
	bool listed = text && !cpuset__parse(nodes, text, NULL);

	free(text);
	return listed;
}

static bool write_numa_topology(struct section *sec)
{
	struct cpuset nodes;
	u64 total, unused;
	char *text;

	/* A kernel without NUMA lists no nodes, but `perf c2c` needs one. */
	if (!read_nodes(&nodes)) {
		memory_sizes(&total, &unused);
		put_u32(sec, 1);
		put_u32(sec, 0);
		put_u64(sec, total);
		put_u64(sec, unused);
		put_cpus(sec, &sec->machine->online);
		return true;
	}
	put_u32(sec, cpuset__count(&nodes));
	cpuset__for_each(&nodes, node) {
		put_u32(sec, node);
		text = file__read_text("%s/devices/system/node/node%d/meminfo", sysfs__root(),
				       node);
		put_u64(sec, meminfo_value(text, "MemTotal:"));
		put_u64(sec, meminfo_value(text, "MemFree:"));
		free(text);
		text = file__read_text("%s/devices/system/node/node%d/cpulist", sysfs__root(),
				       node);
		put_string(sec, text ?: "");
		free(text);
	}
	return true;
}

/* A bitmap of the blocks of physical memory that @node holds. */
static void put_memory_blocks(struct section *sec, int node)
{
	VEC(u64) words = {};
	struct dirent *entry;
	char path[PATH_MAX];
	unsigned int block;
	DIR *dir;

	snprintf(path, sizeof(path), "%s/devices/system/node/node%d", sysfs__root(), node);
	dir = opendir(path);
	while (dir && (entry = readdir(dir))) {
		if (sscanf(entry->d_name, "memory%u", &block) != 1)
			continue;
		while (words.nr <= block / 64 && vec__add(&words))
			;
		if (block / 64 < words.nr)
			words.v[block / 64] |= 1ULL << block % 64;
	}
	if (dir)
		closedir(dir);
	put_u64(sec, node);
	put_u64(sec, words.nr * 64); /* the node's size, and then the bitmap's */
	put_u64(sec, words.nr * 64);
	vec__for_each(&words, word)
		put_u64(sec, *word);
	vec__exit(&words);
}

static bool write_mem_topology(struct section *sec)
{
	struct cpuset nodes;
	char *block_size;
	u64 sampled = 0;

	vec__for_each(&sec->plan->events, event)
		sampled |= event->attr.sample_type;
	if (!(sampled & PERF_SAMPLE_DATA_SRC) || !read_nodes(&nodes))
		return false;
	block_size = file__read_text("%s/devices/system/memory/block_size_bytes", sysfs__root());
	if (!block_size)
		return false;
	put_u64(sec, 1); /* version */
	put_u64(sec, strtoull(block_size, NULL, 16));
	free(block_size);
	put_u64(sec, cpuset__count(&nodes));
	cpuset__for_each(&nodes, node)
		put_memory_blocks(sec, node);
	return true;
}

static bool write_branch_stack(struct section *sec)
{
	vec__for_each(&sec->plan->events, event)
		if ((event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK) &&
		    !(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
			return true;
	return false;
}

static bool write_pmu_mappings(struct section *sec)
{
	put_u32(sec, sec->machine->pmus.nr);
	vec__for_each(&sec->machine->pmus, pmu) {
		put_u32(sec, pmu->type);
		put_string(sec, pmu->name);
	}
	return sec->machine->pmus.nr;
}

static bool write_group_desc(struct section *sec)
{
	u32 nr = 0;

	for (size_t i = 0; i < sec->plan->events.nr; i++)
		nr += plan__group_size(sec->plan, i) > 1;
	put_u32(sec, nr);
	for (size_t i = 0; i < sec->plan->events.nr; i++) {
		if (plan__group_size(sec->plan, i) < 2)
			continue;
		put_string(sec, "{anon_group}");
		put_u32(sec, i);
		put_u32(sec, plan__group_size(sec->plan, i));
	}
	return nr;
}

static bool write_auxtrace(struct section *sec)
{
	put_u64(sec, sec->rec->spe.index.nr);
	vec__for_each(&sec->rec->spe.index, chunk) {
		put_u64(sec, chunk->offset);
		put_u64(sec, chunk->size);
	}
	return sec->rec->spe.active;
}

static bool write_sample_time(struct section *sec)
{
	put_u64(sec, sec->rec->first_time);
	put_u64(sec, sec->rec->last_time);
	return recording__part_samples(sec->rec) && !sec->rec->spe.active;
}

static void put_caps(struct section *sec, const struct pmu *pmu)
{
	put_u32(sec, pmu->caps.nr);
	vec__for_each(&pmu->caps, cap) {
		put_string(sec, cap->name);
		put_string(sec, cap->text);
	}
}

static bool write_compressed(struct section *sec)
{
	const struct writer *writer = &sec->rec->writer;

	put_u32(sec, 0); /* version */
	put_u32(sec, 1); /* zstd */
	put_u32(sec, writer->opts.compression);
	put_u32(sec, writer->raw_size / (writer->end - writer->data_offset ?: 1));
	put_u32(sec, WRITER_CHUNK_SIZE);
	return writer->opts.compression;
}

static bool write_cpu_pmu_caps(struct section *sec)
{
	const struct pmu *pmu = machine__find_pmu(sec->machine, "cpu");

	if (pmu)
		put_caps(sec, pmu);
	return pmu && pmu->caps.nr;
}

static bool write_hybrid_topology(struct section *sec)
{
	put_u32(sec, sec->machine->nr_core_pmus);
	machine__for_each_core_pmu(sec->machine, pmu) {
		put_string(sec, pmu->name);
		put_cpus(sec, &pmu->cpus);
	}
	return machine__is_hybrid(sec->machine);
}

static bool has_own_caps(const struct pmu *pmu)
{
	return pmu->caps.nr && strcmp(pmu->name, "cpu");
}

static bool write_pmu_caps(struct section *sec)
{
	u32 nr = 0;

	vec__for_each(&sec->machine->pmus, pmu)
		nr += has_own_caps(pmu);
	put_u32(sec, nr);
	vec__for_each(&sec->machine->pmus, pmu) {
		if (!has_own_caps(pmu))
			continue;
		put_caps(sec, pmu);
		put_string(sec, pmu->name);
	}
	return nr;
}

static bool (*const writers[])(struct section *) = {
	[FEATURE_TRACING_DATA] = write_tracing_data,
	[FEATURE_BUILD_ID] = write_build_ids,
	[FEATURE_HOSTNAME] = write_hostname,
	[FEATURE_OSRELEASE] = write_osrelease,
	[FEATURE_VERSION] = write_version,
	[FEATURE_ARCH] = write_arch,
	[FEATURE_NRCPUS] = write_nrcpus,
	[FEATURE_CPUDESC] = write_cpudesc,
	[FEATURE_CPUID] = write_cpuid,
	[FEATURE_TOTAL_MEM] = write_total_mem,
	[FEATURE_CMDLINE] = write_cmdline,
	[FEATURE_EVENT_DESC] = write_event_desc,
	[FEATURE_CPU_TOPOLOGY] = write_cpu_topology,
	[FEATURE_NUMA_TOPOLOGY] = write_numa_topology,
	[FEATURE_BRANCH_STACK] = write_branch_stack,
	[FEATURE_PMU_MAPPINGS] = write_pmu_mappings,
	[FEATURE_GROUP_DESC] = write_group_desc,
	[FEATURE_AUXTRACE] = write_auxtrace,
	[FEATURE_SAMPLE_TIME] = write_sample_time,
	[FEATURE_MEM_TOPOLOGY] = write_mem_topology,
	[FEATURE_COMPRESSED] = write_compressed,
	[FEATURE_CPU_PMU_CAPS] = write_cpu_pmu_caps,
	[FEATURE_HYBRID_TOPOLOGY] = write_hybrid_topology,
	[FEATURE_PMU_CAPS] = write_pmu_caps,
};

void features__init(struct features *features, const struct recording *rec, const char **argv)
{
	for (size_t id = 0; id < ARRAY_SIZE(writers); id++) {
		struct section sec = { NULL, rec, rec->plan, rec->machine, argv };
		struct writer_feature feature = { .id = id };
		bool present;

		if (!writers[id])
			continue;
		sec.fp = xopen_memstream(&feature.data, &feature.size);
		present = writers[id](&sec);
		xclose_memstream(sec.fp);
		if (present)
			vec__push(&features->list, feature);
		else
			free(feature.data);
	}
}

void features__exit(struct features *features)
{
	vec__for_each(&features->list, feature)
		free(feature->data);
	vec__exit(&features->list);
}
