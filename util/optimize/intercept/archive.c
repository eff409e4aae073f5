// SPDX-License-Identifier: GPL-2.0
#include <libelf.h>
#include <unistd.h>
#include "util/base/file.h"
#include "util/base/path.h"
#include "util/optimize/intercept/archive.h"
#include "util/optimize/intercept/product.h"
#include "util/symbol/elf-file.h"

void archive__read(struct archive *archive, int fd)
{
	Elf_Cmd next = ELF_C_READ_MMAP;
	Elf *elf, *member;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, next, NULL);
	while (elf_kind(elf) == ELF_K_AR && (member = elf_begin(fd, next, elf))) {
		const Elf_Arhdr *header = elf_getarhdr(member);
		size_t size;
		const char *bytes = elf_rawfile(member, &size);

		/* The other members are indexes. */
		if (header && bytes && *header->ar_name != '/')
			vec__push(archive, { xstrdup(header->ar_name), elf_getbase(member),
					     digest__of_bytes(bytes, size) });
		next = elf_next(member);
		elf_end(member);
	}
	elf_end(elf);
}

void archive__exit(struct archive *archive)
{
	vec__for_each(archive, member)
		free(member->name);
	vec__exit(archive);
}

bool is_program(const char *path)
{
	int fd = file__open_regular(path, NULL);
	char source[NAME_MAX + 1];
	bool is = fd >= 0 && product__identify(fd, 0, path, source) == PRODUCT_PROGRAM;

	if (fd >= 0)
		close(fd);
	return is;
}

bool is_library(const char *path)
{
	struct elf_file *file;
	bool is;

	if (elf_file__open(path, &file, NULL))
		return false;
	/* Only executables have DT_DEBUG, which a debugger uses. */
	is = elf_file__has_dynamic_tag(file, DT_NULL) && !elf_file__has_dynamic_tag(file, DT_DEBUG);
	elf_file__close(file);
	return is;
}
