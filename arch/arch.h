/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_ARCH_ARCH_H
#define AUTOFDO_ARCH_ARCH_H

/*
 * This is all that util/ knows of a processor family. Every family is compiled on every host and
 * chosen at run time. A hook table is NULL where the family has none.
 */
struct arch {
	const char *name; /* uname and perf.data use this name. */
	int elf_machine;
	const struct arch_pmu_ops *pmu; /* arch/pmu.h: which events to record */
	const struct arch_code_ops *code; /* arch/code.h: decoding machine code */
	const struct arch_model_ops *model; /* arch/model.h: running code, for look-ahead */
};

/* These never fail: an unknown family gets the portable default, with no hooks. */
const struct arch *arch__by_name(const char *name);
const struct arch *arch__by_elf_machine(int elf_machine);
/* Return the family that uname reports. */
const struct arch *arch__host(void);

#endif
