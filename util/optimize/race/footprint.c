// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <netinet/in.h>
#include <seccomp.h>
#include <sys/ipc.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/base/path.h"
#include "util/base/words.h"
#include "util/optimize/race/footprint.h"

enum use {
	USE_PATH,
	USE_OPEN, /* The flags follow the path, and say whether the file is written. */
	USE_FOLDER, /* It is made, unless it is there. */
	USE_ADDRESS,
	USE_KEY,
	USE_UNKNOWN, /* Its arguments do not show what the call uses. */
};

/* A call that uses two paths has two rows. */
static const struct watched_call {
	int nr;
	enum use use;
	int arg; /* The argument that names the thing. */
	bool has_folder; /* The argument before is the descriptor that a relative path starts from. */
} watched_calls[] = {
	{ SCMP_SYS(open), USE_OPEN, 0, false },
	{ SCMP_SYS(openat), USE_OPEN, 1, true },
	{ SCMP_SYS(creat), USE_PATH, 0, false },
	{ SCMP_SYS(truncate), USE_PATH, 0, false },
	{ SCMP_SYS(mkdir), USE_FOLDER, 0, false },
	{ SCMP_SYS(mkdirat), USE_FOLDER, 1, true },
	{ SCMP_SYS(rmdir), USE_PATH, 0, false },
	{ SCMP_SYS(unlink), USE_PATH, 0, false },
	{ SCMP_SYS(unlinkat), USE_PATH, 1, true },
	{ SCMP_SYS(rename), USE_PATH, 0, false },
	{ SCMP_SYS(rename), USE_PATH, 1, false },
	{ SCMP_SYS(renameat), USE_PATH, 1, true },
	{ SCMP_SYS(renameat), USE_PATH, 3, true },
	{ SCMP_SYS(renameat2), USE_PATH, 1, true },
	{ SCMP_SYS(renameat2), USE_PATH, 3, true },
	{ SCMP_SYS(link), USE_PATH, 1, false },
	{ SCMP_SYS(linkat), USE_PATH, 3, true },
	{ SCMP_SYS(symlink), USE_PATH, 1, false },
	{ SCMP_SYS(symlinkat), USE_PATH, 2, true },
	{ SCMP_SYS(mknod), USE_PATH, 0, false },
	{ SCMP_SYS(mknodat), USE_PATH, 1, true },
	{ SCMP_SYS(bind), USE_ADDRESS, 1, false },
	{ SCMP_SYS(connect), USE_ADDRESS, 1, false },
	{ SCMP_SYS(sendto), USE_ADDRESS, 4, false },
	{ SCMP_SYS(shmget), USE_KEY, 0, false },
	{ SCMP_SYS(semget), USE_KEY, 0, false },
	{ SCMP_SYS(msgget), USE_KEY, 0, false },
	{ SCMP_SYS(mq_open), USE_UNKNOWN, 0, false },
	{ SCMP_SYS(flock), USE_UNKNOWN, 0, false },
	{ SCMP_SYS(openat2), USE_UNKNOWN, 0, false },
	{ SCMP_SYS(io_uring_setup), USE_UNKNOWN, 0, false },
};

#define for_each_watched_call(call)                           \
	for (const struct watched_call *call = watched_calls; \
	     call < watched_calls + ARRAY_SIZE(watched_calls); call++)

/* Copy as many of the @size bytes at @addr as are mapped. */
static void peek(const struct seccomp_notif *request, u64 addr, void *to, size_t size)
{
	process_vm_readv(request->pid, &(struct iovec){ to, size }, 1,
			 &(struct iovec){ (void *)(uintptr_t)addr, size }, 1, 0);
}

/* The absolute form of @name, for the caller of @request. @folder is a descriptor, or AT_FDCWD. */
static struct path resolve(const struct seccomp_notif *request, int folder, const char *name)
{
	if (word__matches(name, WORDS("/dev/*", "/proc/*")))
		return path__format("%s", name);
	if (*name == '/')
		return path__absolute(name);
	if (folder == AT_FDCWD)
		return path__absolute(path__format("/proc/%d/cwd/%s", request->pid, name).str);
	return path__absolute(path__format("/proc/%d/fd/%d/%s", request->pid, folder, name).str);
}

static void footprint__add_path(struct footprint *footprint, const struct seccomp_notif *request,
				const struct watched_call *call)
{
	const __u64 *arg = &request->data.args[call->arg];
	struct path name = {};

	peek(request, *arg, name.str, sizeof(name.str) - 1);
	name = resolve(request, call->has_folder ? (int)arg[-1] : AT_FDCWD, name.str);
	if (word__matches(name.str, WORDS("/dev/null", "/dev/zero", "/dev/tty", "/dev/std*",
					  "/dev/fd/*", "/proc/*self/*")))
		return;
	/* A file that is opened with O_TMPFILE has no name. */
	if (call->use == USE_OPEN && (arg[1] & O_TMPFILE) == O_TMPFILE)
		return;
	if (call->use != USE_FOLDER || !path__exists(name.str))
		texts__add(&footprint->uses, "%s", *name.str ? name.str : "a file");
}

static void footprint__add_address(struct footprint *footprint, const struct seccomp_notif *request,
				   const struct watched_call *call)
{
	const __u64 *arg = &request->data.args[call->arg];
	union {
		struct sockaddr_un local;
		struct sockaddr_in inet; /* An IPv6 address has its port in the same place. */
		char bytes[sizeof(struct sockaddr_un) + 1];
	} address = { .bytes = "" };
	int family;

	peek(request, *arg, &address, min_t(u64, arg[1], sizeof(address.local)));
	family = address.local.sun_family;
	if (family == AF_UNIX && *address.local.sun_path) {
		struct path path = resolve(request, AT_FDCWD, address.local.sun_path);

		/* The C library looks for a name service's socket, which is mostly not there. */
		if (call->nr == SCMP_SYS(bind) || path__exists(path.str))
			texts__add(&footprint->uses, "%s", path.str);
	} else if (family == AF_UNIX) {
		texts__add(&footprint->uses, "the socket @%s", address.local.sun_path + 1);
	} else if ((family == AF_INET || family == AF_INET6) && address.inet.sin_port) {
		texts__add(&footprint->uses, "port %d", ntohs(address.inet.sin_port));
	}
}

static void footprint__add(struct footprint *footprint, const struct seccomp_notif *request)
{
	if (request->data.arch != seccomp_arch_native()) {
		texts__add_once(&footprint->uses, "the system calls of another architecture");
		return;
	}
	for_each_watched_call(call) {
		if (call->nr != request->data.nr)
			continue;
		if (call->use == USE_UNKNOWN)
			texts__add_once(&footprint->uses, "a lock or a queue");
		else if (call->use == USE_KEY)
			texts__add(&footprint->uses, "the IPC key %#x", (int)request->data.args[0]);
		else if (call->use == USE_ADDRESS)
			footprint__add_address(footprint, request, call);
		else
			footprint__add_path(footprint, request, call);
	}
}

static void *footprint__listen(void *arg)
{
	struct footprint *footprint = arg;
	struct seccomp_notif_resp *response;
	struct seccomp_notif *request;

	while (!seccomp_notify_alloc(&request, &response)) {
		if (!seccomp_notify_receive(footprint->listener, request)) {
			pthread_mutex_lock(&footprint->lock);
			footprint__add(footprint, request);
			pthread_mutex_unlock(&footprint->lock);
			response->id = request->id;
			response->flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
			seccomp_notify_respond(footprint->listener, response);
		}
		seccomp_notify_free(request, response);
	}
	xmalloc_failed(sizeof(*request));
}

static int add_rules(scmp_filter_ctx filter, const struct watched_call *call)
{
	static const int writing[] = { O_WRONLY, O_RDWR, O_CREAT };
	int ret = 0;

	/* A null address is that of a connected socket, and the key 0 is IPC_PRIVATE. */
	if (call->use == USE_ADDRESS || call->use == USE_KEY)
		return seccomp_rule_add(filter, SCMP_ACT_NOTIFY, call->nr, 1,
					SCMP_CMP(call->arg, SCMP_CMP_NE, 0, 0));
	if (call->use != USE_OPEN)
		return seccomp_rule_add(filter, SCMP_ACT_NOTIFY, call->nr, 0);
	for (size_t i = 0; !ret && i < ARRAY_SIZE(writing); i++)
		ret = seccomp_rule_add(filter, SCMP_ACT_NOTIFY, call->nr, 1,
				       SCMP_CMP(call->arg + 1, SCMP_CMP_MASKED_EQ, writing[i],
						writing[i]));
	return ret;
}

bool footprint__watch(struct footprint *footprint)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	bool works = filter && !seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_NOTIFY);
	pthread_t thread;

	*footprint = (struct footprint){ .lock = PTHREAD_MUTEX_INITIALIZER };
	for_each_watched_call(call)
		works = works && !add_rules(filter, call);
	works = works && !seccomp_load(filter);
	footprint->listener = works ? seccomp_notify_fd(filter) : -1;
	seccomp_release(filter);
	return footprint->listener >= 0 &&
	       !pthread_create(&thread, NULL, footprint__listen, footprint);
}
