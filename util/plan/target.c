// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include "util/base/file.h"
#include "util/plan/target.h"

int task__list(pid_t pid, pid_list *ids)
{
	char path[64] = "/proc";
	struct dirent *entry;
	int ret = 0;
	DIR *dir;

	if (pid)
		snprintf(path, sizeof(path), "/proc/%d/task", pid);
	dir = opendir(path);
	if (!dir)
		return 0;
	while (!ret && (entry = readdir(dir)))
		if (isdigit(entry->d_name[0]))
			ret = vec__push(ids, atoi(entry->d_name));
	closedir(dir);
	return ret;
}

long long task__status(pid_t tid, const char *key, int base)
{
	char label[32], *field, *text = file__read_text("/proc/%d/status", tid);
	int len = snprintf(label, sizeof(label), "\n%s:", key);
	long long val;

	field = text ? strstr(text, label) : NULL;
	val = field ? (long long)strtoull(field + len, NULL, base) : -1;
	free(text);
	return val;
}

static bool task__runs(pid_t tid)
{
	char *text = file__read_text("/proc/%d/stat", tid);
	const char *state = text ? strrchr(text, ')') : NULL;
	bool runs = state && state[1] && !strchr("ZX", state[2]);

	free(text);
	return runs;
}

static int parse_ids(const char *text, char option, pid_list *ids, struct error *err)
{
	for (const char *pos = text; pos && *pos; pos += strspn(pos, ", \t\r\n")) {
		char *end;
		long id = strtol(pos, &end, 10), tgid;

		if (end == pos || id <= 0 || id > INT_MAX || !strchr(", \t\r\n", *end))
			return error__set(err, -EINVAL,
					  "-%c %s: give ids with commas between, as in 12,34",
					  option, text);
		tgid = task__status(id, "Tgid", 10);
		if (tgid < 0)
			return error__set(err, -ESRCH,
					  "-%c %ld: no such %s is running; check the id with ps",
					  option, id, option == 'p' ? "process" : "thread");
		if (vec__push(ids, option == 'p' ? tgid : id))
			return error__nomem(err);
		pos = end;
	}
	if (text && !ids->nr)
		return error__set(err, -EINVAL, "-%c is empty; give the id of a running task",
				  option);
	return 0;
}

bool target__settle(struct target *target, bool has_command)
{
	if (has_command || target->pid_text || target->tid_text)
		return true;
	target->system_wide |= !!target->cpu_text;
	return target->system_wide;
}

int target__parse(struct target *target, struct error *err)
{
	if (target->system_wide && (target->pid_text || target->tid_text))
		return error__set(err, -EINVAL,
				  "-a takes in every task; leave out -a, or -p and -t");
	return parse_ids(target->pid_text, 'p', &target->pids, err) ?:
		       parse_ids(target->tid_text, 't', &target->tids, err);
}

void target__exit(struct target *target)
{
	vec__exit(&target->pids);
	vec__exit(&target->tids);
}

int target__cpus(const struct target *target, const struct cpuset *online, struct cpuset *cpus,
		 struct error *err)
{
	struct cpuset missing;

	*cpus = *online;
	if (!target->cpu_text)
		return 0;
	if (cpuset__parse(cpus, target->cpu_text, err)) {
		error__prefix(err, "-C: ");
		return -EINVAL;
	}
	missing = *cpus;
	cpuset__subtract(&missing, online);
	if (!cpuset__count(cpus) || cpuset__count(&missing))
		return error__set(err, -EINVAL,
				  "-C '%s': choose among the CPUs that are online, %s",
				  target->cpu_text, cpuset__text(online).str);
	return 0;
}

int target__threads(const struct target *target, pid_list *tids)
{
	if (target->workload)
		return vec__push(tids, target->workload);
	vec__for_each(&target->pids, pid)
		if (task__list(*pid, tids))
			return -ENOMEM;
	return vec__append(tids, target->tids.v, target->tids.nr);
}

bool target__alive(const struct target *target)
{
	/* A main thread that has exited stays a zombie while the others run. */
	vec__for_each(&target->pids, pid)
		if (task__runs(*pid) || task__status(*pid, "Threads", 10) > 1)
			return true;
	vec__for_each(&target->tids, tid)
		if (task__runs(*tid))
			return true;
	return false;
}
