// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <grp.h>
#include <seccomp.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <linux/capability.h>
#include <linux/kernel.h>
#include "util/record/lookahead/sandbox/confine.h"
#include "util/record/lookahead/engine/maps.h"

#define NOBODY 65534

int confine__descriptors(const int *keep, size_t nr, struct error *err)
{
	DIR *dir = opendir("/proc/self/fd");
	struct dirent *entry;

	if (!dir)
		return error__errno(err, "cannot list /proc/self/fd: %m");
	while ((entry = readdir(dir))) {
		int fd = atoi(entry->d_name);
		bool kept = entry->d_name[0] == '.' || fd == dirfd(dir);

		for (size_t i = 0; i < nr; i++)
			kept |= keep[i] == fd;
		if (!kept)
			close(fd);
	}
	closedir(dir);
	return 0;
}

int confine__privileges(struct error *err)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	/* A user namespace may have no such user; the rest still leaves nothing to use. */
	if (!geteuid() && !setgroups(0, NULL) && !setresgid(NOBODY, NOBODY, NOBODY) &&
	    setresuid(NOBODY, NOBODY, NOBODY) && errno != EINVAL && errno != EPERM)
		return error__errno(err, "cannot give up being root: %m");
	/* Not dumpable: it leaves no core file, and its own user cannot trace it. */
	if (syscall(SYS_capset, &header, none) || prctl(PR_SET_DUMPABLE, 0) ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return error__errno(err, "cannot give up privileges: %m");
	return 0;
}

void confine__hide_page_frames(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, sets))
		return;
	sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective &= ~CAP_TO_MASK(CAP_SYS_ADMIN);
	syscall(SYS_capset, &header, sets);
}

static int add_rules(scmp_filter_ctx filter)
{
	/* clang-format off */
	static const int allowed[] = {
		/* Using the descriptors that it has, or is sent. */
		SCMP_SYS(pread64), SCMP_SYS(pwrite64), SCMP_SYS(close), SCMP_SYS(poll),
		SCMP_SYS(ppoll), SCMP_SYS(sendmsg), SCMP_SYS(recvmsg),
		/* Managing its own memory and threads. */
		SCMP_SYS(munmap), SCMP_SYS(brk), SCMP_SYS(clock_gettime), SCMP_SYS(futex),
		SCMP_SYS(rt_sigreturn), SCMP_SYS(restart_syscall), SCMP_SYS(exit_group),
	};
	/* clang-format on */
	int ret;

	for (size_t i = 0; i < ARRAY_SIZE(allowed); i++) {
		ret = seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0);
		if (ret)
			return ret;
	}
	ret = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(ioctl), 1,
			       SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, MAP_QUERY));
	if (ret)
		return ret;
	/* It may map memory for data, but no file and no code. */
	return seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mmap), 2,
				SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0),
				SCMP_A3(SCMP_CMP_MASKED_EQ, MAP_ANONYMOUS, MAP_ANONYMOUS));
}

int confine__system_calls(struct error *err)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	int ret = filter ? add_rules(filter) : -ENOSYS;

	if (!ret)
		ret = seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1);
	if (!ret)
		ret = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);
	if (!ret)
		ret = seccomp_load(filter);
	seccomp_release(filter);
	/* This is how libseccomp reports that the seccomp() call is refused. */
	if (ret == -EOPNOTSUPP)
		ret = -EPERM;
	return ret ? error__set(err, ret, "its sandbox cannot have a seccomp filter: %m") : 0;
}
