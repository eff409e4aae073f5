// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <grp.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <linux/bpf_common.h>
#include <linux/capability.h>
#include <linux/kernel.h>
#include <linux/seccomp.h>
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

/* The kernel tree's linux/filter.h hides the system's, which declares these. */
struct filter_insn {
	u16 code;
	u8 if_true, if_false;
	u32 operand;
};

struct filter {
	unsigned short nr;
	const struct filter_insn *insns;
};

/* clang-format off */
#define LOAD(member) { BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(struct seccomp_data, member) }
#define RETURN(action) { BPF_RET | BPF_K, 0, 0, action }
#define REFUSE RETURN(SECCOMP_RET_ERRNO | EPERM)
#define JUMP(test, value, if_true, if_false) { BPF_JMP | (test) | BPF_K, if_true, if_false, value }
#define ALLOW(name) JUMP(BPF_JEQ, SYS_##name, 0, 1), RETURN(SECCOMP_RET_ALLOW)
/* These look at the low half of an argument. */
#define ALLOW_IF(name, arg, value) \
	JUMP(BPF_JEQ, SYS_##name, 0, 4), LOAD(args[arg]), JUMP(BPF_JEQ, value, 0, 1), \
	RETURN(SECCOMP_RET_ALLOW), REFUSE
#define ALLOW_DATA_MMAP \
	JUMP(BPF_JEQ, SYS_mmap, 0, 6), LOAD(args[2]), JUMP(BPF_JSET, PROT_EXEC, 3, 0), \
	LOAD(args[3]), JUMP(BPF_JSET, MAP_ANONYMOUS, 0, 1), RETURN(SECCOMP_RET_ALLOW), REFUSE

int confine__system_calls(u32 audit_arch, struct error *err)
{
	const struct filter_insn insns[] = {
		LOAD(arch), JUMP(BPF_JEQ, audit_arch, 1, 0), RETURN(SECCOMP_RET_KILL_PROCESS),
		LOAD(nr),
		/* The descriptors that it has, or is sent. */
		ALLOW(pread64), ALLOW(pwrite64), ALLOW_IF(ioctl, 1, MAP_QUERY), ALLOW(close),
		ALLOW(ppoll), ALLOW(sendmsg), ALLOW(recvmsg),
#ifdef SYS_poll
		ALLOW(poll),
#endif
		/* Memory for data. No file can be mapped, and no protection changed. */
		ALLOW_DATA_MMAP, ALLOW(munmap), ALLOW(brk),
		/* Its own threads. */
		ALLOW(clock_gettime), ALLOW(getrusage), ALLOW(futex), ALLOW(rt_sigreturn),
		ALLOW(restart_syscall), ALLOW(exit_group),
		REFUSE,
	};
	/* clang-format on */

	if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
		    &(struct filter){ ARRAY_SIZE(insns), insns }))
		return error__errno(err, "its sandbox cannot have a seccomp filter: %m");
	return 0;
}
