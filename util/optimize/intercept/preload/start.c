// SPDX-License-Identifier: GPL-2.0
/* Runs before main(): joins the session, and takes our variables out of the environment. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>
#include "util/optimize/intercept/preload/preload.h"

static const struct {
	enum role role;
	const char *names;
} roles[] = {
	{ ROLE_MAKE, "make:gmake:make-[0-9]*:remake:bmake:ninja:ninja-build:samu:jam:bjam:b2" },
	{ ROLE_CARGO, "cargo" },
	{ ROLE_GENERATOR, "cmake" },
	{ ROLE_SHELL, "sh:dash:bash:test" },
};

EXPORT bool perf_autofdo_in_session(void);
EXPORT const char *__asan_default_options(void);

bool perf_autofdo_in_session(void)
{
	return session_is_running();
}

/* Without this, a program that uses AddressSanitizer refuses to start after another library. */
const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}

/* A program may define its own getenv(), as bash does, which cannot be called this early. */
static char **find_variable(const char *name)
{
	for (char **entry = environ; entry && *entry; entry++)
		if (!strncmp(*entry, name, strlen(name)) && (*entry)[strlen(name)] == '=')
			return entry;
	return NULL;
}

/* The text is wiped too, as /proc/PID/environ shows it. */
static void remove_variable(char **entry)
{
	memset(*entry, 0, strlen(*entry));
	for (; *entry; entry++)
		entry[0] = entry[1];
}

/* Take @library out of the list in the variable @name. */
static void remove_library(const char *name, const char *library)
{
	char **entry = find_variable(name);
	char *start = entry ? strstr(*entry, library) : NULL, *end;
	size_t rest;

	if (!start)
		return;
	end = start + strlen(library);
	if (start[-1] == '=' && !*end) {
		remove_variable(entry);
		return;
	}
	if (start[-1] == '=')
		end++;
	else
		start--;
	rest = strlen(end);
	memmove(start, end, rest);
	memset(start + rest, 0, end - start);
}

/* This is called for the program itself first, and ends the walk there. */
static int find_go_note(struct dl_phdr_info *info, size_t size, void *found)
{
	(void)size;
	for (int i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];

		if (segment->p_type == PT_NOTE)
			*(bool *)found |= !!memmem((void *)(info->dlpi_addr + segment->p_vaddr),
						   segment->p_memsz, GO_NOTE, sizeof(GO_NOTE));
	}
	return 1;
}

static void hide_variables(char **session)
{
	bool is_go = false;

	/* Go starts programs without the C library, so only the environment can reach them. */
	dl_iterate_phdr(find_go_note, &is_go);
	if (is_go)
		return;
	remove_variable(session);
	remove_library("LD_PRELOAD", process.session->preload);
	remove_library("LD_AUDIT", process.session->audit);
}

static void take_role(const char *program)
{
	struct stat st;

	if (real_stat(AT_FDCWD, program, &st, 0) ||
	    date_of(st.st_ctim) >= process.session->own_since)
		return;
	for (size_t i = 0; i < sizeof(roles) / sizeof(*roles); i++)
		if (is_listed(basename(program), roles[i].names))
			process.role = roles[i].role;
	if (process.role < ROLE_MAKE)
		return;
	if (process.position == IN_COMMAND)
		process.position = IN_BUILD_TOOL;
	if (process.can_write && process.role != ROLE_GENERATOR)
		process.session->saw_build_tool = true;
}

/* glibc gives constructors the arguments of main(). */
static __attribute__((constructor)) void start(int argc, char **argv)
{
	char **variable = find_variable(SESSION_VARIABLE);
	char program[PATH_MAX];
	int saved = errno;

	if (variable && session_join(strchr(*variable, '=') + 1)) {
		hide_variables(variable);
		if (argc > 0 && resolve_path("/proc/self/exe", -1, program)) {
			restart_if_replaced(program, argv);
			take_role(program);
		}
	}
	errno = saved;
}
