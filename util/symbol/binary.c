// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include "util/base/debug.h"
#include "util/symbol/debuginfo.h"
#include "util/symbol/locate.h"
#include "util/symbol/module.h"
#include "util/symbol/names.h"

static int compare_sections(const void *a, const void *b)
{
	const struct binary_section *x = a, *y = b;

	return compare(x->address, y->address) ?: compare(x->size, y->size);
}

static void read_sections(struct binary *binary)
{
	Elf *elf = binary->file->elf;
	u64 *layout = NULL;
	GElf_Shdr shdr;
	size_t nr;

	if (binary->type == ET_REL)
		layout = module__layout(elf, &nr);
	elf__for_each_section(elf, scn, &shdr) {
		struct binary_section section = { shdr.sh_addr, shdr.sh_size, NULL };
		bool code = shdr.sh_flags & SHF_EXECINSTR;
		struct binary_sections *list = code ? &binary->sections : &binary->data;
		Elf_Data *data;

		if (!(shdr.sh_flags & SHF_ALLOC) || !shdr.sh_size ||
		    (!code && (layout || shdr.sh_type == SHT_NOBITS)))
			continue;
		data = elf_rawdata(scn, NULL);
		if (data && data->d_size == shdr.sh_size)
			section.data = data->d_buf;
		if (layout) {
			section.address = layout[elf_ndxscn(scn)];
			vec__push(&binary->segments,
				  { section.address, section.address, section.size });
		}
		vec__push(list, section);
	}
	free(layout);
	vec__sort(&binary->sections, compare_sections);
	vec__sort(&binary->data, compare_sections);
}

/*
 * A debug file's segments are empty, and their offsets no longer the binary's. But linkers
 * write a segment after the one before, at the first offset congruent with its address.
 */
static u64 original_offset(const GElf_Phdr *phdr, u64 previous_end)
{
	u64 align = phdr->p_align ?: 1;

	return previous_end + (phdr->p_vaddr - previous_end) % align;
}

static void read_segments(struct binary *binary)
{
	bool has_code = !binary->sections.nr || binary->sections.v[0].data;
	Elf *elf = binary->file->elf;
	GElf_Phdr phdr;
	u64 end = 0;

	for (int i = 0; gelf_getphdr(elf, i, &phdr); i++) {
		struct binary_segment segment = { phdr.p_vaddr, phdr.p_offset, phdr.p_memsz };

		if (phdr.p_type != PT_LOAD)
			continue;
		if (!has_code)
			segment.offset = original_offset(&phdr, end);
		end = segment.offset + segment.size;
		if (phdr.p_flags & PF_X)
			vec__push(&binary->segments, segment);
	}
}

/* Takes over @file. @origin is where the binary lay on its own machine, if that is known. */
static void binary__new(struct elf_file *file, const char *origin, const char *symfs,
			struct binary **out)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));

	binary->file = file;
	binary->path = file->path;
	binary->id = file->id;
	binary->machine = file->header.e_machine;
	binary->type = file->header.e_type;
	binary->symfs = symfs ? xstrdup(symfs) : NULL;
	binary->origin = origin ? xstrdup(origin) : realpath(file->path, NULL);
	if (!binary->origin)
		binary->origin = xstrdup(file->path);
	read_sections(binary);
	read_segments(binary);
	*out = binary;
}

int binary__open(const char *path, const char *symfs, struct binary **out, struct error *err)
{
	size_t root = symfs ? strlen(symfs) : 0;
	struct elf_file *file;
	int ret = elf_file__open(path, &file, err);

	if (ret)
		return ret;
	binary__new(file, root && !strncmp(path, symfs, root) ? path + root : NULL, symfs, out);
	return 0;
}

void binary__use_symbols(struct binary *binary, const char *symbols)
{
	free(binary->symbols_dir);
	binary->symbols_dir = symbols ? xstrdup(symbols) : NULL;
}

int binary__find(const struct binary_query *query, struct binary **out, struct error *err)
{
	struct elf_file *file;
	int ret = locate__binary(query, &file, err);

	if (ret)
		return ret;
	binary__new(file, query->path, query->symfs, out);
	binary__use_symbols(*out, query->symbols);
	return 0;
}

void binary__close(struct binary *binary)
{
	if (!binary)
		return;
	debuginfo__delete(binary->debuginfo);
	vec__exit(&binary->symbols);
	vec__exit(&binary->patch_sites);
	vec__exit(&binary->sections);
	vec__exit(&binary->data);
	vec__exit(&binary->segments);
	elf_file__close(binary->debug_file);
	elf_file__close(binary->file);
	free(binary->origin);
	free(binary->symfs);
	free(binary->symbols_dir);
	free(binary);
}

/* The fullest symbol table that the binary and its debug file have. */
struct symbol_table {
	Elf *elf;
	Elf_Data *data;
	size_t names;
	u64 *layout; /* In a kernel module, this gives each section's address. */
	size_t nr_sections;
};

static bool symbol_table__find(struct symbol_table *table, const struct elf_file *file, u32 type)
{
	GElf_Shdr shdr;

	if (!file)
		return false;
	elf__for_each_section(file->elf, scn, &shdr) {
		if (shdr.sh_type == type) {
			table->elf = file->elf;
			table->data = elf_getdata(scn, NULL);
			table->names = shdr.sh_link;
			return true;
		}
	}
	return false;
}

static void symbol_table__init(struct symbol_table *table, const struct binary *binary)
{
	*table = (struct symbol_table){};
	if (!symbol_table__find(table, binary->debug_file, SHT_SYMTAB) &&
	    !symbol_table__find(table, binary->file, SHT_SYMTAB) &&
	    !symbol_table__find(table, binary->file, SHT_DYNSYM))
		return;
	if (binary->type != ET_REL)
		return;
	table->layout = module__layout(table->elf, &table->nr_sections);
}

/* The name of symbol @index, or NULL past the last. */
static const char *symbol_table__get(const struct symbol_table *table, u32 index, GElf_Sym *sym)
{
	if (!table->data || !gelf_getsym(table->data, index, sym))
		return NULL;
	if (table->layout && sym->st_shndx < table->nr_sections)
		sym->st_value += table->layout[sym->st_shndx];
	return elf_strptr(table->elf, table->names, sym->st_name) ?: "";
}

static int compare_symbols(const void *a, const void *b)
{
	const struct elf_symbol *x = a, *y = b;

	return compare(x->address, y->address)				   ?:
		       compare(y->size, x->size)			   ?:
		       compare(x->local, y->local)			   ?:
		       compare(strspn(x->name, "_"), strspn(y->name, "_")) ?:
									     strcmp(x->name, y->name);
}

/* Assembly functions often have no size: they reach to the next one. */
static void size_symbols(struct binary *binary)
{
	u64 next = UINT64_MAX;

	for (size_t i = binary->symbols.nr; i-- > 0;) {
		struct elf_symbol *symbol = &binary->symbols.v[i];
		const struct binary_section *section;

		if (i + 1 < binary->symbols.nr && symbol[1].address != symbol->address)
			next = symbol[1].address;
		section = symbol->size ? NULL : binary__section_at(binary, symbol->address);
		if (section) {
			u64 end = section->address + section->size;

			symbol->size = (next < end ? next : end) - symbol->address;
		}
	}
}

static void read_symbols(struct binary *binary)
{
	const char *name, *file = NULL;
	struct symbol_table table;
	GElf_Sym sym;

	symbol_table__init(&table, binary);
	for (u32 i = 0; (name = symbol_table__get(&table, i, &sym)); i++) {
		bool local = GELF_ST_BIND(sym.st_info) == STB_LOCAL;
		int type = GELF_ST_TYPE(sym.st_info);

		if (type == STT_FILE)
			file = *name ? name : NULL;
		if ((type == STT_FUNC || type == STT_GNU_IFUNC) && sym.st_shndx != SHN_UNDEF &&
		    *name)
			vec__push(&binary->symbols, { name, sym.st_value, sym.st_size, local, i,
						      local ? file : NULL });
	}
	free(table.layout);
	vec__sort(&binary->symbols, compare_symbols);
	size_symbols(binary);
}

void binary__load_as_found(struct binary *binary)
{
	if (binary->loaded)
		return;
	read_symbols(binary);
	binary__read_patch_sites(binary);
	binary->loaded = true;
}

void binary__load(struct binary *binary)
{
	if (!binary->loaded && !binary->debug_file) {
		binary->debug_file = locate__debug_file(binary);
		if (binary->debug_file)
			pr_debug("%s: debug information is in %s", binary->path,
				 binary->debug_file->path);
	}
	binary__load_as_found(binary);
}

bool binary__has_debuginfo(const struct binary *binary, struct error *err)
{
	bool stripped = !elf_file__has_section(binary->file, ".symtab") ||
			elf_file__has_section(binary->file, ".gnu_debuglink");

	if (binary->debug_file || elf_file__has_dwarf(binary->file))
		return true;
	if (binary->symbols_dir) {
		locate__not_in_symbols(binary->origin, &binary->id, binary->symbols_dir, err);
		if (err)
			err->code = -ENODATA;
		return false;
	}
	error__format(
		err, -ENODATA, "%s has no debug information; %s", binary->path,
		stripped ?
			"install its debug file, give its folder of symbols with --symbols or the unstripped file with --binary, or else add -g to the build and record again" :
			"add -g to the build, which does not slow the program, and record again");
	return false;
}

struct elf_file *binary__file_with(const struct binary *binary, const char *name)
{
	if (elf_file__has_section(binary->file, name))
		return binary->file;
	if (binary->debug_file && elf_file__has_section(binary->debug_file, name))
		return binary->debug_file;
	return NULL;
}

bool binary__offset_to_address(const struct binary *binary, u64 offset, u64 *address)
{
	vec__for_each(&binary->segments, segment) {
		if (offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

void binary__code_extent(const struct binary *binary, u64 *start, u64 *end)
{
	*start = binary->segments.nr ? UINT64_MAX : 0;
	*end = 0;
	vec__for_each(&binary->segments, segment) {
		if (segment->address < *start)
			*start = segment->address;
		if (segment->address + segment->size > *end)
			*end = segment->address + segment->size;
	}
}

static const struct binary_section *section_at(const struct binary_sections *list, u64 address)
{
	const struct binary_section *section = vec__last_upto(list, address, address);

	return section && address - section->address < section->size ? section : NULL;
}

static const u8 *bytes_at(const struct binary_sections *list, u64 address, size_t *size)
{
	const struct binary_section *section = section_at(list, address);

	if (!section || !section->data)
		return NULL;
	*size = section->address + section->size - address;
	return section->data + (address - section->address);
}

const struct binary_section *binary__section_at(const struct binary *binary, u64 address)
{
	return section_at(&binary->sections, address);
}

const u8 *binary__code(const struct binary *binary, u64 address, size_t *size)
{
	return bytes_at(&binary->sections, address, size);
}

const u8 *binary__data(const struct binary *binary, u64 address, size_t *size)
{
	return bytes_at(&binary->data, address, size) ?: binary__code(binary, address, size);
}

const struct elf_symbol *binary__symbol_at(const struct binary *binary, u64 address)
{
	const struct elf_symbol *symbol = vec__last_upto(&binary->symbols, address, address);

	if (!symbol)
		return NULL;
	while (symbol > binary->symbols.v && symbol[-1].address == symbol->address)
		symbol--;
	return address - symbol->address < symbol->size ? symbol : NULL;
}

void binary__list_names(const struct binary *binary, struct strtab *names)
{
	vec__for_each(&binary->symbols, symbol)
		strtab__intern_len(names, symbol->name, name__source_length(symbol->name));
}

bool binary__lookup(const struct binary *binary, const char *name, u64 *address)
{
	struct symbol_table table;
	const char *found = NULL;
	GElf_Sym sym;

	symbol_table__init(&table, binary);
	for (u32 i = 0; (found = symbol_table__get(&table, i, &sym)); i++) {
		if (sym.st_shndx != SHN_UNDEF && !strcmp(found, name)) {
			*address = sym.st_value;
			break;
		}
	}
	free(table.layout);
	return found;
}
