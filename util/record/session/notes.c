// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/base/cursor.h"
#include "util/record/session/notes.h"

#define MAX_HEADERS 256
#define MAX_NOTES_SIZE (16 << 10)

/* Take @size bytes, and the padding after them if that is there. */
static bool take_padded(struct cursor *cur, size_t size, size_t align, const void **out)
{
	if (cursor__take(cur, size, 1, out, NULL))
		return false;
	cursor__skip(cur, -cur->pos % align, NULL);
	return true;
}

bool build_id__from_notes(struct build_id *id, const void *notes, size_t size, size_t align)
{
	struct cursor cur = cursor__over("notes", notes, size);
	u32 owner_size, data_size, type;
	const void *owner, *data;

	while (!cursor__u32(&cur, &owner_size, NULL) && !cursor__u32(&cur, &data_size, NULL) &&
	       !cursor__u32(&cur, &type, NULL) && take_padded(&cur, owner_size, align, &owner) &&
	       take_padded(&cur, data_size, align, &data)) {
		if (type != NT_GNU_BUILD_ID || owner_size != 4 || memcmp(owner, "GNU", 4))
			continue;
		id->size = min_t(u32, data_size, BUILD_ID_MAX);
		memcpy(id->data, data, id->size);
		return id->size;
	}
	return false;
}

static bool read_at(int fd, void *to, size_t size, u64 offset)
{
	return pread(fd, to, size, offset) == (ssize_t)size;
}

/* Look in the notes that a segment or a section has at @offset in the file. */
static bool look_at(struct build_id *id, int fd, u64 offset, u64 size, u64 align)
{
	u8 notes[MAX_NOTES_SIZE];

	size = min_t(u64, size, sizeof(notes));
	return read_at(fd, notes, size, offset) &&
	       build_id__from_notes(id, notes, size, align == 8 ? 8 : 4);
}

/* Define search32() or search64(). Go's linker leaves the id out of the segment of notes. */
#define DEFINE_SEARCH(bits)                                                                      \
	static bool search##bits(struct build_id *id, int fd)                                    \
	{                                                                                        \
		Elf##bits##_Ehdr file;                                                           \
		Elf##bits##_Phdr phdr;                                                           \
		Elf##bits##_Shdr shdr;                                                           \
                                                                                                 \
		if (!read_at(fd, &file, sizeof(file), 0))                                        \
			return false;                                                            \
		for (size_t i = 0; i < min_t(size_t, file.e_phnum, MAX_HEADERS); i++)            \
			if (read_at(fd, &phdr, sizeof(phdr), file.e_phoff + i * sizeof(phdr)) && \
			    phdr.p_type == PT_NOTE &&                                            \
			    look_at(id, fd, phdr.p_offset, phdr.p_filesz, phdr.p_align))         \
				return true;                                                     \
		for (size_t i = 0; i < min_t(size_t, file.e_shnum, MAX_HEADERS); i++)            \
			if (read_at(fd, &shdr, sizeof(shdr), file.e_shoff + i * sizeof(shdr)) && \
			    shdr.sh_type == SHT_NOTE &&                                          \
			    look_at(id, fd, shdr.sh_offset, shdr.sh_size, shdr.sh_addralign))    \
				return true;                                                     \
		return false;                                                                    \
	}

DEFINE_SEARCH(32)
DEFINE_SEARCH(64)

bool build_id__from_file(struct build_id *id, int fd)
{
	u8 ident[EI_NIDENT];

	if (!read_at(fd, ident, sizeof(ident), 0) || memcmp(ident, ELFMAG, SELFMAG))
		return false;
	return ident[EI_CLASS] == ELFCLASS64 ? search64(id, fd) : search32(id, fd);
}
