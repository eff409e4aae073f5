// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include "util/base/file.h"
#include "util/base/hashmap.h"
#include "util/record/plan/target.h"

bool pid_list__has(const pid_list *list, pid_t pid)
{
	vec__for_each(list, item)
		if (*item == pid)
			return true;
	return false;
}

void task__list(pid_t pid, pid_list *ids)
{
	char path[64] = "/proc";
	struct dirent *entry;
	DIR *dir;

	if (pid)
		snprintf(path, sizeof(path), "/proc/%d/task", pid);
	dir = opendir(path);
	if (!dir)
		return;
	while ((entry = readdir(dir)))
		if (isdigit(entry->d_name[0]))
			vec__push(ids, atoi(entry->d_name));
	closedir(dir);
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
		vec__push(ids, option == 'p' ? tgid : id);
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

/*
 * Append the descendants of the processes in @family, but neither ourselves nor ours unless we
 * are among those. This reads every process's parent, as not all kernels list a task's children.
 */
static void add_descendants(const struct target *target, struct hashmap *family, pid_list *pids)
{
	pid_list all = {}, parents = {};
	pid_t self = getpid();
	size_t known = 0;

	task__list(0, &all);
	vec__for_each(&all, pid)
		vec__push(&parents, task__status(*pid, "PPid", 10));
	while (known != family->nr) {
		known = family->nr;
		for (size_t i = 0; i < parents.nr; i++)
			if (all.v[i] != self && all.v[i] != target->helper &&
			    hashmap__find(family, parents.v[i], 0) &&
			    !hashmap__find(family, all.v[i], 0)) {
				hashmap__add(family, all.v[i], 0, 0);
				vec__push(pids, all.v[i]);
			}
	}
	vec__exit(&all);
	vec__exit(&parents);
}

void target__processes(const struct target *target, pid_list *pids)
{
	struct hashmap family = {};

	vec__append(pids, target->pids.v, target->pids.nr);
	if (target->workload && !target->delayed) {
		vec__push(pids, target->workload);
		return;
	}
	if (target->workload)
		hashmap__add(&family, getpid(), 0, 0);
	if (target->with_descendants)
		vec__for_each(&target->pids, pid)
			hashmap__add(&family, *pid, 0, 0);
	if (family.nr)
		add_descendants(target, &family, pids);
	hashmap__exit(&family);
}

bool target__names(const struct target *target, pid_t tid)
{
	return tid == target->workload || pid_list__has(&target->tids, tid) ||
	       pid_list__has(&target->pids, task__status(tid, "Tgid", 10));
}

void target__threads(const struct target *target, pid_list *tids)
{
	pid_list pids = {};

	if (target->workload) {
		vec__push(tids, target->workload);
		return;
	}
	target__processes(target, &pids);
	vec__for_each(&pids, pid)
		task__list(*pid, tids);
	vec__exit(&pids);
	vec__append(tids, target->tids.v, target->tids.nr);
}

static bool is_executable(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISREG(st.st_mode) && !access(path, X_OK);
}

bool target__find_command(const struct target *target, char path[PATH_MAX])
{
	const char *name = target->command, *folder = getenv("PATH") ?: "/bin:/usr/bin";

	if (!name)
		return false;
	if (strchr(name, '/'))
		return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_executable(path);
	for (;; folder++) {
		int len = strcspn(folder, ":");

		if (snprintf(path, PATH_MAX, "%.*s%s%s", len, folder, len ? "/" : "", name) <
			    PATH_MAX &&
		    is_executable(path))
			return true;
		folder += len;
		if (!*folder)
			return false;
	}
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
