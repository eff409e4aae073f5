// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/base/hashmap.h"
#include "util/symbol/binary.h"
#include "util/symbol/module.h"

/* An entry starts with the site's address, and may go on with a second address. */
static const struct table_format {
	enum patch_kind kind;
	const char *section; /* A module has the table in this section. */
	const char *start, *end; /* The kernel has it between these symbols. */
	u8 entry_sizes[3]; /* Different releases and CPUs have these sizes. */
} formats[] = {
	{ PATCH_FTRACE, "__mcount_loc", "__start_mcount_loc", "__stop_mcount_loc", { 8 } },
	{ PATCH_RETURN, ".return_sites", "__return_sites", "__return_sites_end", { 4 } },
	{ PATCH_INDIRECT, ".retpoline_sites", "__retpoline_sites", "__retpoline_sites_end", { 4 } },
	{ PATCH_INDIRECT,
	  ".static_call_sites",
	  "__start_static_call_sites",
	  "__stop_static_call_sites",
	  { 8 } },
	{ PATCH_STATIC_KEY, "__jump_table", "__start___jump_table", "__stop___jump_table", { 16 } },
	{ PATCH_ALTERNATIVE,
	  ".altinstructions",
	  "__alt_instructions",
	  "__alt_instructions_end",
	  { 14, 12, 13 } },
};

struct table {
	const struct table_format *format;
	const u8 *data;
	size_t size;
	u64 address;
	bool in_module;
	struct hashmap relocated; /* In a module, this maps a field's offset to its address. */
};

static void table__find_in_kernel(struct table *table, const struct binary *binary)
{
	size_t room;
	u64 end;

	if (!binary__lookup(binary, table->format->start, &table->address) ||
	    !binary__lookup(binary, table->format->end, &end))
		return;
	table->data = binary__data(binary, table->address, &room);
	if (table->data && end - table->address <= room)
		table->size = end - table->address;
}

static void table__relocate(struct table *table, Elf *elf, Elf_Scn *relocations, size_t symtab)
{
	Elf_Data *data = elf_getdata(relocations, NULL);
	Elf_Data *symbols = elf_getdata(elf_getscn(elf, symtab), NULL);
	size_t nr_sections;
	u64 *layout = module__layout(elf, &nr_sections);
	GElf_Rela rela;
	GElf_Sym sym;

	for (int i = 0; data && gelf_getrela(data, i, &rela); i++) {
		if (gelf_getsym(symbols, GELF_R_SYM(rela.r_info), &sym) && sym.st_shndx &&
		    sym.st_shndx < nr_sections)
			hashmap__get(&table->relocated, rela.r_offset, 0)->val =
				layout[sym.st_shndx] + sym.st_value + rela.r_addend;
	}
	free(layout);
}

static void table__find_in_module(struct table *table, Elf *elf)
{
	GElf_Shdr shdr, target;

	table->in_module = true;
	elf__for_each_section(elf, scn, &shdr) {
		Elf_Scn *section = shdr.sh_type == SHT_RELA ? elf_getscn(elf, shdr.sh_info) : NULL;
		Elf_Data *data;

		if (!section || !gelf_getshdr(section, &target) ||
		    strcmp(elf__section_name(elf, &target), table->format->section))
			continue;
		data = elf_rawdata(section, NULL);
		if (!data || !data->d_buf)
			continue;
		table->data = data->d_buf;
		table->size = data->d_size;
		table__relocate(table, elf, scn, shdr.sh_link);
		return;
	}
}

/* Return the address in the field at @offset. Only ftrace's are absolute. */
static u64 table__address(const struct table *table, size_t offset)
{
	const struct hashmap_entry *entry = hashmap__find(&table->relocated, offset, 0);
	s32 distance;
	u64 address;

	if (table->in_module)
		return entry ? entry->val : UINT64_MAX;
	if (table->format->kind == PATCH_FTRACE) {
		memcpy(&address, table->data + offset, sizeof(address));
		return address;
	}
	memcpy(&distance, table->data + offset, sizeof(distance));
	return table->address + offset + distance;
}

/* Return the size at which most entries name code. The linker may have dropped the code of a few. */
static size_t table__entry_size(const struct table *table, const struct binary *binary)
{
	for (size_t i = 0; i < ARRAY_SIZE(table->format->entry_sizes); i++) {
		size_t size = table->format->entry_sizes[i], in_code = 0;

		if (!size || table->size % size)
			continue;
		for (size_t at = 0; at < table->size; at += size)
			in_code += !!binary__section_at(binary, table__address(table, at));
		if (in_code * size > table->size * 3 / 4)
			return size;
	}
	return 0;
}

static void table__add_sites(const struct table *table, struct binary *binary)
{
	size_t size = table__entry_size(table, binary);

	for (size_t at = 0; size && at < table->size; at += size) {
		struct patch_site site = { table__address(table, at), 0, table->format->kind };

		/* The replacement's length is the last byte, but for a 13th that counted padding. */
		if (site.kind == PATCH_STATIC_KEY ||
		    (site.kind == PATCH_ALTERNATIVE && table->data[at + (size == 14 ? 13 : 11)]))
			site.other = table__address(table, at + 4);
		vec__push(&binary->patch_sites, site);
	}
}

static int by_address(const void *left, const void *right)
{
	const struct patch_site *a = left, *b = right;

	return compare(a->address, b->address)	 ?:
		       compare(a->kind, b->kind) ?:
						   compare(a->other, b->other);
}

void binary__read_patch_sites(struct binary *binary)
{
	u64 start, end;

	binary__code_extent(binary, &start, &end);
	if (binary->type != ET_REL && !(start >> 63))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		struct table table = { .format = &formats[i] };

		if (binary->type == ET_REL)
			table__find_in_module(&table, binary->file->elf);
		else
			table__find_in_kernel(&table, binary);
		table__add_sites(&table, binary);
		hashmap__exit(&table.relocated);
	}
	vec__sort(&binary->patch_sites, by_address);
}
