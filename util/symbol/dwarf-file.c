// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include "util/symbol/dwarf-file.h"

/* In the order of enum dwarf_section; it serves as the image's table of section names. */
static const char section_names[DWARF_SECTIONS][20] = {
	".debug_info",	 ".debug_abbrev", ".debug_str",	 ".debug_str_offsets", ".debug_rnglists",
	".debug_ranges", ".debug_addr",	  ".debug_line", ".debug_line_str",
};

int dwarf_file__read_sections(struct cursor sections[DWARF_SECTIONS], struct elf_file *file,
			      bool split, struct error *err)
{
	char text[DWARF_SECTIONS][sizeof(section_names[0]) + sizeof(".dwo")];
	const char *names[DWARF_SECTIONS];

	for (int i = 0; i < DWARF_SECTIONS; i++) {
		strcpy(stpcpy(text[i], section_names[i]), split ? ".dwo" : ""); // NOLINT: it fits
		names[i] = text[i];
	}
	return elf_file__read(file, names, sections, DWARF_SECTIONS, err);
}

static bool add_section(Elf *image, u32 name, u32 type, const void *bytes, size_t size)
{
	GElf_Shdr shdr = { .sh_name = name, .sh_type = type, .sh_size = size };
	Elf_Scn *scn = elf_newscn(image);
	Elf_Data *data = elf_newdata(scn);

	if (!data)
		return false;
	data->d_buf = (void *)bytes;
	data->d_size = size;
	return gelf_update_shdr(scn, &shdr);
}

int dwarf_file__begin(struct dwarf_file *dwarf, const struct elf_file *file, struct error *err)
{
	Elf *image = dwarf->image = elf_clone(file->elf, ELF_C_EMPTY);
	GElf_Ehdr header = file->header;
	bool ok;

	header.e_shstrndx = 1;
	header.e_phnum = 0;
	ok = image && gelf_newehdr(image, gelf_getclass(file->elf)) &&
	     gelf_update_ehdr(image, &header) &&
	     add_section(image, sizeof(section_names) - 1, SHT_STRTAB, section_names,
			 sizeof(section_names));
	for (int i = 0; ok && i < DWARF_SECTIONS; i++) {
		const struct cursor *section = &dwarf->sections[i];

		if (section->size)
			ok = add_section(image, i * sizeof(section_names[0]), SHT_PROGBITS,
					 section->data, section->size);
	}
	if (!ok)
		return error__nomem(err);
	dwarf->dwarf = dwarf_begin_elf(image, DWARF_C_READ, NULL);
	if (!dwarf->dwarf)
		return error__set(err, -EBADMSG, "%s: cannot read its debug information: %s",
				  file->path, dwarf_errmsg(-1));
	return 0;
}

void dwarf_file__exit(struct dwarf_file *dwarf)
{
	dwarf_end(dwarf->dwarf);
	elf_end(dwarf->image);
	*dwarf = (struct dwarf_file){};
}

u64 die__number(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute attr;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, attribute, &attr), &value) ? 0 : value;
}

const char *die__string(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute attr;

	return dwarf_formstring(dwarf_attr(die, attribute, &attr));
}
