// SPDX-License-Identifier: GPL-2.0
/*
 * exact OUT FORMAT PROGRAM [BINARY]: single-step PROGRAM from its first SIGURG to its end, and
 * write the profile of those exact counts, with no sampling in between. FORMAT is "auto", "text"
 * or a GCC release. BINARY, by default PROGRAM, gives the debug information. Prints the flags.
 */
#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>
#include "arch/arch.h"
#include "arch/code.h"
#include "builtin/builtin.h"
#include "util/convert/count/counts.h"
#include "util/convert/annotate/annotate.h"

#define NO_ORACLE 2

#ifdef __x86_64__
static u64 program_counter(pid_t pid)
{
	return ptrace(PTRACE_PEEKUSER, pid, offsetof(struct user_regs_struct, rip), 0);
}
#else
static u64 program_counter(pid_t pid __maybe_unused)
{
	exit(NO_ORACLE);
}
#endif

/* What to subtract from a run-time address in the program, whose code is its first such mapping. */
static u64 load_bias(pid_t pid, const struct binary *binary)
{
	u64 start = 0, offset = 0, address = 0, first, last;
	char line[4096];
	FILE *maps;

	snprintf(line, sizeof(line), "/proc/%d/maps", pid);
	maps = fopen(line, "r");
	while (maps && fgets(line, sizeof(line), maps)) {
		if (strstr(line, " r-xp ")) {
			start = strtoull(line, NULL, 16);
			offset = strtoull(strstr(line, " r-xp ") + 6, NULL, 16);
			break;
		}
	}
	if (maps)
		fclose(maps);
	/* The mapping may start before the segment does. */
	binary__code_extent(binary, &first, &last);
	for (; offset < last && !binary__offset_to_address(binary, offset, &address); offset++)
		start++;
	return start - address;
}

static u8 instruction_size(const struct binary *binary, u64 address)
{
	const struct arch_code_ops *ops = arch__by_elf_machine(binary->machine)->code;
	struct code_insn insn;
	size_t size;
	const u8 *code = binary__code(binary, address, &size);

	if (!ops || !ops->decode)
		exit(NO_ORACLE);
	return code && ops->decode(code, size, address, &insn) ? insn.size : 0;
}

static int compare_spans(const void *a, const void *b)
{
	return compare(((const struct span *)a)->start, ((const struct span *)b)->start);
}

static int compare_branches(const void *a, const void *b)
{
	const struct branch *x = a, *y = b;

	return compare(x->from, y->from) ?: compare(x->to, y->to);
}

/* Count each pair of an instruction and the next one to run. */
static int step(char *program, const struct binary *binary, struct hashmap *pairs)
{
	u64 bias, from = COUNTS_FOREIGN;
	pid_t pid = fork();
	int status;

	if (!pid) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		dup2(STDERR_FILENO, STDOUT_FILENO);
		execl(program, program, NULL);
		_exit(127);
	}
	while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status) && WSTOPSIG(status) != SIGURG)
		ptrace(PTRACE_CONT, pid, 0, 0);
	bias = load_bias(pid, binary);
	while (WIFSTOPPED(status)) {
		u64 to = program_counter(pid) - bias;
		size_t size;

		if (!binary__code(binary, to, &size))
			to = COUNTS_FOREIGN;
		if ((from & to) != COUNTS_FOREIGN)
			hashmap__add(pairs, from, to, 1);
		from = to;
		if (ptrace(PTRACE_SINGLESTEP, pid, 0, 0) || waitpid(pid, &status, 0) != pid)
			return -errno;
	}
	return status ? -ECHILD : 0;
}

static int trace(char *program, struct counts *counts, struct error *err)
{
	struct hashmap pairs = {}, runs = {};
	struct binary *binary = NULL;
	int ret = binary__open(program, NULL, &binary, err);

	if (ret)
		return ret;
	ret = step(program, binary, &pairs);
	hashmap__for_each(&pairs, pair) {
		if (!ret && pair->b != pair->a + instruction_size(binary, pair->a))
			vec__push(&counts->branches, { pair->a, pair->b, pair->val, 0 });
		if (!ret && pair->b != COUNTS_FOREIGN)
			hashmap__add(&runs, pair->b, 0, pair->val);
	}
	hashmap__for_each(&runs, run)
		vec__push(&counts->spans,
			  { run->a, run->a + instruction_size(binary, run->a), run->val, 0 });
	vec__sort(&counts->spans, compare_spans);
	vec__sort(&counts->branches, compare_branches);
	hashmap__exit(&pairs);
	hashmap__exit(&runs);
	binary__close(binary);
	return ret ? error__set(err, ret, "cannot step %s: %m", program) : 0;
}

int main(int argc, char **argv)
{
	struct texts flags = {}, advice = {};
	struct messages messages = { .show = builtin__show };
	struct counts counts = { .kind = COUNTS_TRACED };
	struct annotate_target target = {};
	struct binary *binary = NULL;
	struct annotate_stats stats = {};
	struct profile profile = {};
	struct error err = {};
	int ret;

	if (argc < 4)
		return 129;
	target.gcc = strtoul(argv[2], NULL, 10);
	if (!strcmp(argv[2], "text"))
		target.format = PROFILE_LLVM_TEXT;
	ret = trace(argv[3], &counts, &err);
	ret = ret ?: binary__open(argv[4] ?: argv[3], NULL, &binary, &err);
	ret = ret ?: annotate__choose(&target, binary, &counts, &err);
	if (!ret)
		annotate__warn_of_mismatch(&target, binary->path, &messages);
	ret = ret ?: annotate__profile(&profile, binary, &counts, &target, &stats, &err);
	ret = ret ?: profile__write(&profile, argv[1], target.format, &err);
	if (!ret)
		annotate__describe_use(&target, &stats, argv[1], &flags, &advice);
	messages__exit(&messages);
	if (ret)
		pr_err("%s", err.msg);
	vec__for_each(&flags, flag)
		puts(*flag);
	vec__for_each(&advice, sentence)
		pr_info("%s", *sentence);
	texts__exit(&flags);
	texts__exit(&advice);
	profile__exit(&profile);
	binary__close(binary);
	counts__exit(&counts);
	return !!ret;
}
