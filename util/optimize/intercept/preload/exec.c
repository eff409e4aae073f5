// SPDX-License-Identifier: GPL-2.0
/* Wraps the calls that start a program: passes the session on, and may start another program. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include "util/optimize/intercept/preload/preload.h"

#define C_COMPILERS                                                                              \
	"cc:c++:*-cc:*-c++:gcc:*-gcc:gcc-[0-9]*:*-gcc-[0-9]*:g++:*-g++:g++-[0-9]*:*-g++-[0-9]*:" \
	"gfortran:*-gfortran:gfortran-[0-9]*:*-gfortran-[0-9]*:"                                 \
	"clang:*-clang:clang-[0-9]*:clang++:*-clang++:clang++-[0-9]*"
#define OTHER_TOOLS "rustc:go:ccache:sccache*:distcc:icecc"
/* The dynamic linker's path and Go's note lie within this many bytes from a program's start. */
#define HEAD_BYTES 4096

/* One call of the exec or posix_spawn families. */
struct request {
	const char *file;
	char *const *argv, *const *envp;
	bool searches; /* A file without a slash is looked for in PATH. */
	pid_t *pid; /* This and the next two are for posix_spawn(). It is NULL for exec. */
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
};

/* What is to run. */
struct target {
	char path[PATH_MAX]; /* It is empty if the program was not found. */
	bool is_redirected; /* ->path is the copy of the program that was asked for. */
	bool is_tool; /* The launcher runs instead. */
	bool is_go; /* It is written in Go. */
	bool is_foreign; /* It is for another CPU or C library, and so cannot load this library. */
};

/* These are looked up in advance, as dlsym() is not safe after vfork(). */
static __typeof__(execve) *next_execve, *next_execvpe;
static __typeof__(posix_spawn) *next_spawn, *next_spawnp;

static __attribute__((constructor(101))) void find_next(void)
{
	next_execve = NEXT(execve);
	next_execvpe = NEXT(execvpe);
	next_spawn = NEXT(posix_spawn);
	next_spawnp = NEXT(posix_spawnp);
}

bool is_listed(const char *name, const char *patterns)
{
	for (char *rest = strdupa(patterns); rest;)
		if (!fnmatch(strsep(&rest, ":"), name, 0))
			return true;
	return false;
}

static size_t count(char *const *list)
{
	size_t nr = 0;

	while (list && list[nr])
		nr++;
	return nr;
}

static const char *value_of(const char *entry, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(entry, name, length) && entry[length] == '=' ? entry + length + 1 : NULL;
}

static const char *find_value(char *const *envp, const char *name)
{
	for (; envp && *envp; envp++)
		if (value_of(*envp, name))
			return *envp + strlen(name) + 1;
	return "";
}

static bool find_program(const struct request *request, char *real, struct stat *st)
{
	const char *folders = find_value(environ, "PATH");
	char path[PATH_MAX];

	if (!request->searches || strchr(request->file, '/'))
		return !real_stat(AT_FDCWD, request->file, st, 0) && realpath(request->file, real);
	for (const char *end; *folders; folders = end + !!*end) {
		end = strchrnul(folders, ':');
		if (snprintf(path, sizeof(path), "%.*s%s%s", (int)(end - folders), folders,
			     end > folders ? "/" : "", request->file) < PATH_MAX &&
		    !real_stat(AT_FDCWD, path, st, 0) && S_ISREG(st->st_mode) &&
		    !access(path, X_OK))
			return realpath(path, real);
	}
	return false;
}

static bool is_tool(const char *program, const struct stat *st)
{
	if (process.position == IN_COMPILER || date_of(st->st_ctim) >= process.session->own_since)
		return false;
	if (!is_listed(basename(program), C_COMPILERS) &&
	    (process.position == IN_RUSTC || !is_listed(basename(program), OTHER_TOOLS)))
		return false;
	/* Another user could not write the journal. */
	return !faccessat(AT_FDCWD, process.session->work, W_OK, AT_EACCESS);
}

static void target__find(struct target *target, const struct request *request)
{
	extern const Elf64_Ehdr __ehdr_start;
	union {
		Elf64_Ehdr elf;
		char bytes[HEAD_BYTES];
	} head = {};
	struct stat st;
	int fd;

	if (!find_program(request, target->path, &st)) {
		*target->path = '\0';
		return;
	}
	fd = real_open(target->path, O_RDONLY);
	if (fd >= 0) {
		syscall(SYS_read, fd, &head, sizeof(head));
		real_close(fd);
	}
	/* A script that wraps a compiler is left to start the real one. */
	if (!memcmp(head.bytes, ELFMAG, SELFMAG)) {
		target->is_tool = is_tool(target->path, &st);
		target->is_go = memmem(head.bytes, sizeof(head), GO_NOTE, sizeof(GO_NOTE));
		target->is_foreign = head.elf.e_ident[EI_CLASS] != ELFCLASS64 ||
				     head.elf.e_machine != __ehdr_start.e_machine ||
				     memmem(head.bytes, sizeof(head), "/ld-musl-", 9);
	}
	log_read(&st, target->path, -1);
	target->is_redirected = find_redirection(&st, target->path, -1, target->path);
	if (target->is_redirected)
		log_redirection();
}

static void log_start(pid_t pid, pid_t parent, const char *program)
{
	if (session_has(SESSION_LOGS_PROCESSES))
		log_event((struct event){ .kind = EVENT_START, .pid = pid, .parent = parent },
			  program);
}

static int request__run(const struct request *request)
{
	find_next();
	if (!request->pid)
		return (request->searches ? next_execvpe : next_execve)(
			request->file, request->argv, request->envp);
	return (request->searches ? next_spawnp : next_spawn)(request->pid, request->file,
							      request->actions, request->attributes,
							      request->argv, request->envp);
}

/* Write the variable @name to @entry, with @library at the end of its list unless it is in it. */
static char *add_library(char *entry, const char *name, const char *list, const char *library)
{
	char *end = stpcpy(stpcpy(stpcpy(entry, name), "="), list);

	if (!strstr(list, library))
		stpcpy(stpcpy(end, *list ? ":" : ""), library);
	return entry;
}

static int request__run_in_session(struct request request, const struct session_header *session,
				   const struct target *target)
{
	const char *preloads = find_value(request.envp, "LD_PRELOAD");
	const char *audits = find_value(request.envp, "LD_AUDIT");
	bool preloads_us = !target->is_tool && !target->is_foreign;
	bool audits_us = preloads_us && session_has(SESSION_AUDITS);
	char preload[strlen(preloads) + 2 * SESSION_PATH_MAX];
	char audit[strlen(audits) + 2 * SESSION_PATH_MAX], own[2 * SESSION_PATH_MAX];
	/* Go starts programs without these wrappers, so it finds a go that is a shell script. */
	bool shims_go = preloads_us && target->is_go && *session->go_shim;
	char path[strlen(find_value(request.envp, "PATH")) + 2 * SESSION_PATH_MAX];
	char *envp[count(request.envp) + 5], *argv[count(request.argv) + 4], **end = envp;

	for (char *const *entry = request.envp; entry && *entry; entry++)
		if (!value_of(*entry, SESSION_VARIABLE) &&
		    !(preloads_us && value_of(*entry, "LD_PRELOAD")) &&
		    !(audits_us && value_of(*entry, "LD_AUDIT")) &&
		    !(shims_go && value_of(*entry, "PATH")))
			*end++ = *entry;
	snprintf(own, sizeof(own), SESSION_VARIABLE "=%c%s", process.position, process.path);
	if (preloads_us || target->is_tool)
		*end++ = own;
	if (preloads_us)
		*end++ = add_library(preload, "LD_PRELOAD", preloads, session->preload);
	if (audits_us)
		*end++ = add_library(audit, "LD_AUDIT", audits, session->audit);
	if (shims_go) {
		snprintf(path, sizeof(path), "PATH=%s:%s", session->go_shim,
			 find_value(request.envp, "PATH"));
		*end++ = path;
	}
	*end = NULL;
	request.envp = envp;

	if (target->is_redirected)
		request.file = target->path;
	if (target->is_tool) {
		argv[0] = "perf-autofdo";
		argv[1] = LAUNCH_OPTION;
		argv[2] = (char *)target->path;
		for (size_t i = 0; i <= count(request.argv); i++)
			argv[3 + i] = request.argv ? request.argv[i] : NULL;
		request.argv = argv;
		request.file = session->self;
	}
	return request__run(&request);
}

static int request__start(struct request request)
{
	const struct session_header *session = process.session;
	struct target target = {};
	int ret, saved = errno;

	if (!session || !session_is_running()) {
		errno = saved;
		return request__run(&request);
	}
	target__find(&target, &request);
	if (!request.pid)
		log_start(getpid(), getppid(), target.path);
	ret = request__run_in_session(request, session, &target);
	if (request.pid && !ret)
		log_start(*request.pid, getpid(), target.path);
	if (request.pid)
		errno = saved;
	return ret;
}

/* The parent may be a static program, which has not gone through the wrappers below. */
void restart_if_replaced(const char *program, char *const *argv)
{
	char copy[PATH_MAX];
	struct stat st;

	if (real_stat(AT_FDCWD, program, &st, 0))
		return;
	/* The launcher runs go within the session, so that what go starts stays in it. */
	if ((is_tool(program, &st) && strcmp(basename(program), "go") != 0) ||
	    find_redirection(&st, program, -1, copy)) {
		request__start((struct request){ .file = program, argv, environ });
		dprintf(STDERR_FILENO, "autofdo: error: cannot run our stand-in for %s: %m\n",
			program);
		_exit(126);
	}
	log_read(&st, program, -1);
	log_start(getpid(), getppid(), program);
}

EXPORT int execve(const char *file, char *const argv[], char *const envp[])
{
	return request__start((struct request){ .file = file, argv, envp });
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return request__start((struct request){ .file = file, argv, envp, true });
}

EXPORT int execv(const char *file, char *const argv[])
{
	return request__start((struct request){ .file = file, argv, environ });
}

EXPORT int execvp(const char *file, char *const argv[])
{
	return request__start((struct request){ .file = file, argv, environ, true });
}

/* The words of execl() and its kin are @first and @rest. The environment may follow their NULL. */
static int start_with_list(struct request request, const char *first, va_list rest, bool has_envp)
{
	size_t nr = 1;
	va_list copy;

	va_copy(copy, rest);
	while (va_arg(copy, char *))
		nr++;
	va_end(copy);

	char *argv[nr + 1];

	argv[0] = (char *)first;
	for (size_t i = 1; i <= nr; i++)
		argv[i] = va_arg(rest, char *);
	request.argv = argv;
	request.envp = has_envp ? va_arg(rest, char **) : environ;
	return request__start(request);
}

#define DEFINE_EXECL(name, searching, has_envp)                                   \
	EXPORT int name(const char *file, const char *first, ...)                 \
	{                                                                         \
		struct request request = { .file = file, .searches = searching }; \
		va_list rest;                                                     \
		int ret;                                                          \
                                                                                  \
		va_start(rest, first);                                            \
		ret = start_with_list(request, first, rest, has_envp);            \
		va_end(rest);                                                     \
		return ret;                                                       \
	}

DEFINE_EXECL(execl, false, false)
DEFINE_EXECL(execlp, true, false)
DEFINE_EXECL(execle, false, true)

EXPORT int posix_spawn(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
		       const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
	return request__start((struct request){ file, argv, envp, false, pid ?: &(pid_t){ 0 },
						actions, attributes });
}

EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
			const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
	return request__start((struct request){ file, argv, envp, true, pid ?: &(pid_t){ 0 },
						actions, attributes });
}
