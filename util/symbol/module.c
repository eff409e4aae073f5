// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwfl.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/base/xalloc.h"
#include "util/symbol/module.h"

bool module__is_resident_code(Elf *elf, const GElf_Shdr *shdr)
{
	return shdr->sh_flags & SHF_EXECINSTR && !strstarts(elf__section_name(elf, shdr), ".init");
}

u64 *module__layout(Elf *elf, size_t *nr)
{
	u64 *addresses, next = 0;
	GElf_Shdr shdr;

	if (elf_getshdrnum(elf, nr))
		*nr = 0;
	addresses = xcalloc(*nr + 1, sizeof(*addresses));
	for (int resident = 1; resident >= 0; resident--) {
		elf__for_each_section(elf, scn, &shdr) {
			u64 align = shdr.sh_addralign ?: 1;

			if (!(shdr.sh_flags & SHF_ALLOC) ||
			    module__is_resident_code(elf, &shdr) != resident)
				continue;
			next = (next + align - 1) / align * align;
			addresses[elf_ndxscn(scn)] = next;
			next += shdr.sh_size;
		}
	}
	return addresses;
}

struct layout {
	u64 *addresses;
	size_t nr;
};

static int open_module(Dwfl_Module *module __maybe_unused, void **layout __maybe_unused,
		       const char *path, Dwarf_Addr base __maybe_unused, char **name __maybe_unused,
		       Elf **elf __maybe_unused)
{
	int fd = file__open_regular(path, NULL);

	return fd < 0 ? -1 : fd;
}

static int no_debug_file(Dwfl_Module *module __maybe_unused, void **layout __maybe_unused,
			 const char *path __maybe_unused, Dwarf_Addr base __maybe_unused,
			 const char *name __maybe_unused, const char *link __maybe_unused,
			 GElf_Word crc __maybe_unused, char **found __maybe_unused)
{
	return -1;
}

static int place_section(Dwfl_Module *module __maybe_unused, void **arg,
			 const char *path __maybe_unused, Dwarf_Addr base __maybe_unused,
			 const char *name __maybe_unused, GElf_Word index,
			 const GElf_Shdr *shdr __maybe_unused, Dwarf_Addr *address)
{
	const struct layout *layout = *arg;

	*address = index < layout->nr ? layout->addresses[index] : 0;
	return 0;
}

int module__relocate(struct elf_file *file, struct error *err)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = open_module,
		.find_debuginfo = no_debug_file,
		.section_address = place_section,
	};
	Dwfl_Module *module = NULL;
	struct layout layout;
	Dwarf *dwarf = NULL;
	Dwarf_Addr bias;
	void **arg;

	layout.addresses = module__layout(file->elf, &layout.nr);
	file->relocator = dwfl_begin(&callbacks);
	if (file->relocator)
		module = dwfl_report_module(file->relocator, file->path, 0, UINT32_MAX);
	if (module) {
		dwfl_module_info(module, &arg, NULL, NULL, NULL, NULL, NULL, NULL);
		*arg = &layout;
		dwfl_report_end(file->relocator, NULL, NULL);
		dwarf = dwfl_module_getdwarf(module, &bias);
	}
	free(layout.addresses);
	if (!dwarf)
		return error__set(err, -EBADMSG, "%s: cannot relocate its debug information: %s",
				  file->path, dwfl_errmsg(-1));
	file->relocated = dwarf_getelf(dwarf);
	return 0;
}
