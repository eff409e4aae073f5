// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "tests/tests.h"
#include "util/record/pmu/machine.h"

#define DEVICES "sys/bus/event_source/devices/"

static int test__cpu_lists(void)
{
	static const char *const bad[] = { "a",	   "3-1", "1,,2",
					   "1-",   "-1",  "1 2",
					   "8192", "1;2", "99999999999999999999" };
	struct cpuset set, again;
	struct error err;
	char *list;

	TEST_ASSERT_OK(cpuset__parse(&set, " 8191, 0-3 ,63-65,2\r\n", &err), &err);
	TEST_ASSERT_STR(cpuset__text(&set).str, "0-3,63-65,8191");
	TEST_ASSERT_EQUAL(cpuset__count(&set), 8);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		TEST_ASSERT_EQUAL(cpuset__parse(&set, bad[i], &err), -EINVAL);

	/* Messages cut a long list short; the whole form reads back the same. */
	set = (struct cpuset){};
	for (int cpu = 0; cpu < CPUSET_MAX; cpu += 2)
		cpuset__add(&set, cpu);
	TEST_ASSERT_HAS(cpuset__text(&set).str, "...");
	list = cpuset__list(&set);
	TEST_ASSERT_OK(cpuset__parse(&again, list, &err), &err);
	TEST_ASSERT(cpuset__equal(&set, &again));
	free(list);
	return TEST_OK;
}

static int test__formats(void)
{
	static const char *const bad[] = { "",		"config",    "config:",
					   "config9:0", "config:64", "config:7-0" };
	struct perf_event_attr attr = { .config = 0xff00ff };
	struct error err;

	TEST_ASSERT_OK(pmu_format__set("config:0-7,32-35", 0x1a0, &attr, &err), &err);
	TEST_ASSERT_EQUAL(attr.config, 0x100ff00a0);
	TEST_ASSERT_OK(pmu_format__set("config1:0-63", ~0ULL, &attr, &err), &err);
	TEST_ASSERT_EQUAL(attr.config1, ~0ULL);
	TEST_ASSERT_EQUAL(pmu_format__set("config2:4", 2, &attr, &err), -ERANGE);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		TEST_ASSERT_EQUAL(pmu_format__set(bad[i], 0, &attr, &err), -EBADMSG);
	return TEST_OK;
}

static int test__machine(void)
{
	static const char *const files[][2] = {
		{ "sys/devices/system/cpu/online", "0-5\n" },
		{ DEVICES "a_small/type", "10\n" },
		{ DEVICES "a_small/cpus", "4-7\n" },
		{ DEVICES "b_big/type", "4\n" },
		{ DEVICES "b_big/cpus", "0-3\n" },
		{ DEVICES "b_big/caps/branches", "32\n" },
		{ DEVICES "broken/type", "four\n" },
		{ DEVICES "power/type", "12\n" },
		{ DEVICES "power/cpumask", "0\n" },
		{ "proc/sys/kernel/perf_event_paranoid", "-1\n" },
		{ "proc/cpuinfo", "model name\t: Some CPU\nmodel\t\t: 183\n\nmodel\t\t: 1\n" },
	};
	struct machine machine;
	struct error err;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		test__write_file(files[i][0], files[i][1], strlen(files[i][1]));
	setenv("SYSFS_PATH", "sys", 1);
	setenv("PROCFS_PATH", "proc", 1);
	TEST_ASSERT_OK(machine__init(&machine, arch__host(), &err), &err);
	TEST_ASSERT_EQUAL(machine.pmus.nr, 3);
	TEST_ASSERT_EQUAL(machine.nr_core_pmus, 2);
	TEST_ASSERT_STR(machine.pmus.v[0].name, "b_big");
	TEST_ASSERT_EQUAL(pmu__cap(&machine.pmus.v[0], "branches"), 32);
	TEST_ASSERT_STR(cpuset__text(&machine.pmus.v[1].cpus).str, "4-5");
	TEST_ASSERT(machine.pmus.v[2].shared);
	TEST_ASSERT_EQUAL(machine.paranoid, -1);
	TEST_ASSERT_EQUAL(machine.model, 183);
	TEST_ASSERT_STR(machine.model_name, "Some CPU");
	machine__exit(&machine);

	test__write_file(files[0][0], "all\n", 4);
	TEST_ASSERT_EQUAL(machine__init(&machine, arch__host(), &err), -EINVAL);
	TEST_ASSERT_HAS(err.msg, "cpu/online: 'all'");
	return TEST_OK;
}

DEFINE_SUITE(pmu_sysfs, "PMUs in sysfs", TEST_CASE("CPU lists", cpu_lists),
	     TEST_CASE("formats", formats), TEST_CASE("a whole machine", machine));
