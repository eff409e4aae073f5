// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "tests/tests.h"
#include "util/record/events/parse.h"
#include "util/record/pmu/event.h"
#include "util/record/events/vendor-events.h"

static struct machine machine;
static event_list list;

/* A hybrid machine, on which only the big cores list "aux". */
static void set_up(void)
{
	static const char *const files[][2] = {
		{ "big/type", "4" },
		{ "big/cpus", "0-3" },
		{ "big/format/event", "config:0-7,32-35" },
		{ "big/format/umask", "config:8-15" },
		{ "big/format/inv", "config:23" },
		{ "big/format/ldlat", "config1:0-15" },
		{ "big/events/loads", "event=0xcd,umask=0x1,ldlat=3" },
		{ "big/events/aux", "event=3" },
		{ "big/events/aux.scale", "4" },
		{ "big/events/broken", "nothing=1" },
		{ "small/type", "10" },
		{ "small/cpus", "4-7" },
		{ "small/format/event", "config:0-7" },
		{ "small/events/loads", "event=0xd0" },
	};
	struct error err;
	char path[128];

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		snprintf(path, sizeof(path), "bus/event_source/devices/%s", files[i][0]);
		test__write_file(path, files[i][1], strlen(files[i][1]));
	}
	test__write_file("devices/system/cpu/online", "0-7", 3);
	setenv("SYSFS_PATH", ".", 1);
	vendor_events__set_perf(NULL);
	TEST_ASSERT_OK(machine__init(&machine, arch__host(), &err), &err);
	machine.arch = arch__by_name("x86_64");
}

static const struct event *parse(const char *text, size_t nr)
{
	struct error err;

	list.nr = 0;
	TEST_ASSERT_OK(event_list__parse(&list, &machine, text, &err), &err);
	TEST_ASSERT_EQUAL(list.nr, nr);
	return list.v;
}

static int test__encodings(void)
{
	static const struct {
		const char *text;
		u32 type;
		u64 config, config1;
	} cases[] = {
		{ "big/event=0x1a0,umask=30,inv/", 4, 0x100801ea0, 0 },
		{ " big/ event = 0XC4 , umask=0x20 /u \r\n", 4, 0x20c4, 0 },
		{ "big/event=010/", 4, 10, 0 },
		{ "big/loads/", 4, 0x1cd, 3 },
		{ "big/ldlat=32,LOADS/", 4, 0x1cd, 32 },
		{ "big/config=0x123,config1=7/", 4, 0x123, 7 },
		{ "small/r1a8/", 10, 0x1a8, 0 },
		{ "small/instructions/", PERF_TYPE_HARDWARE, 0xa00000001, 0 },
		{ "small/dTLB-store-misses/", PERF_TYPE_HW_CACHE, 0xa00010103, 0 },
		{ "big/branch-misses/", PERF_TYPE_HARDWARE, 0x400000005, 0 },
		{ "big/branch-load-misses/", PERF_TYPE_HW_CACHE, 0x400010005, 0 },
		{ "aux", 4, 3, 0 },
		{ "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 0 },
		{ "ibs_op/cnt_ctl=1/", EVENT_TYPE_ABSENT, 0, 0 },
	};

	set_up();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct event *event = parse(cases[i].text, 1);

		printf("%s\n", cases[i].text);
		TEST_ASSERT_EQUAL(event->attr.type, cases[i].type);
		TEST_ASSERT_EQUAL(event->attr.config, cases[i].config);
		TEST_ASSERT_EQUAL(event->attr.config1, cases[i].config1);
	}
	TEST_ASSERT(parse("aux", 1)->scale == 4);
	TEST_ASSERT_STR(parse("big/aux,name='a,b'/u", 1)->name, "a,b");
	TEST_ASSERT_EQUAL(parse("cpu-clock/period=77/", 1)->attr.sample_period, 77);
	return TEST_OK;
}

static int test__groups(void)
{
	const struct event *event;

	set_up();
	event = parse("{cycles:pp,loads}:u,cs:k", 5);
	TEST_ASSERT_STR(event[0].name, "big/cycles/pp");
	TEST_ASSERT_EQUAL(event[0].attr.precise_ip, 2);
	TEST_ASSERT(event[1].member && event[1].attr.exclude_kernel && !event[1].attr.precise_ip);
	TEST_ASSERT(!event[2].member && event[3].member && !event[4].member);
	TEST_ASSERT_EQUAL(event[3].attr.config, 0xd0);
	TEST_ASSERT_STR(cpuset__text(&event[3].cpus).str, "4-7");
	TEST_ASSERT(event[4].attr.exclude_user && !event[4].attr.exclude_kernel);

	/* A group stays on the one PMU that it names, or that has its events. */
	TEST_ASSERT_STR(parse("{r1,small/loads/}", 2)->pmu->name, "small");
	event = parse("{big/aux/,big/loads/P}:D", 2);
	TEST_ASSERT(event[0].attr.pinned && !event[1].attr.pinned && event[1].best_precision);
	parse("{aux,cycles}", 2);
	return TEST_OK;
}

static int test__errors(void)
{
	/* '@' marks the place that the error must point at. */
	static const char *const cases[][2] = {
		{ "@", "expected an event" },
		{ "cycles,@", "expected an event" },
		{ "cycles,@cylces:u", "unknown event 'cylces'" },
		{ "@bug/event=1/", "unknown PMU 'bug'; this machine has big, small" },
		{ "big/event=1,@umsk=2/", "the terms here are event, inv, ldlat, umask" },
		{ "big/umask=@0x100/", "the most is 0xff" },
		{ "big/event=@c4/", "needs a 64-bit number" },
		{ "big/event=@-1/", "needs a 64-bit number" },
		{ "big/config=@0x10000000000000000/", "needs a 64-bit number" },
		{ "big/period=@0/", "above 0" },
		{ "big/event=1@", "closing '/'" },
		{ "big/@broken/", "makes no sense" },
		{ "{cycles,cs@", "closing '}'" },
		{ "{cycles,@{cs}}", "expected an event" },
		{ "cycles@}", "expected ',' or the end" },
		{ "cycles @cs", "expected ',' or the end" },
		{ "cycles:u@x", "unknown modifier" },
		{ "cycles:ppp@p", "the most precise" },
		{ "cycles:@", "expected modifiers" },
	};
	char text[64], shown[160];
	struct error err;

	set_up();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int place = strcspn(cases[i][0], "@");

		snprintf(text, sizeof(text), "%.*s%s", place, cases[i][0], cases[i][0] + place + 1);
		snprintf(shown, sizeof(shown), "\n  %s\n  %*s^", text, place, "");
		TEST_ASSERT_EQUAL(event_list__parse(&list, &machine, text, &err), -EINVAL);
		TEST_ASSERT_HAS(err.msg, cases[i][1]);
		TEST_ASSERT_HAS(err.msg, shown);
		TEST_ASSERT_EQUAL(list.nr, 0);
	}
	return TEST_OK;
}

static int test__limits(void)
{
	static char text[3 * (EVENT_LIST_MAX + 1) + 1];
	struct error err;

	set_up();
	memset(text, 'x', sizeof(text) - 1);
	TEST_ASSERT_EQUAL(event_list__parse(&list, &machine, text, &err), -EINVAL);
	TEST_ASSERT_HAS(err.msg, "longer than 127 characters");
	for (size_t i = 0; i < sizeof(text) - 1; i++)
		text[i] = "cs,"[i % 3];
	TEST_ASSERT_EQUAL(event_list__parse(&list, &machine, text, &err), -EINVAL);
	TEST_ASSERT_HAS(err.msg, "more than 4096 events");
	TEST_ASSERT_HAS(err.msg, "^");
	return TEST_OK;
}

/* Print an attribute with those fields that are not 0, in the style of perf 6.1 or of 6.12. */
static void print_attr(FILE *fp, u32 type, const u64 *configs, bool pinned)
{
	static const char *const labels[] = { "config", "{ bp_addr, config1 }",
					      "{ bp_len, config2 }" };
	bool described = random() % 2;

	fprintf(fp, "----------\nperf_event_attr:\n  %-32s %u%s\n", "type", type,
		described ? " (cpu)" : "");
	for (int i = 0; i < 3; i++)
		if (configs[i])
			fprintf(fp, "  %-32s %#" PRIx64 "%s\n", labels[i], configs[i],
				described && !i ? " (some.name)" : "");
	fprintf(fp, "%s----------\nsys_perf_event_open failed, error -13\n",
		pinned ? "  pinned                           1\n" : "");
}

static int test__perf_output(void)
{
	set_up();
	srandom(1);
	for (int round = 0; round < 300; round++) {
		const struct pmu *pmu = &machine.pmus.v[random() % 2];
		struct vendor_events events = {};
		u64 configs[3], other[] = { 1, 2, 3 };
		FILE *fp = fopen("printed", "w+e");
		char text[160];

		for (int i = 0; i < 3; i++)
			configs[i] = random() % 3 ? (u64)random() << random() % 34 : 0;
		print_attr(fp, pmu->type, other, false);
		print_attr(fp, PERF_TYPE_SOFTWARE, other, true);
		print_attr(fp, pmu->type, configs, true);
		print_attr(fp, pmu->type, other, true);
		rewind(fp);
		vendor_events__read(&events, &machine, "some.name", fp);
		TEST_ASSERT_EQUAL(events.list.nr, 1);
		snprintf(text, sizeof(text), "%s/%s/", pmu->name,
			 vendor_events__find(&events, pmu, "SOME.NAME"));
		TEST_ASSERT_EQUAL(parse(text, 1)->attr.config, configs[0]);
		TEST_ASSERT_EQUAL(list.v->attr.config1, configs[1]);
		TEST_ASSERT_EQUAL(list.v->attr.config2, configs[2]);
		vendor_events__exit(&events);
		fclose(fp);
	}
	return TEST_OK;
}

static int test__pmu_names(void)
{
	static const char *const files[][2] = {
		{ "uncore_imc_0", "20" }, { "uncore_imc_1", "21" }, { "uncore_imc_free_0", "22" },
		{ "smmu_100020", "23" },  { "cpum_cf", "24" },
	};
	struct error err;
	char path[128];

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		snprintf(path, sizeof(path), "bus/event_source/devices/%s/type", files[i][0]);
		test__write_file(path, files[i][1], strlen(files[i][1]));
	}
	set_up();
	TEST_ASSERT_EQUAL(parse("uncore_imc/config=1/", 2)[0].attr.type, 20);
	TEST_ASSERT_EQUAL(parse("imc/config=1/", 2)[1].attr.type, 21);
	TEST_ASSERT_EQUAL(strcmp(list.v[1].name, "uncore_imc_1/config=1/"), 0);
	TEST_ASSERT_EQUAL(parse("imc_1/config=1/", 1)->attr.type, 21);
	TEST_ASSERT_EQUAL(parse("smmu/config=1/", 1)->attr.type, 23);
	TEST_ASSERT_EQUAL(event_list__parse(&list, &machine, "cpum/config=1/", &err), -EINVAL);
	return TEST_OK;
}

DEFINE_SUITE(pmu_events, "event syntax", TEST_CASE("encodings", encodings),
	     TEST_CASE("a PMU's name may lack its number", pmu_names),
	     TEST_CASE("groups and modifiers", groups),
	     TEST_CASE("errors point at their place", errors), TEST_CASE("limits", limits),
	     TEST_CASE("random encodings are read from perf's output", perf_output));
