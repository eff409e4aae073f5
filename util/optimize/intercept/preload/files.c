// SPDX-License-Identifier: GPL-2.0
/* Wraps the calls that open, name or describe a file. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include "util/optimize/intercept/preload/preload.h"

/* A build tool sees the real tree, in which all is up to date. */
static bool sees_redirections(void)
{
	return process.session->nr_redirected && process.role < ROLE_MAKE;
}

static bool logs_writes(void)
{
	return session_has(SESSION_LOGS_WRITES) && process.position != IN_COMMAND;
}

static void log_write(int fd)
{
	char real[PATH_MAX];

	if (resolve_path(NULL, fd, real))
		log_event((struct event){ .kind = EVENT_WRITE }, real);
}

static void redirect_descriptor(int fd, const struct stat *st)
{
	char copy[PATH_MAX];
	int other = find_redirection(st, NULL, fd, copy) ? real_open(copy, O_RDONLY) : -1;

	if (other < 0)
		return;
	dup3(other, fd, fcntl(fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
	real_close(other);
	log_redirection();
}

static void note_opened(int fd, bool writes)
{
	int saved = errno;
	struct stat st;

	if (fd < 0 || !process.session)
		return;
	if (writes ? !logs_writes() :
		     !session_has(SESSION_LOGS_READS | SESSION_LOGS_USES) && !sees_redirections())
		return;
	if (!real_stat(fd, "", &st, AT_EMPTY_PATH) && S_ISREG(st.st_mode)) {
		if (writes)
			log_write(fd);
		else
			log_read(&st, NULL, fd);
		if (!writes && sees_redirections())
			redirect_descriptor(fd, &st);
	}
	errno = saved;
}

static int open_file(int folder, const char *path, int flags, mode_t mode)
{
	int fd = NEXT(openat)(folder, path, flags, mode);

	if (!(flags & O_PATH))
		note_opened(fd, (flags & O_ACCMODE) != O_RDONLY);
	return fd;
}

/* The argument after @flags exists only where a file may be created. */
#define MODE_AFTER(flags)                                                \
	({                                                               \
		mode_t mode = 0;                                         \
		va_list rest;                                            \
                                                                         \
		va_start(rest, flags);                                   \
		if (flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE) \
			mode = va_arg(rest, mode_t);                     \
		va_end(rest);                                            \
		mode;                                                    \
	})

EXPORT int open(const char *path, int flags, ...)
{
	return open_file(AT_FDCWD, path, flags, MODE_AFTER(flags));
}

EXPORT int openat(int folder, const char *path, int flags, ...)
{
	return open_file(folder, path, flags, MODE_AFTER(flags));
}

EXPORT int creat(const char *path, mode_t mode)
{
	return open_file(AT_FDCWD, path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
	FILE *fp = NEXT(fopen)(path, mode);

	if (fp)
		note_opened(fileno(fp), *mode != 'r' || strchr(mode, '+'));
	return fp;
}

/* Log that @path has got new contents, if @ret says that the call has succeeded. Returns @ret. */
static int note_named(int ret, int folder, const char *path)
{
	int saved = errno;

	if (!ret && logs_writes()) {
		int fd = syscall(SYS_openat, folder, path, O_PATH | O_CLOEXEC, 0);

		log_write(fd);
		real_close(fd);
	}
	errno = saved;
	return ret;
}

EXPORT int linkat(int old_folder, const char *old, int folder, const char *path, int flags)
{
	return note_named(NEXT(linkat)(old_folder, old, folder, path, flags), folder, path);
}

EXPORT int link(const char *old, const char *path)
{
	return linkat(AT_FDCWD, old, AT_FDCWD, path, 0);
}

EXPORT int renameat2(int old_folder, const char *old, int folder, const char *path,
		     unsigned int flags)
{
	return note_named(syscall(SYS_renameat2, old_folder, old, folder, path, flags), folder,
			  path);
}

EXPORT int renameat(int old_folder, const char *old, int folder, const char *path)
{
	return renameat2(old_folder, old, folder, path, 0);
}

EXPORT int rename(const char *old, const char *path)
{
	return renameat2(AT_FDCWD, old, AT_FDCWD, path, 0);
}

static bool adjusts_dates(int folder, const char *path)
{
	return session_has(SESSION_REBUILDS) && process.role != ROLE_OTHER &&
	       process.role != ROLE_GENERATOR && (folder == AT_FDCWD || *path == '/');
}

/* cp and tar check that the file which they have opened is the one that they had looked at. */
static bool find_redirection_at(int folder, const char *path, const struct stat *st, char *copy)
{
	return process.session && sees_redirections() && *path && S_ISREG(st->st_mode) &&
	       (folder == AT_FDCWD || *path == '/' ||
		date_of(st->st_ctim) < process.session->start) &&
	       find_redirection(st, path, -1, copy);
}

EXPORT int fstatat(int folder, const char *path, struct stat *st, int flags)
{
	int ret = real_stat(folder, path, st, flags), saved = errno;
	char copy[PATH_MAX];

	if (ret) {
		if (saved == ENOENT && adjusts_dates(folder, path))
			note_missing(path);
	} else if (find_redirection_at(folder, path, st, copy)) {
		real_stat(AT_FDCWD, copy, st, 0);
	} else if (adjusts_dates(folder, path) &&
		   !adjust_date(path, st, !(flags & AT_SYMLINK_NOFOLLOW))) {
		ret = -1;
		saved = ENOENT;
	}
	errno = saved;
	return ret;
}

EXPORT int stat(const char *path, struct stat *st)
{
	return fstatat(AT_FDCWD, path, st, 0);
}

EXPORT int lstat(const char *path, struct stat *st)
{
	return fstatat(AT_FDCWD, path, st, AT_SYMLINK_NOFOLLOW);
}

EXPORT int statx(int folder, const char *path, int flags, unsigned int mask, struct statx *stx)
{
	int ret = syscall(SYS_statx, folder, path, flags, mask, stx), saved = errno;
	int shared_flags = flags & AT_SYMLINK_NOFOLLOW;
	char copy[PATH_MAX];
	struct stat st;

	if (!process.session || (ret && saved != ENOENT) || flags & AT_EMPTY_PATH)
		return ret;
	if (adjusts_dates(folder, path)) {
		ret = fstatat(folder, path, &st, shared_flags);
		if (!ret)
			stx->stx_mtime = (struct statx_timestamp){ .tv_sec = st.st_mtim.tv_sec,
								   .tv_nsec = st.st_mtim.tv_nsec };
		return ret;
	}
	if (!ret && sees_redirections() && !real_stat(folder, path, &st, shared_flags) &&
	    find_redirection_at(folder, path, &st, copy))
		syscall(SYS_statx, AT_FDCWD, copy, flags, mask, stx);
	errno = saved;
	return ret;
}

/* A redirected program that asks /proc for its own path gets the one in the tree. */
EXPORT ssize_t readlink(const char *path, char *text, size_t size)
{
	size_t prefix = process.session ? strlen(process.session->mirror) : 0;
	char whole[PATH_MAX];
	ssize_t length = prefix ? syscall(SYS_readlinkat, AT_FDCWD, path, whole, sizeof(whole)) : 0;

	if (length <= (ssize_t)prefix || !size ||
	    memcmp(whole, process.session->mirror, prefix) != 0)
		return syscall(SYS_readlinkat, AT_FDCWD, path, text, size);
	size = length - prefix < size ? length - prefix : size;
	memcpy(text, whole + prefix, size);
	return size;
}

/* Programs that were built against glibc 2.32 or older call these. */
static __attribute__((used)) int xstat(int version, const char *path, struct stat *st)
{
	(void)version;
	return stat(path, st);
}

static __attribute__((used)) int lxstat(int version, const char *path, struct stat *st)
{
	(void)version;
	return lstat(path, st);
}

/* _FORTIFY_SOURCE calls these where the flags are no constant. */
static __attribute__((used)) int open_checked(const char *path, int flags)
{
	return open_file(AT_FDCWD, path, flags, 0);
}

static __attribute__((used)) int openat_checked(int folder, const char *path, int flags)
{
	return open_file(folder, path, flags, 0);
}

ALIAS(open, open64);
ALIAS(openat, openat64);
ALIAS(creat, creat64);
ALIAS(fopen, fopen64);
ALIAS(stat, stat64);
ALIAS(lstat, lstat64);
ALIAS(fstatat, fstatat64);
ALIAS(xstat, __xstat);
ALIAS(xstat, __xstat64);
ALIAS(lxstat, __lxstat);
ALIAS(lxstat, __lxstat64);
ALIAS(open_checked, __open_2);
ALIAS(open_checked, __open64_2);
ALIAS(openat_checked, __openat_2);
ALIAS(openat_checked, __openat64_2);
