// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include "util/base/strbuf.h"
#include "util/record/pmu/cpuset.h"

#define WORD_BITS (8 * (int)sizeof(long))
#define BLANKS " \t\r\n"

void cpuset__add(struct cpuset *set, int cpu)
{
	set->bits[cpu / WORD_BITS] |= 1UL << cpu % WORD_BITS;
}

void cpuset__remove(struct cpuset *set, int cpu)
{
	set->bits[cpu / WORD_BITS] &= ~(1UL << cpu % WORD_BITS);
}

bool cpuset__has(const struct cpuset *set, int cpu)
{
	return cpu >= 0 && cpu < CPUSET_MAX && set->bits[cpu / WORD_BITS] >> cpu % WORD_BITS & 1;
}

int cpuset__count(const struct cpuset *set)
{
	int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(set->bits); i++)
		count += __builtin_popcountl(set->bits[i]);
	return count;
}

bool cpuset__equal(const struct cpuset *set, const struct cpuset *other)
{
	return !memcmp(set, other, sizeof(*set));
}

int cpuset__next(const struct cpuset *set, int cpu)
{
	for (cpu++; cpu < CPUSET_MAX; cpu += WORD_BITS - cpu % WORD_BITS) {
		unsigned long rest = set->bits[cpu / WORD_BITS] >> cpu % WORD_BITS;

		if (rest)
			return cpu + __builtin_ctzl(rest);
	}
	return -1;
}

void cpuset__and(struct cpuset *set, const struct cpuset *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->bits); i++)
		set->bits[i] &= other->bits[i];
}

void cpuset__or(struct cpuset *set, const struct cpuset *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->bits); i++)
		set->bits[i] |= other->bits[i];
}

void cpuset__subtract(struct cpuset *set, const struct cpuset *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->bits); i++)
		set->bits[i] &= ~other->bits[i];
}

/* Step *@pos past a CPU number and the blanks around it; -1 if there is none. */
static int take_cpu(const char **pos)
{
	const char *start = *pos + strspn(*pos, BLANKS);
	unsigned long cpu;
	char *end;

	if (!isdigit((unsigned char)*start))
		return -1;
	cpu = strtoul(start, &end, 10);
	*pos = end + strspn(end, BLANKS);
	return cpu < CPUSET_MAX ? (int)cpu : -1;
}

int cpuset__parse(struct cpuset *set, const char *list, struct error *err)
{
	const char *pos = list + strspn(list, BLANKS);

	*set = (struct cpuset){};
	while (*pos) {
		int first = take_cpu(&pos), last = first;

		if (*pos == '-') {
			pos++;
			last = take_cpu(&pos);
		}
		if (first < 0 || last < first || (*pos && *pos++ != ','))
			return error__set(err, -EINVAL,
					  "'%.200s' is not a list of CPUs below %d, such as 0-3,8",
					  list, CPUSET_MAX);
		while (first <= last)
			cpuset__add(set, first++);
	}
	return 0;
}

char *cpuset__list(const struct cpuset *set)
{
	struct strbuf list = {};

	cpuset__for_each(set, cpu) {
		int first = cpu;

		while (cpuset__has(set, cpu + 1))
			cpu++;
		strbuf__addf(&list, "%s%d", list.nr ? "," : "", first);
		if (cpu > first)
			strbuf__addf(&list, "-%d", cpu);
	}
	return strbuf__detach(&list);
}

struct cpuset_text cpuset__text(const struct cpuset *set)
{
	static const char more[] = "...";
	char *list = cpuset__list(set);
	struct cpuset_text text;

	if (snprintf(text.str, sizeof(text.str), "%s", list ?: more) >= (int)sizeof(text.str))
		memcpy(text.str + sizeof(text.str) - sizeof(more), more, sizeof(more));
	free(list);
	return text;
}

int cpuset__get_affinity(struct cpuset *set, pid_t tid)
{
	return sched_getaffinity(tid, sizeof(*set), (cpu_set_t *)set) ? error__last() : 0;
}

int cpuset__set_affinity(const struct cpuset *set, pid_t tid)
{
	return sched_setaffinity(tid, sizeof(*set), (const cpu_set_t *)set) ? error__last() : 0;
}
