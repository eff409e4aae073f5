// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>
#include <sys/utsname.h>
#include <linux/kernel.h>
#include "arch/arch.h"

extern const struct arch_pmu_ops x86_pmu_ops, arm64_pmu_ops;
extern const struct arch_code_ops x86_code_ops, arm64_code_ops;
extern const struct arch_model_ops x86_model_ops;

#ifdef HAVE_ZYDIS_SUPPORT
#define X86_MODEL (&x86_model_ops)
#else
#define X86_MODEL NULL
#endif

static const struct arch arches[] = {
	{ "x86_64", EM_X86_64, &x86_pmu_ops, &x86_code_ops, X86_MODEL },
	{ "aarch64", EM_AARCH64, &arm64_pmu_ops, &arm64_code_ops, NULL },
};

static const struct arch portable = { .name = "portable", .elf_machine = EM_NONE };

const struct arch *arch__by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(arches); i++)
		if (!strcmp(arches[i].name, name))
			return &arches[i];
	return &portable;
}

const struct arch *arch__by_elf_machine(int elf_machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(arches); i++)
		if (arches[i].elf_machine == elf_machine)
			return &arches[i];
	return &portable;
}

const struct arch *arch__host(void)
{
	struct utsname uts;

	return uname(&uts) ? &portable : arch__by_name(uts.machine);
}
