// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <endian.h>
#include <libdeflate.h>
#include <pthread.h>
#include <unistd.h>
#include <zstd.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/symbol/elf-file.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

/* Smaller sections are decompressed faster than a thread starts. */
#define THREAD_WORTHY (1 << 20)

static int check_header(struct elf_file *file, struct error *err)
{
	size_t sections, size;

	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF ||
	    !gelf_getehdr(file->elf, &file->header))
		return error__set(err, -ENOEXEC,
				  "%s is not an ELF file; name the compiled program or library",
				  file->path);
	if (!elf_rawfile(file->elf, &size) || elf_getshdrnum(file->elf, &sections) ||
	    (file->header.e_shoff && !sections) || file->header.e_shoff > size)
		return error__set(err, -EBADMSG, "%s is cut short or damaged; copy it again",
				  file->path);
	return 0;
}

int elf_file__open(const char *path, struct elf_file **out, struct error *err)
{
	int ret, fd = file__open_regular(path, err);
	struct elf_file *file;
	const void *id;
	ssize_t size;

	if (fd < 0)
		return fd;
	file = xcalloc(1, sizeof(*file));
	file->path = xstrdup(path);
	elf_version(EV_CURRENT);
	/* This also unpacks compressed kernel modules. */
	file->elf = dwelf_elf_begin(fd);
	ret = check_header(file, err);
	if (!ret)
		elf_cntl(file->elf, ELF_C_FDREAD);
	close(fd);
	if (ret) {
		elf_file__close(file);
		return ret;
	}
	size = dwelf_elf_gnu_build_id(file->elf, &id);
	if (size > 0) {
		file->id.size = size < BUILD_ID_MAX ? size : BUILD_ID_MAX;
		memcpy(file->id.data, id, file->id.size);
	}
	*out = file;
	return 0;
}

void elf_file__close(struct elf_file *file)
{
	if (!file)
		return;
	vec__for_each(&file->buffers, buffer)
		free(*buffer);
	vec__exit(&file->buffers);
	dwfl_end(file->relocator);
	elf_end(file->elf);
	free(file->path);
	free(file);
}

const char *elf__section_name(Elf *elf, const GElf_Shdr *shdr)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return "";
	return elf_strptr(elf, names, shdr->sh_name) ?: "";
}

/* ".zdebug_x" is the older way to say that ".debug_x" is compressed. */
static Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *shdr)
{
	Elf_Scn *best = NULL;
	GElf_Shdr each;

	elf__for_each_section(elf, scn, &each) {
		const char *found = elf__section_name(elf, &each);

		if (each.sh_type == SHT_NOBITS ||
		    (strcmp(found, name) &&
		     (!strstarts(found, ".z") || strcmp(found + 2, name + 1))))
			continue;
		/* In a .dwo file, type units come first, in sections named like the main one. */
		best = scn;
		*shdr = each;
	}
	return best;
}

bool elf_file__has_section(const struct elf_file *file, const char *name)
{
	GElf_Shdr shdr;

	return find_section(file->elf, name, &shdr) && shdr.sh_size;
}

bool elf_file__has_dynamic_tag(const struct elf_file *file, s64 tag)
{
	GElf_Shdr section;
	GElf_Dyn entry;

	elf__for_each_section(file->elf, scn, &section)
		for (int i = 0; section.sh_type == SHT_DYNAMIC &&
				gelf_getdyn(elf_getdata(scn, NULL), i, &entry);
		     i++)
			if (entry.d_tag == tag)
				return true;
	return false;
}

bool elf_file__has_dwarf(const struct elf_file *file)
{
	return elf_file__has_section(file, ".debug_info");
}

bool elf_file__has_code(const struct elf_file *file)
{
	GElf_Shdr shdr;

	elf__for_each_section(file->elf, scn, &shdr)
		if (shdr.sh_flags & SHF_EXECINSTR && shdr.sh_type != SHT_NOBITS)
			return true;
	return false;
}

/* libelf decompresses one section at a time, and zstd only in recent releases. */
struct inflation {
	const unsigned char *from;
	size_t from_size;
	void *to;
	size_t size;
	u32 method;
	bool done, threaded;
	pthread_t thread;
};

static void *inflation__run(void *arg)
{
	struct inflation *job = arg;

	if (job->method == ELFCOMPRESS_ZLIB) {
		struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();

		job->done = state && !libdeflate_zlib_decompress(state, job->from, job->from_size,
								 job->to, job->size, NULL);
		libdeflate_free_decompressor(state);
	} else if (job->method == ELFCOMPRESS_ZSTD) {
		job->done = ZSTD_decompress(job->to, job->size, job->from, job->from_size) ==
			    job->size;
	}
	return NULL;
}

static int start_reading(struct elf_file *file, const char *name, struct cursor *out,
			 struct inflation *job, struct error *err)
{
	Elf *elf = file->relocated ?: file->elf;
	size_t header;
	GElf_Shdr shdr;
	GElf_Chdr chdr;
	Elf_Data *data;
	Elf_Scn *scn;

	*out = cursor__over(file->path, NULL, 0);
	out->swap = (file->header.e_ident[EI_DATA] == ELFDATA2MSB) != (BYTE_ORDER == BIG_ENDIAN);
	scn = name ? find_section(elf, name, &shdr) : NULL;
	if (!scn || !shdr.sh_size)
		return 0;
	data = elf_getdata(scn, NULL);
	if (!data || !data->d_buf)
		return error__set(err, -EBADMSG, "%s: section %s is cut short; copy the file again",
				  file->path, name);
	if (shdr.sh_flags & SHF_COMPRESSED && gelf_getchdr(scn, &chdr)) {
		header = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	} else if (elf__section_name(elf, &shdr)[1] == 'z' && data->d_size > 12 &&
		   !memcmp(data->d_buf, "ZLIB", 4)) {
		header = 12;
		memcpy(&chdr.ch_size, (char *)data->d_buf + 4, 8);
		chdr.ch_size = be64toh(chdr.ch_size);
		chdr.ch_type = ELFCOMPRESS_ZLIB;
	} else {
		out->data = data->d_buf;
		out->size = data->d_size;
		return 0;
	}
	if (chdr.ch_size > ELF_MAX_SECTION)
		return error__set(err, -EFBIG,
				  "%s: section %s unpacks to over the limit of %llu GiB",
				  file->path, name, ELF_MAX_SECTION >> 30);
	job->to = xmalloc(chdr.ch_size + 1);
	vec__push(&file->buffers, job->to);
	job->from = (unsigned char *)data->d_buf + header;
	job->from_size = data->d_size - header;
	job->method = chdr.ch_type;
	out->data = job->to;
	out->size = job->size = chdr.ch_size;
	job->threaded = job->size > THREAD_WORTHY &&
			!pthread_create(&job->thread, NULL, inflation__run, job);
	if (!job->threaded)
		inflation__run(job);
	return 0;
}

int elf_file__read(struct elf_file *file, const char *const *names, struct cursor *out, size_t nr,
		   struct error *err)
{
	struct inflation *jobs = xcalloc(nr, sizeof(*jobs));
	int ret = 0;

	for (size_t i = 0; i < nr && !ret; i++)
		ret = start_reading(file, names[i], &out[i], &jobs[i], err);
	for (size_t i = 0; i < nr; i++) {
		if (jobs[i].threaded)
			pthread_join(jobs[i].thread, NULL);
		if (!ret && jobs[i].to && !jobs[i].done)
			ret = error__set(err, -EBADMSG,
					 "%s: cannot decompress section %s; copy the file again",
					 file->path, names[i]);
	}
	free(jobs);
	return ret;
}
