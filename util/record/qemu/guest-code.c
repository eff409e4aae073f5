// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/record/qemu/guest-code.h"
#include "util/record/session/synth.h"
#include "util/symbol/binary.h"
#include "util/symbol/module.h"

/* Loading changes this many bytes at a relocation, and most often at most these at a patch site. */
#define RELOCATION_SIZE 4
#define PATCH_SIZE 8
/* A page is a module's if at least this many bytes can be compared, and nearly all are equal. */
#define MIN_COMPARED 32
#define MAX_DIFFERENT_PERCENT 3
#define ARM64_NOP "\x1f\x20\x03\xd5"

static int find_symbol(const struct binary *kernel, const char *name, uint64_t *address,
		       struct error *err)
{
	u64 found;

	if (!binary__lookup(kernel, name, &found))
		return error__set(err, -ENOENT, "%s has no symbol %s", kernel->path, name);
	*address = found;
	return 0;
}

static int find_build_id(const struct binary *kernel, struct qemu_settings *settings,
			 struct error *err)
{
	GElf_Shdr shdr;

	settings->build_id_size = min_t(u8, kernel->id.size, sizeof(settings->build_id));
	memcpy(settings->build_id, kernel->id.data, settings->build_id_size);
	elf__for_each_section(kernel->file->elf, scn, &shdr) {
		Elf_Data *data = shdr.sh_type == SHT_NOTE && shdr.sh_addr ? elf_rawdata(scn, NULL) :
									    NULL;
		const char *id = data && data->d_buf && kernel->id.size ?
					 memmem(data->d_buf, data->d_size, kernel->id.data,
						kernel->id.size) :
					 NULL;

		if (id) {
			settings->build_id_address = shdr.sh_addr + (id - (char *)data->d_buf);
			return 0;
		}
	}
	return error__set(err, -ENODATA, "%s has no build id, by which to find it in the guest",
			  kernel->path);
}

static int guest_code__take_kernel(struct guest_code *code, const struct binary *kernel,
				   const char *trigger, struct qemu_settings *settings,
				   struct error *err)
{
	size_t size;

	if (kernel->machine != EM_X86_64 && kernel->machine != EM_AARCH64)
		return error__set(err, -ENOTSUP,
				  "%s: --method qemu records only x86-64 and arm64 kernels",
				  kernel->path);
	if (find_symbol(kernel, "start_kernel", &settings->start_kernel, err) ||
	    find_symbol(kernel, "_text", &settings->text, err) ||
	    find_symbol(kernel, "_end", &settings->end, err)) {
		error__append(err, "; give --binary the guest's unstripped vmlinux");
		return err->code;
	}
	if (find_symbol(kernel, trigger, &settings->trigger, NULL) ||
	    !binary__code(kernel, settings->trigger, &size))
		return error__set(err, -ENOENT,
				  "%s has no function %s; give --guest-start one of the kernel's",
				  kernel->path, trigger);
	find_symbol(kernel, "panic", &settings->panic, NULL);
	code->arch = kernel->machine == EM_X86_64 ? "x86_64" : "aarch64";
	code->id = kernel->id;
	code->text = settings->text;
	code->end = settings->end;
	return find_build_id(kernel, settings, err);
}

static void guest_module__mask(struct guest_module *module, u64 address, size_t size)
{
	if (address < module->code.nr)
		memset(module->code.v + address, 0, min_t(u64, size, module->code.nr - address));
}

/* Each of the kernel's tables of patch sites refers to its instructions by relocations. */
static void guest_module__mask_relocated(struct guest_module *module, Elf *elf, Elf_Scn *scn,
					 const GElf_Shdr *shdr, const u64 *layout,
					 size_t nr_sections)
{
	Elf_Data *data = elf_getdata(scn, NULL);
	Elf_Data *symbols = elf_getdata(elf_getscn(elf, shdr->sh_link), NULL);
	GElf_Shdr target;
	GElf_Rela rela;
	GElf_Sym sym;

	if (!gelf_getshdr(elf_getscn(elf, shdr->sh_info), &target) ||
	    !(target.sh_flags & SHF_ALLOC) || strstarts(elf__section_name(elf, &target), ".orc_"))
		return;
	for (int i = 0; data && gelf_getrela(data, i, &rela); i++) {
		if (target.sh_flags & SHF_EXECINSTR)
			guest_module__mask(module, layout[shdr->sh_info] + rela.r_offset,
					   RELOCATION_SIZE);
		else if (gelf_getsym(symbols, GELF_R_SYM(rela.r_info), &sym) && sym.st_shndx &&
			 sym.st_shndx < nr_sections)
			guest_module__mask(module,
					   layout[sym.st_shndx] + sym.st_value + rela.r_addend,
					   PATCH_SIZE);
	}
}

/* The kernel puts code of its own in the padding around functions. */
static void guest_module__mask_padding(struct guest_module *module, int machine)
{
	for (size_t at = 0; at + 4 <= module->code.nr; at += machine == EM_AARCH64 ? 4 : 1) {
		if (machine == EM_AARCH64 && !memcmp(module->code.v + at, ARM64_NOP, 4))
			guest_module__mask(module, at, 4);
		else if (machine == EM_X86_64 &&
			 (module->code.v[at] == 0x90 || module->code.v[at] == 0xcc))
			module->code.v[at] = 0;
	}
}

static void guest_module__init(struct guest_module *module, const struct binary *binary)
{
	const char *name = basename(binary->path);
	Elf *elf = binary->file->elf;
	size_t nr_sections;
	u64 *layout = module__layout(elf, &nr_sections);
	GElf_Shdr shdr;

	module->name = xasprintf("[%.*s]", (int)strcspn(name, "."), name);
	module->id = binary->id;
	elf__for_each_section(elf, scn, &shdr) {
		Elf_Data *data = module__is_resident_code(elf, &shdr) ? elf_rawdata(scn, NULL) :
									NULL;

		if (!data || !data->d_buf ||
		    layout[elf_ndxscn(scn)] - module->code.nr > QEMU_PAGE_SIZE)
			continue;
		while (module->code.nr < layout[elf_ndxscn(scn)])
			vec__push(&module->code, 0);
		vec__append(&module->code, data->d_buf, data->d_size);
	}
	elf__for_each_section(elf, scn, &shdr)
		if (shdr.sh_type == SHT_RELA)
			guest_module__mask_relocated(module, elf, scn, &shdr, layout, nr_sections);
	guest_module__mask_padding(module, binary->machine);
	while (module->code.nr % QEMU_PAGE_SIZE)
		vec__push(&module->code, 0);
	free(layout);
}

int guest_code__init(struct guest_code *code, const char *const *paths, size_t nr,
		     const char *trigger, struct qemu_settings *settings, struct error *err)
{
	*code = (struct guest_code){};
	for (size_t i = 0; i < nr; i++) {
		struct binary *binary;
		int ret = binary__open(paths[i], NULL, &binary, err);

		if (ret) {
			error__append(
				err,
				"; --method qemu needs the guest's vmlinux, in this folder or named by --binary");
			return ret;
		}
		if (binary->type == ET_REL) {
			guest_module__init(vec__add(&code->modules), binary);
		} else if (code->path) {
			ret = error__set(
				err, -EINVAL,
				"--method qemu takes one vmlinux and any modules, but neither %s nor %s is a module",
				code->path, paths[i]);
		} else {
			code->path = paths[i];
			ret = guest_code__take_kernel(code, binary, trigger, settings, err);
		}
		binary__close(binary);
		if (ret)
			return ret;
	}
	if (!code->path)
		return error__set(
			err, -EINVAL,
			"--method qemu needs the guest's vmlinux too; name it with --binary");
	code->other = roundup(code->end, QEMU_PAGE_SIZE);
	vec__for_each(&code->modules, module) {
		module->address = code->other;
		code->other += module->code.nr;
	}
	return 0;
}

void guest_code__exit(struct guest_code *code)
{
	vec__for_each(&code->modules, module) {
		free(module->name);
		vec__exit(&module->code);
	}
	vec__exit(&code->modules);
}

void guest_code__describe(const struct guest_code *code, struct recording *rec)
{
	synth__kernel_mapping(rec, "[kernel.kallsyms]_text", code->text, code->end - code->text,
			      code->text);
	binaries__add_kernel_id(&rec->binaries, "[kernel.kallsyms]", &code->id);
	vec__for_each(&code->modules, module) {
		synth__kernel_mapping(rec, module->name, module->address, module->code.nr, 0);
		binaries__add_kernel_id(&rec->binaries, module->name, &module->id);
	}
	synth__kernel_mapping(rec, "[other]", code->other, QEMU_PAGE_SIZE, 0);
}

/* Return how many bytes of @page are those of @wanted, or 0 if it is other code. */
static size_t count_equal(const u8 *page, const u8 *wanted)
{
	size_t equal = 0, different = 0;

	for (size_t i = 0;
	     i < QEMU_PAGE_SIZE && different * 100 <= QEMU_PAGE_SIZE * MAX_DIFFERENT_PERCENT; i++) {
		equal += wanted[i] && page[i] == wanted[i];
		different += wanted[i] && page[i] != wanted[i];
	}
	return equal >= MIN_COMPARED && different * 100 <= equal * MAX_DIFFERENT_PERCENT ? equal :
											   0;
}

u64 guest_code__place_page(const struct guest_code *code, const u8 *page)
{
	u64 place = code->other;
	size_t best = 0;

	vec__for_each(&code->modules, module) {
		for (size_t at = 0; at < module->code.nr; at += QEMU_PAGE_SIZE) {
			size_t equal = count_equal(page, module->code.v + at);

			if (equal > best) {
				best = equal;
				place = module->address + at;
			}
		}
	}
	return place;
}
