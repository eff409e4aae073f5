// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin for a guest with one CPU. Each time the guest gets to the address MARK, it prints how
 * many instructions and taken branches the kernel has run since the last time. It looks at each
 * instruction, and shares no logic with the recorder's plugin. API_VERSION is that of the QEMU.
 */
#include <inttypes.h>
#include <stdio.h>
#include "util/record/qemu/plugin/qemu-api.h"

#ifndef API_VERSION
#define API_VERSION 1
#define MARK 0
#endif
#define SIZE_BITS 4

QEMU_API void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn,
						     void (*callback)(unsigned int cpu, void *data),
						     int flags, void *data);

int qemu_plugin_version = API_VERSION;
static uint64_t instructions, branches, last, next;

static void on_instruction(unsigned int cpu __attribute__((unused)), void *data)
{
	const uint64_t address = (intptr_t)data >> SIZE_BITS;

	/* QEMU runs an instruction with a REP prefix once for each element. */
	if (address == last)
		return;
	instructions++;
	branches += address != next;
	last = address;
	next = address + (uintptr_t)data % (1 << SIZE_BITS);
}

static void on_mark(unsigned int cpu __attribute__((unused)), void *data __attribute__((unused)))
{
	printf("%" PRIu64 " %" PRIu64 "\n", instructions, branches);
	instructions = 0;
	branches = 0;
}

#if API_VERSION >= QEMU_API_WITH_DATA
static void on_translation(struct qemu_plugin_tb *tb)
#else
static void on_translation(uint64_t id __attribute__((unused)), struct qemu_plugin_tb *tb)
#endif
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		const uint64_t address = qemu_plugin_insn_vaddr(insn);

		if (address == MARK || (int64_t)address < 0)
			qemu_plugin_register_vcpu_insn_exec_cb(
				insn, address == MARK ? on_mark : on_instruction,
				QEMU_CALLBACK_NO_REGS,
				(void *)(address << SIZE_BITS | qemu_plugin_insn_size(insn)));
	}
}

int qemu_plugin_install(uint64_t id, const void *info __attribute__((unused)),
			int argc __attribute__((unused)), char **argv __attribute__((unused)))
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, (void (*)(void))on_translation, NULL);
	return 0;
}
