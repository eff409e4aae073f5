// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/optimize/intercept/session.h"

#define LOG_MAX_BYTES (4ULL << 30)
#define OTHER_TMPDIR "set TMPDIR to another folder"

u64 file_clock__now(void)
{
	u64 now = clock__read(CLOCK_REALTIME);

	while (clock__read(CLOCK_REALTIME_COARSE) < now)
		usleep(500);
	return now;
}

static struct path session__log_path(const struct session *session)
{
	return path__format("%s" EVENTS_SUFFIX, session->path.str);
}

static void set_scratch_path(char *field, const struct scratch *scratch, const char *name)
{
	stpcpy(stpcpy(stpcpy(field, scratch->temp.str), "/"), name);
}

static int session__create(struct session *session)
{
	void *mapping;
	int log;

	session->fd = mkostemp(session->path.str, O_CLOEXEC);
	if (session->fd < 0)
		return -1;
	/* Another user can reach these only under root. See scratch.c. */
	log = open(session__log_path(session).str, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (log < 0 || fchmod(log, 0622) || close(log) || fchmod(session->fd, 0644) ||
	    fcntl(session->fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }))
		return -1;
	/* With a hole in the file, a full disk would kill the user's program with SIGBUS. */
	errno = posix_fallocate(session->fd, 0, session->size);
	if (errno)
		return -1;
	mapping = mmap(NULL, session->size, PROT_READ | PROT_WRITE, MAP_SHARED, session->fd, 0);
	session->header = mapping == MAP_FAILED ? NULL : mapping;
	return session->header ? 0 : -1;
}

int session__open(struct session *session, const struct scratch *scratch, size_t nr_files,
		  size_t nr_redirected, struct error *err)
{
	struct session_header *header;
	size_t nr_slots = 2;

	while (nr_slots <= 2 * (nr_files + nr_redirected))
		nr_slots *= 2;
	*session = (struct session){
		.path = path__format("%s/session.XXXXXX", scratch->temp.str),
		.size = sizeof(*header) + nr_slots * sizeof(struct session_file) +
			nr_redirected * PATH_MAX,
	};
	if (session__create(session))
		return error__errno(err, "cannot write %s: %m; " OTHER_TMPDIR, session->path.str);
	header = session->header;
	header->nr_slots = nr_slots;
	set_scratch_path(header->self, scratch, SCRATCH_SELF);
	set_scratch_path(header->preload, scratch, SCRATCH_PRELOAD);
	set_scratch_path(header->audit, scratch, SCRATCH_AUDIT);
	set_scratch_path(header->go_shim, scratch, SCRATCH_GO_SHIM);
	if (!path__exists(header->go_shim))
		*header->go_shim = '\0';
	stpcpy(header->root, scratch->root.str);
	stpcpy(header->cache, scratch->cache.str);
	return 0;
}

void session__set_file(struct session *session, u64 key, enum file_state state, u64 date)
{
	struct session_file *file = session_header__find(session->header, key);

	if (file->date <= date)
		*file = (struct session_file){ .key = key, .date = date, .state = state };
}

void session__redirect(struct session *session, const char *path)
{
	u32 index = session->header->nr_redirected++;
	struct stat st;

	stpcpy(session_header__redirected(session->header, index), path);
	if (!stat(path, &st))
		session__set_file(session, file_key(&st), FILE_REDIRECTED, index);
}

static void session__add_variables(const struct session *session, enum position position,
				   struct texts *env)
{
	const char *preloaded = getenv("LD_PRELOAD") ?: "";

	texts__add(env, SESSION_VARIABLE "=%c%s", position, session->path.str);
	if (!strstr(preloaded, session->header->preload))
		texts__add(env, "LD_PRELOAD=%s%s%s", preloaded, *preloaded ? ":" : "",
			   session->header->preload);
}

void session__start(struct session *session, enum position position, struct texts *env)
{
	session->header->start = file_clock__now();
	session__add_variables(session, position, env);
}

int session__end(struct session *session, struct error *err)
{
	struct logged_event logged;
	size_t size, at = 0;
	int ret;

	fcntl(session->fd, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
	ret = file__read(session__log_path(session).str, LOG_MAX_BYTES, &session->log, &size, err);
	while (!ret && size - at > sizeof(logged.event)) {
		memcpy(&logged.event, session->log + at, sizeof(logged.event));
		at += sizeof(logged.event);
		logged.path = session->log + at;
		if (strlen(logged.path) + 1 != logged.event.path_size ||
		    logged.event.path_size > size - at)
			return error__set(err, -ENOSPC, "%s is cut short; " OTHER_TMPDIR,
					  session__log_path(session).str);
		at += logged.event.path_size;
		vec__push(&session->events, logged);
	}
	return ret;
}

void session__close(struct session *session)
{
	if (session->header)
		munmap(session->header, session->size);
	if (session->fd > 0) {
		close(session->fd);
		unlink(session__log_path(session).str);
		unlink(session->path.str);
	}
	vec__exit(&session->events);
	free(session->log);
	*session = (struct session){};
}

int session__join(struct session *session, enum position *position, struct error *err)
{
	const char *value = getenv(SESSION_VARIABLE);
	int fd = value && *value ? open(value + 1, O_RDONLY | O_CLOEXEC) : -1;
	void *mapping = MAP_FAILED;
	struct stat st;

	if (fd >= 0 && !fstat(fd, &st) && (size_t)st.st_size > sizeof(*session->header))
		mapping = mmap(NULL, st.st_size, PROT_READ, MAP_SHARED, fd, 0);
	if (fd >= 0)
		close(fd);
	if (mapping == MAP_FAILED)
		return error__set(err, -EINVAL,
				  LAUNCH_OPTION " works only within 'perf autofdo build'");
	*session = (struct session){ mapping, st.st_size, path__format("%s", value + 1), .fd = -1 };
	*position = (unsigned char)*value;
	unsetenv(SESSION_VARIABLE);
	return 0;
}

void session__export(const struct session *session, enum position position)
{
	struct texts env = {};

	session__add_variables(session, position, &env);
	vec__for_each(&env, entry) {
		char *value = *entry;
		const char *name = strsep(&value, "=");

		setenv(name, value, true);
	}
	texts__exit(&env);
}
