// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <mntent.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/capability.h>
#include <linux/kernel.h>
#include <linux/securebits.h>
#include <linux/string.h>
#include "util/base/debug.h"
#include "util/base/output.h"
#include "util/base/path.h"
#include "util/base/socket.h"
#include "util/base/words.h"
#include "util/convert/privileges.h"
#include "util/symbol/locate.h"

#define NOBODY 65534

struct request {
	enum {
		REQUEST_WRITE,
		REQUEST_UNLINK,
		REQUEST_DEBUG_FILE,
		REQUEST_EXECUTABLE
	} type;
	char path[PATH_MAX];
	u64 size; /* This many bytes follow a REQUEST_WRITE. */
	struct build_id id;
};

struct reply {
	struct error failure; /* Its code is 0 after a success. */
	char path[PATH_MAX]; /* the file that debuginfod fetched */
};

/* This is the socket to the supervisor, in a process that has one. */
static int supervisor = -1;

struct privileges privileges__for_conversion(const struct convert_options *opts)
{
	struct privileges kept = { .outputs = { opts->output, opts->propeller.order_path },
				   .default_outputs = !opts->output };

	privileges__allow_reading(&kept, opts->symfs);
	privileges__allow_reading(&kept, opts->symbols);
	vec__for_each(&opts->binaries, path)
		privileges__allow_reading(&kept, *path);
	vec__for_each(&opts->inputs, path)
		privileges__allow_reading(&kept, *path);
	return kept;
}

void privileges__allow_reading(struct privileges *kept, const char *path)
{
	char target[PATH_MAX] = "";

	if (!path)
		return;
	if (readlink(path, target, sizeof(target) - 1) > 0 && strstarts(target, "/proc/"))
		path = target;
	kept->reads_processes |= strstarts(path, "/proc/");
}

/* Return what follows @prefix in @path, or NULL. Both are compared with their folders resolved. */
static const char *suffix_after(const char *path, const char *prefix)
{
	struct path whole = path__absolute(path), start = path__absolute(prefix);
	size_t length = strlen(start.str), rest = strlen(whole.str) - length;

	if (!length || !strstarts(whole.str, start.str) || rest > strlen(basename(path)))
		return NULL;
	return path + strlen(path) - rest;
}

static bool privileges__may_write(const struct privileges *kept, const char *path)
{
	const char *const *default_names = WORDS("*.afdo", "*.prof", "*.flags", "*.bolt", "*.fdata",
						 "*.pprof", "*.propeller", "*.order", "*.order.ld",
						 "*.sections");

	if (kept->folder && !strcmp(path, path__format("%s/%s", kept->folder, basename(path)).str))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(kept->outputs); i++) {
		const char *output = kept->outputs[i];
		const char *suffix = output ? suffix_after(path, output) : NULL;

		if (output && !strcmp(path, output))
			return true;
		if (suffix && word__matches(suffix, WORDS(".flags", ".order")))
			return true;
	}
	return kept->default_outputs && word__matches(path, default_names) &&
	       !strcmp(path__absolute(path).str, path__absolute(basename(path)).str);
}

static bool privileges__may_unlink(const struct privileges *kept, const char *path)
{
	const char *suffix = kept->recording ? suffix_after(path, kept->recording) : NULL;

	return suffix && suffix[0] == '.' && suffix[1] &&
	       !suffix[1 + strspn(suffix + 1, "0123456789")];
}

/* Take the file's bytes from @fd even if they cannot be written, to reach the next request. */
static void serve_write(const struct privileges *kept, int fd, const struct request *request,
			struct error *err)
{
	struct output out = {};
	u64 left = request->size;
	char chunk[1 << 16];

	if (privileges__may_write(kept, request->path))
		output__open(&out, request->path, err);
	else
		error__format(err, -EPERM, "cannot write %s: it is no output of this command",
			      request->path);
	while (left) {
		size_t size = min_t(u64, left, sizeof(chunk));

		if (!socket__receive(fd, chunk, size))
			break;
		if (out.fp)
			fwrite(chunk, 1, size, out.fp);
		left -= size;
	}
	if (out.fp && !left)
		output__commit(&out, err);
	else
		output__abort(&out);
}

static void serve(const struct privileges *kept, int fd, struct request *request,
		  struct reply *reply)
{
	char *fetched;

	request->path[PATH_MAX - 1] = '\0';
	switch (request->type) {
	case REQUEST_WRITE:
		serve_write(kept, fd, request, &reply->failure);
		break;
	case REQUEST_UNLINK:
		if (!privileges__may_unlink(kept, request->path))
			reply->failure.code = -EPERM;
		else if (unlink(request->path))
			reply->failure.code = error__last();
		break;
	default:
		/* To libdebuginfod, a size of 0 would mean that the id is a string. */
		if (!request->id.size || request->id.size > BUILD_ID_MAX)
			break;
		fetched = locate__fetch(&request->id, request->type == REQUEST_DEBUG_FILE);
		snprintf(reply->path, sizeof(reply->path), "%s", fetched ?: "");
		free(fetched);
	}
}

/* Serve @child until it ends, and return its status. *@refusal gets the last failed write, if any. */
static int serve_child(const struct privileges *kept, int fd, pid_t child, struct error *refusal)
{
	struct request request;
	int status;

	while (socket__receive(fd, &request, sizeof(request))) {
		struct reply reply = {};

		serve(kept, fd, &request, &reply);
		socket__send(fd, &reply, sizeof(reply));
		if (reply.failure.code && request.type == REQUEST_WRITE)
			*refusal = reply.failure;
	}
	close(fd);
	return TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child ? status : W_EXITCODE(1, 0);
}

static __noreturn void end_as_child_did(int status)
{
	sigset_t none;

	if (WIFEXITED(status))
		_exit(WEXITSTATUS(status));

	/* Die of the same signal, but leave the child's core file in place. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(WTERMSIG(status), SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	raise(WTERMSIG(status));
	_exit(128 + WTERMSIG(status));
}

static int ask(struct request *request, const char *path, const void *data, struct reply *reply)
{
	if (snprintf(request->path, sizeof(request->path), "%s", path) >= PATH_MAX)
		return output__failed(path, -ENAMETOOLONG, &reply->failure);
	if (!socket__send(supervisor, request, sizeof(*request)) ||
	    !socket__send(supervisor, data, request->size) ||
	    !socket__receive(supervisor, reply, sizeof(*reply)))
		return output__failed(path, -EIO, &reply->failure);
	return reply->failure.code;
}

static int ask_to_write(const char *path, const void *data, size_t size, struct error *err)
{
	struct request request = { .type = REQUEST_WRITE, .size = size };
	struct reply reply;
	int ret = ask(&request, path, data, &reply);

	return ret ? error__set(err, ret, "%s", reply.failure.msg) : 0;
}

static char *ask_to_fetch(const struct build_id *id, bool debug_file)
{
	struct request request = { .type = debug_file ? REQUEST_DEBUG_FILE : REQUEST_EXECUTABLE,
				   .id = *id };
	struct reply reply;

	return !ask(&request, "", NULL, &reply) && *reply.path ? xstrdup(reply.path) : NULL;
}

int privileges__unlink(const char *path)
{
	struct request request = { .type = REQUEST_UNLINK };
	struct reply reply;

	if (supervisor >= 0)
		return ask(&request, path, NULL, &reply);
	return unlink(path) ? error__last() : 0;
}

static u64 capabilities__get(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	syscall(SYS_capget, &header, sets);
	return (u64)sets[1].permitted << 32 | sets[0].permitted;
}

/* Whether a file system is mounted whose server lets root read by its id, and ignores capabilities. */
static bool has_file_server(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	bool found = false;

	while (mounts && !found && (mount = getmntent(mounts)))
		found = word__matches(mount->mnt_type, WORDS("nfs", "nfs4", "cifs", "smb3", "ceph",
							     "lustre", "9p", "virtiofs")) ||
			(hasmntopt(mount, "user_id=0") && strcmp(mount->mnt_type, "fuse.lxcfs"));
	if (mounts)
		endmntent(mounts);
	return found;
}

/*
 * Give up root's ids, but not yet its capabilities. The secure bit also has access(2) heed those.
 * A container may lack the right to do this, or the user, and the filter must then suffice.
 */
static void become_nobody(void)
{
	if (geteuid() || has_file_server() ||
	    !(capabilities__get() &
	      (CAP_TO_MASK(CAP_DAC_READ_SEARCH) | CAP_TO_MASK(CAP_DAC_OVERRIDE))) ||
	    prctl(PR_SET_SECUREBITS, prctl(PR_GET_SECUREBITS) | SECBIT_NO_SETUID_FIXUP))
		return;
	if (setgroups(0, NULL) || setresgid(NOBODY, NOBODY, NOBODY) ||
	    setresuid(NOBODY, NOBODY, NOBODY))
		pr_debug("the parser keeps root's ids: %m");
}

static int capabilities__drop(const struct privileges *kept)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
	u32 held = capabilities__get(), wanted = CAP_TO_MASK(CAP_DAC_READ_SEARCH);

	/* Containers usually have only this wider one. The filter limits it to reading. */
	if (!(held & wanted))
		wanted = CAP_TO_MASK(CAP_DAC_OVERRIDE);
	if (kept->reads_processes)
		wanted |= CAP_TO_MASK(CAP_SYS_PTRACE);
	sets[0].permitted = sets[0].effective = held & wanted;
	return syscall(SYS_capset, &header, sets) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

/* These calls change nothing outside the process, except through descriptors that it has. */
static const char allowed_calls[] =
	"read readv pread64 write writev lseek close sendto recvfrom poll ppoll fadvise64 "
	"stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 "
	"readlink readlinkat getdents64 getcwd fchdir "
	"brk mmap munmap mremap mprotect madvise futex set_robust_list rseq "
	"rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall exit exit_group "
	"sched_getaffinity sched_yield getpriority setpriority getrlimit getrusage getrandom "
	"getpid getppid gettid getuid geteuid getgid getegid uname sysinfo "
	"clock_gettime clock_nanosleep nanosleep gettimeofday time";

static int filter_system_calls(void)
{
	const u32 writing = O_ACCMODE | O_CREAT | O_TRUNC;
	/* Each of these calls is allowed if the bits of @mask in its argument @arg have @value. */
	const struct {
		int call;
		unsigned int arg;
		u32 mask, value;
	} conditions[] = {
		{ SCMP_SYS(open), 1, writing, O_RDONLY },
		{ SCMP_SYS(openat), 2, writing, O_RDONLY },
		{ SCMP_SYS(clone), 0, CLONE_THREAD, CLONE_THREAD },
		{ SCMP_SYS(tgkill), 0, ~0U, getpid() },
		{ SCMP_SYS(prlimit64), 0, ~0U, 0 },
		{ SCMP_SYS(ioctl), 1, ~0U, TCGETS },
		{ SCMP_SYS(ioctl), 1, ~0U, TIOCGWINSZ },
		{ SCMP_SYS(fcntl), 1, ~0U, F_DUPFD_CLOEXEC },
		{ SCMP_SYS(fcntl), 1, ~0U, F_GETFD },
		{ SCMP_SYS(fcntl), 1, ~0U, F_SETFD },
		{ SCMP_SYS(fcntl), 1, ~0U, F_GETFL },
	};
	/* On ENOSYS the C library falls back from a new call, such as clone3, to the older one. */
	scmp_filter_ctx filter = xnonnull(seccomp_init(SCMP_ACT_ERRNO(ENOSYS)));
	struct texts names = {};
	int ret = 0;

	words__split(&names, allowed_calls);
	vec__for_each(&names, name) {
		int call = seccomp_syscall_resolve_name(*name);

		if (!ret && call >= 0)
			ret = seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
	}
	for (size_t i = 0; !ret && i < ARRAY_SIZE(conditions); i++)
		ret = seccomp_rule_add(filter, SCMP_ACT_ALLOW, conditions[i].call, 1,
				       SCMP_CMP(conditions[i].arg, SCMP_CMP_MASKED_EQ,
						conditions[i].mask, conditions[i].value));
	if (!ret)
		ret = seccomp_load(filter);
	seccomp_release(filter);
	texts__exit(&names);
	return ret;
}

/* Skip the earlier exit handlers. LeakSanitizer's, for one, would need ptrace. */
static void exit_at_once(int status, void *arg __maybe_unused)
{
	fflush(NULL);
	_exit(status);
}

void privileges__close_descriptors(int keep)
{
	DIR *dir = opendir("/proc/self/fd");
	struct dirent *entry;

	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		int fd = atoi(entry->d_name);

		if (fd > STDERR_FILENO && fd != keep && fd != dirfd(dir) &&
		    fcntl(fd, F_GETFD) == FD_CLOEXEC)
			close(fd);
	}
	closedir(dir);
}

static bool is_privileged(void)
{
	return !geteuid() || capabilities__get();
}

static pid_t start_child(int *fd, struct error *err)
{
	pid_t child;

	/* If this signal is ignored, the child's exit status is lost. */
	signal(SIGCHLD, SIG_DFL);
	child = socket__fork(fd);
	if (child >= 0)
		return child;
	return error__set(
		err, child,
		"cannot start a process without privileges: %m; raise the limits on processes and open files (ulimit -u, -n)");
}

/* Confine this process, whose @parent serves it through @fd. */
static int confine_child(const struct privileges *kept, int fd, pid_t parent, struct error *err)
{
	supervisor = fd;
	output__delegate(ask_to_write);
	locate__delegate(ask_to_fetch);
	on_exit(exit_at_once, NULL);
	become_nobody();
	if (capabilities__drop(kept))
		return error__errno(
			err, "cannot give up root's privileges: %m; convert as another user");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(1);
	/* QEMU's user mode, for one, has no seccomp. */
	if (filter_system_calls())
		pr_warning(
			"this system has no seccomp, so a crafted binary could change root's files; convert untrusted binaries as another user");
	return 0;
}

int privileges__drop(const struct privileges *kept, struct error *err)
{
	pid_t parent = getpid(), child;
	int fd;

	if (!is_privileged())
		return 0;
	child = start_child(&fd, err);
	if (child > 0)
		end_as_child_did(serve_child(kept, fd, child, &(struct error){}));
	return child ?: confine_child(kept, fd, parent, err);
}

int privileges__run(const struct privileges *kept, int (*job)(void *ctx, struct error *err),
		    void *ctx, struct error *err)
{
	pid_t parent = getpid(), child;
	struct error refusal = {};
	int fd, status;

	if (!is_privileged())
		return job(ctx, err);
	child = start_child(&fd, err);
	if (child < 0)
		return child;
	if (!child) {
		privileges__close_descriptors(fd);
		exit(confine_child(kept, fd, parent, err) || job(ctx, err));
	}
	status = serve_child(kept, fd, child, &refusal);
	if (!status)
		return 0;
	if (refusal.code)
		return error__set(err, refusal.code, "%s", refusal.msg);
	return error__set(
		err, -ECHILD,
		"the process that parses binaries without privileges failed (%s); check the recordings with 'perf autofdo convert'",
		WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it gave no result");
}
