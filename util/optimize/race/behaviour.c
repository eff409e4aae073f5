// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
#include "util/optimize/race/behaviour.h"

/* It takes this many equal runs to say that the plain build repeats itself. */
#define FEWEST_REPEATS 4

/* The processes of one run. */
struct run {
	struct behaviour *behaviour;
	const struct job *job;
	const struct build *build;
	struct hashmap programs; /* This maps (pid, 0) to the name of a project's program, or NULL. */
	struct hashmap newest_child; /* This maps (pid, 0) to a pid. */
	u64 digest; /* Of the endings, in any order. */
};

static bool run__is_projects(const struct run *run, const char *path)
{
	struct stat st;

	if (run->job->kind == JOB_TIMED)
		return path__below(path, run->job->mirror);
	return !stat(path, &st) && date_of(st.st_ctim) >= run->build->start;
}

static void run__add_start(struct run *run, const struct logged_event *start)
{
	hashmap__get(&run->programs, start->event.pid, 0)->ptr =
		run__is_projects(run, start->path) ? basename(start->path) : NULL;
	hashmap__get(&run->newest_child, start->event.parent, 0)->val = start->event.pid;
}

static void run__add_exit(struct run *run, int pid, int parent, int status)
{
	const struct hashmap_entry *program;
	char *ending;

	pid = pid ?: (int)hashmap__get(&run->newest_child, parent, 0)->val;
	/* A process that has started no program is a fork of its parent. */
	program = hashmap__find(&run->programs, pid, 0) ?: hashmap__find(&run->programs, parent, 0);
	/* Whether a reader has closed its pipe by then is a matter of timing. */
	if (WIFSIGNALED(status))
		status = WTERMSIG(status) == SIGPIPE ? 0 : W_EXITCODE(0, WTERMSIG(status));
	if (program && program->ptr) {
		ending = xasprintf("%d %s", status, (const char *)program->ptr);
		texts__add_once(&run->behaviour->endings, "%s", ending);
		run->digest += status ? digest__of_bytes(ending, strlen(ending)) : 0;
		free(ending);
	}
	hashmap__remove(&run->programs, pid, 0);
}

static bool behaviour__has(const struct behaviour *behaviour, enum aspect aspect, u64 digest)
{
	vec__for_each(&behaviour->digests[aspect], each)
		if (*each == digest)
			return true;
	return false;
}

static void behaviour__add_digest(struct behaviour *behaviour, enum aspect aspect, u64 digest)
{
	if (!behaviour__has(behaviour, aspect, digest))
		vec__push(&behaviour->digests[aspect], digest);
}

void behaviour__add(struct behaviour *behaviour, const struct job *job, const struct build *build)
{
	struct run run = { behaviour, job, .build = build };

	vec__for_each(&job->session.events, logged) {
		const struct event *event = &logged->event;

		if (event->kind == EVENT_START)
			run__add_start(&run, logged);
		else if (event->kind == EVENT_EXIT)
			run__add_exit(&run, event->pid, event->parent, event->status);
	}
	vec__for_each(&job->collected, process)
		run__add_exit(&run, process->pid, getpid(), process->status);
	hashmap__exit(&run.programs);
	hashmap__exit(&run.newest_child);
	if (job->kind != JOB_TIMED)
		return;
	behaviour->nr_runs++;
	behaviour__add_digest(behaviour, ASPECT_ENDINGS, run.digest);
	behaviour__add_digest(behaviour, ASPECT_OUTPUT, digest__of_file(job->command.out));
	behaviour__add_digest(behaviour, ASPECT_ERRORS, digest__of_file(job->command.log));
}

static int fail_with_ending(const char *ending, const char *what, const char *more,
			    struct error *err)
{
	char *name;
	int status = strtol(ending, &name, 10);

	if (WIFSIGNALED(status))
		return error__set(err, -ECHILD, "in %s,%s was killed by signal %d (%s)%s", what,
				  name, WTERMSIG(status), strsignal(WTERMSIG(status)), more);
	return error__set(err, -ECHILD, "in %s,%s ended with exit status %d%s", what, name,
			  WEXITSTATUS(status), more);
}

int behaviour__check_crashes(const struct behaviour *behaviour, const char *what, struct error *err)
{
	vec__for_each(&behaviour->endings, ending) {
		int status = strtol(*ending, NULL, 10),
		    sig = WIFSIGNALED(status) ? WTERMSIG(status) : 0;

		if (sig == SIGSEGV || sig == SIGABRT || sig == SIGILL || sig == SIGBUS ||
		    sig == SIGFPE || sig == SIGTRAP || sig == SIGSYS)
			return fail_with_ending(*ending, what, "", err);
	}
	return 0;
}

/* A test may give its programs random names, which are then compared by their status alone. */
static bool behaviour__expects(const struct behaviour *plain, const char *ending)
{
	bool has_name = false, has_status = false;

	vec__for_each(&plain->endings, known) {
		has_name |= !strcmp(strchr(*known, ' '), strchr(ending, ' '));
		has_status |= strtol(*known, NULL, 10) == strtol(ending, NULL, 10);
	}
	return has_name ? texts__has(&plain->endings, ending) : has_status || *ending == '0';
}

static bool behaviour__repeats(const struct behaviour *behaviour, enum aspect aspect)
{
	return behaviour->nr_runs >= FEWEST_REPEATS && behaviour->digests[aspect].nr == 1;
}

static bool behaviour__ever_differs(const struct behaviour *behaviour,
				    const struct behaviour *plain, enum aspect aspect)
{
	return behaviour->nr_runs && behaviour__repeats(plain, aspect) &&
	       (behaviour->digests[aspect].nr > 1 ||
		behaviour->digests[aspect].v[0] != plain->digests[aspect].v[0]);
}

int behaviour__check_endings(const struct behaviour *behaviour, const struct behaviour *plain,
			     const char *what, struct error *err)
{
	vec__for_each(&behaviour->endings, ending)
		if (!behaviour__expects(plain, *ending))
			return fail_with_ending(*ending, what, ", unlike the plain build's", err);
	if (behaviour__ever_differs(behaviour, plain, ASPECT_ENDINGS))
		return error__set(
			err, -ECHILD,
			"in %s, its programs fail more or less often than the plain build's", what);
	return 0;
}

bool behaviour__prints_otherwise(const struct behaviour *behaviour, const struct behaviour *plain)
{
	/* Tools such as Cargo put rounded times on standard error, which may repeat by chance. */
	return behaviour__ever_differs(behaviour, plain, ASPECT_OUTPUT) ||
	       (behaviour__ever_differs(behaviour, plain, ASPECT_ERRORS) &&
		!behaviour__has(behaviour, ASPECT_ERRORS, plain->digests[ASPECT_ERRORS].v[0]));
}

void behaviour__exit(struct behaviour *behaviour)
{
	texts__exit(&behaviour->endings);
	for (int aspect = 0; aspect < NR_ASPECTS; aspect++)
		vec__exit(&behaviour->digests[aspect]);
}
