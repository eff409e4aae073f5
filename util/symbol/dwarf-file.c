// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include "util/base/xalloc.h"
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

/* An ELF file with the null section, the names, and one byte for each of the other sections. */
struct skeleton {
	Elf64_Ehdr header;
	Elf64_Shdr sections[2 + DWARF_SECTIONS];
	char names[sizeof(section_names)];
};

static bool to_file_order(void *items, size_t size, Elf_Type type, unsigned int order)
{
	Elf_Data data = { .d_buf = items, .d_type = type, .d_version = EV_CURRENT, .d_size = size };

	return elf64_xlatetof(&data, &data, order);
}

static bool skeleton__init(struct skeleton *skeleton, const GElf_Ehdr *like)
{
	Elf64_Ehdr *header = &skeleton->header;
	unsigned int order = like->e_ident[EI_DATA];

	*header = *like;
	header->e_ident[EI_CLASS] = ELFCLASS64;
	header->e_phoff = header->e_phnum = 0;
	header->e_shoff = offsetof(struct skeleton, sections);
	header->e_shentsize = sizeof(Elf64_Shdr);
	header->e_shnum = 2 + DWARF_SECTIONS;
	header->e_shstrndx = 1;
	memcpy(skeleton->names, section_names, sizeof(section_names));
	skeleton->sections[1] = (Elf64_Shdr){ .sh_name = sizeof(section_names) - 1,
					      .sh_type = SHT_STRTAB,
					      .sh_offset = offsetof(struct skeleton, names),
					      .sh_size = sizeof(section_names) };
	for (int i = 0; i < DWARF_SECTIONS; i++)
		skeleton->sections[2 + i] = (Elf64_Shdr){ .sh_name = i * sizeof(section_names[0]),
							  .sh_type = SHT_PROGBITS,
							  .sh_size = 1 };
	return to_file_order(header, sizeof(*header), ELF_T_EHDR, order) &&
	       to_file_order(skeleton->sections, sizeof(skeleton->sections), ELF_T_SHDR, order);
}

/* Newer releases of libdw ask for a section's raw data, which only one that was read can have. */
static bool set_contents(Elf_Scn *scn, const struct cursor *section)
{
	Elf_Data *data = elf_getdata(scn, NULL), *raw = elf_rawdata(scn, NULL);

	if (!data || !raw)
		return false;
	data->d_buf = raw->d_buf = (void *)section->data;
	data->d_size = raw->d_size = section->size;
	return true;
}

int dwarf_file__begin(struct dwarf_file *dwarf, const struct elf_file *file, struct error *err)
{
	Elf *image = NULL;
	bool ok;

	dwarf->skeleton = xcalloc(1, sizeof(*dwarf->skeleton));
	if (skeleton__init(dwarf->skeleton, &file->header))
		image = dwarf->image = elf_memory((char *)dwarf->skeleton,
						  sizeof(*dwarf->skeleton));
	ok = image;
	for (int i = 0; ok && i < DWARF_SECTIONS; i++)
		ok = set_contents(elf_getscn(image, 2 + i), &dwarf->sections[i]);
	if (!ok)
		xmalloc_failed(sizeof(*dwarf->skeleton));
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
	free(dwarf->skeleton);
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

int dwarf_file__for_each_unit(const char *path, void (*visit)(Dwarf_Die *unit, void *ctx),
			      void *ctx, struct error *err)
{
	struct dwarf_file dwarf = {};
	struct elf_file *file;
	Dwarf_CU *unit = NULL;
	Dwarf_Die top;
	int ret = elf_file__open(path, &file, err);

	if (ret)
		return ret;
	if (elf_file__has_dwarf(file))
		ret = dwarf_file__read_sections(dwarf.sections, file, false, err) ?:
			      dwarf_file__begin(&dwarf, file, err);
	while (!ret && dwarf.dwarf &&
	       !dwarf_get_units(dwarf.dwarf, unit, &unit, NULL, NULL, &top, NULL))
		if (top.addr)
			visit(&top, ctx);
	dwarf_file__exit(&dwarf);
	elf_file__close(file);
	return ret;
}
