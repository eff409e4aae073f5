/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_QEMU_PLUGIN_QEMU_API_H
#define AUTOFDO_UTIL_RECORD_QEMU_PLUGIN_QEMU_API_H

#include <stddef.h>
#include <stdint.h>

/*
 * This declares the part of QEMU's interface for plugins that we use. Distributions do not install
 * its header, and one plugin has to serve all of its versions. The functions are weak, since the
 * library is loaded into other programs too.
 */

#define QEMU_API_NEWEST 7
/* From this version on, a callback for a translation gets (block, data), and not (id, block). */
#define QEMU_API_WITH_DATA 7
#define QEMU_CALLBACK_NO_REGS 0

struct qemu_plugin_tb;
struct qemu_plugin_insn;

#define QEMU_API __attribute__((weak, visibility("default")))

/* Older versions ignore @data. */
QEMU_API void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(void),
						    void *data);
QEMU_API void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb,
						   void (*callback)(unsigned int cpu, void *data),
						   int flags, void *data);
QEMU_API size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
QEMU_API struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb,
							  size_t index);
QEMU_API uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *insn);
QEMU_API size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *insn);
/* Return where the instruction lies in QEMU's own memory, or NULL if it is not in RAM. */
QEMU_API void *qemu_plugin_insn_haddr(const struct qemu_plugin_insn *insn);

/* QEMU looks for these two in a plugin. */
extern __attribute__((visibility("default"))) int qemu_plugin_version;
__attribute__((visibility("default"))) int qemu_plugin_install(uint64_t id, const void *info,
							       int argc, char **argv);

#endif
