// SPDX-License-Identifier: GPL-2.0
/* Maps the session, looks files up in it, and writes its log. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#include "util/optimize/intercept/preload/preload.h"

#define MOST_PROBES 16

struct process process;

int real_open(const char *path, int flags)
{
	return syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NONBLOCK, 0);
}

int real_stat(int folder, const char *path, struct stat *st, int flags)
{
	return syscall(SYS_newfstatat, folder, path, st, flags);
}

void real_close(int fd)
{
	syscall(SYS_close, fd);
}

static bool is_locked(int fd)
{
	struct flock lock = { .l_type = F_RDLCK };

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

bool session_is_running(void)
{
	int fd = process.session ? real_open(process.path, O_RDONLY) : -1;
	bool is_running = fd >= 0 && is_locked(fd);

	if (fd >= 0)
		real_close(fd);
	return is_running;
}

bool session_join(const char *value)
{
	void *mapping = MAP_FAILED;
	struct stat st;
	int fd;

	if (!*value || strlen(value) > sizeof(process.path))
		return false;
	process.position = (unsigned char)*value;
	memcpy(process.path, value + 1, strlen(value));
	fd = real_open(process.path, O_RDWR);
	process.can_write = fd >= 0;
	if (fd < 0)
		fd = real_open(process.path, O_RDONLY);
	if (fd < 0)
		return false;
	if (is_locked(fd) && !real_stat(fd, "", &st, AT_EMPTY_PATH))
		mapping = mmap(NULL, st.st_size, PROT_READ | (process.can_write ? PROT_WRITE : 0),
			       MAP_SHARED, fd, 0);
	real_close(fd);
	process.session = mapping == MAP_FAILED ? NULL : mapping;
	return process.session;
}

bool session_is_first(uint64_t key)
{
	for (int i = 0; process.can_write && i < MOST_PROBES; i++) {
		uint64_t *slot = &process.session->logged[(key + i) % SESSION_LOGGED_SLOTS];
		uint64_t held = __sync_val_compare_and_swap(slot, 0, key);

		if (!held || held == key)
			return !held;
	}
	return true;
}

void session_mark_used(struct session_file *file)
{
	if (process.can_write && file->key)
		file->was_used = true;
}

void log_event(struct event event, const char *path)
{
	char log[SESSION_PATH_MAX + sizeof(EVENTS_SUFFIX)], folder[PATH_MAX] = "";
	struct iovec parts[] = { { &event, sizeof(event) },
				 { folder, 0 },
				 { (char *)path, strlen(path) + 1 } };
	int fd;

	if (*path && *path != '/') {
		if (!getcwd(folder, sizeof(folder)))
			return;
		parts[1].iov_len = strlen(folder) + 1;
		folder[parts[1].iov_len - 1] = '/';
	}
	if (parts[1].iov_len + parts[2].iov_len > PATH_MAX)
		return;
	event.position = process.position;
	event.path_size = parts[1].iov_len + parts[2].iov_len;
	stpcpy(stpcpy(log, process.path), EVENTS_SUFFIX);
	fd = real_open(log, O_WRONLY | O_APPEND);
	if (fd < 0)
		return;
	/* One write keeps the records of different processes apart. */
	syscall(SYS_writev, fd, parts, 3);
	real_close(fd);
}

bool resolve_path(const char *path, int fd, char *real)
{
	char link[32];
	ssize_t length;

	if (path)
		return realpath(path, real);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	length = syscall(SYS_readlinkat, AT_FDCWD, link, real, PATH_MAX - 1);
	if (length > 0)
		real[length] = '\0';
	return length > 0;
}

void log_read(const struct stat *st, const char *path, int fd)
{
	struct event event = { .kind = path ? EVENT_RUN : EVENT_READ, .key = file_key(st) };
	char real[PATH_MAX];

	if (!session_has(SESSION_LOGS_READS) &&
	    !(session_has(SESSION_LOGS_USES) && (process.role < ROLE_MAKE || path)))
		return;
	if (session_is_first(event.key + process.position + 256 * event.kind) &&
	    resolve_path(path, fd, real))
		log_event(event, real);
}

void log_redirection(void)
{
	if (session_is_first(EVENT_REDIRECT))
		log_event((struct event){ .kind = EVENT_REDIRECT }, "");
}

/* The command may have written a redirected file again, as "make -B" does. Then its path counts. */
static const char *find_rewritten(const char *path, int fd)
{
	char real[PATH_MAX];

	if (!resolve_path(path, fd, real))
		return NULL;
	for (uint32_t i = 0; i < process.session->nr_redirected; i++)
		if (!strcmp(real, session_header__redirected(process.session, i)))
			return session_header__redirected(process.session, i);
	return NULL;
}

bool find_redirection(const struct stat *st, const char *path, int fd, char *copy)
{
	const struct session_header *session = process.session;
	const struct session_file *file;
	const char *original = NULL;

	if (!session->nr_redirected)
		return false;
	file = session_header__find(session, file_key(st));
	if (file->state == FILE_REDIRECTED)
		original = session_header__redirected(session, file->date);
	else if (date_of(st->st_ctim) >= session->start)
		original = find_rewritten(path, fd);
	return original && snprintf(copy, PATH_MAX, "%s%s", session->mirror, original) < PATH_MAX;
}
