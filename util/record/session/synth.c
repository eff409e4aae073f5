// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/record/plan/target.h"
#include "util/record/session/synth.h"
#include "util/symbol/elf-file.h"

/* Write @record, which ends in the string @last. */
#define synthesize(rec, type, misc, record, last, pid, tid, time)         \
	recording__synthesize(rec, type, misc, &(record).header + 1,      \
			      (record).last + strlen((record).last) + 1 - \
				      (char *)(&(record).header + 1),     \
			      pid, tid, time)

void synth__comm(struct recording *rec, pid_t pid, pid_t tid, u64 time)
{
	struct perf_record_comm comm = { .pid = pid, .tid = tid };
	char *name = file__read_text("/proc/%d/task/%d/comm", pid, tid);

	if (!name)
		return;
	snprintf(comm.comm, sizeof(comm.comm), "%s", name);
	free(name);
	synthesize(rec, PERF_RECORD_COMM, 0, comm, comm, pid, tid, time);
}

void synth__marker(struct recording *rec, pid_t pid, u64 time, const char *name)
{
	struct perf_record_mmap2 map = { .pid = pid,
					 .tid = pid,
					 .start = 1ULL << 62,
					 .len = getpagesize(),
					 .flags = MAP_PRIVATE };

	snprintf(map.filename, sizeof(map.filename), "%s", name);
	synthesize(rec, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA, map,
		   filename, pid, pid, time);
}

static bool wants_data_mappings(const struct plan *plan)
{
	vec__for_each(&plan->events, event)
		if (event->attr.mmap_data)
			return true;
	return false;
}

static void synth__mmap(struct recording *rec, pid_t pid, u64 time, const struct vma *vma,
			const char *name)
{
	struct perf_record_mmap2 map = {
		.header.misc = PERF_RECORD_MISC_USER,
		.pid = pid,
		.tid = pid,
		.start = vma->start,
		.len = vma->end - vma->start,
		.pgoff = vma->offset,
		.maj = vma->major,
		.min = vma->minor,
		.ino = vma->inode,
		.prot = (vma->flags & VMA_READ ? PROT_READ : 0) |
			(vma->flags & VMA_WRITE ? PROT_WRITE : 0) |
			(vma->flags & VMA_EXEC ? PROT_EXEC : 0),
		.flags = vma->flags & VMA_SHARED ? MAP_SHARED : MAP_PRIVATE,
	};
	int len = strlen(name);

	if (!(vma->flags & VMA_EXEC)) {
		if (!(vma->flags & VMA_READ) || !wants_data_mappings(rec->plan))
			return;
		map.header.misc |= PERF_RECORD_MISC_MMAP_DATA;
	}
	/* The build id, not this mark, tells a file from its replacement. */
	if (len > 10 && !strncmp(name + len - 10, " (deleted)", 10) &&
	    !strstarts(name, "/anon_hugepage"))
		len -= 10;
	snprintf(map.filename, sizeof(map.filename), "%.*s", len ?: 6, len ? name : "//anon");
	recording__identify(rec, &map);
	synthesize(rec, PERF_RECORD_MMAP2, map.header.misc, map, filename, pid, pid, time);
}

/* A line of /proc/PID/maps. */
struct listed_vma {
	struct vma vma;
	const char *name;
};

typedef VEC(struct listed_vma) vma_list;

static u64 page_start(u64 address)
{
	return address & -(u64)getpagesize();
}

/* If @code holds a whole code segment of @elf, loaded at @bias, make it a mapping of that. */
static bool narrow_to_code_segment(struct vma *code, Elf *elf, u64 bias)
{
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(elf, i, &phdr); i++) {
		u64 start = bias + page_start(phdr.p_vaddr),
		    end = bias + phdr.p_vaddr + phdr.p_memsz;

		if (phdr.p_type == PT_LOAD && phdr.p_flags & PF_X && code->start <= start &&
		    start < end && end <= code->end) {
			code->start = start;
			code->end = page_start(end + getpagesize() - 1);
			code->offset = page_start(phdr.p_offset);
			return true;
		}
	}
	return false;
}

static bool has_code_of(const vma_list *list, const struct listed_vma *file)
{
	vec__for_each(list, other)
		if (other->vma.flags & VMA_EXEC && !strcmp(other->name, file->name))
			return true;
	return false;
}

/*
 * Some programs copy their whole code segment to anonymous memory at the same address, to get huge
 * pages. Only the file's other segments then show what that memory is. If @neighbour is such a
 * segment, this turns @code into the mapping that it replaced.
 */
static void identify_copy(struct listed_vma *code, const struct listed_vma *neighbour,
			  const vma_list *list, pid_t pid)
{
	const struct vma *known = &neighbour->vma;
	char path[PATH_MAX + 32];
	struct elf_file *file;
	bool found = false;
	GElf_Phdr phdr;

	snprintf(path, sizeof(path), "/proc/%d/root%s", pid, neighbour->name);
	if (*neighbour->name != '/' || has_code_of(list, neighbour) ||
	    elf_file__open(path, &file, NULL))
		return;
	/* Several segments may start in one page of the file. */
	for (int i = 0; !found && gelf_getphdr(file->elf, i, &phdr); i++)
		found = phdr.p_type == PT_LOAD && page_start(phdr.p_offset) == known->offset &&
			narrow_to_code_segment(&code->vma, file->elf,
					       known->start - page_start(phdr.p_vaddr));
	elf_file__close(file);
	if (found) {
		code->vma.inode = known->inode;
		code->vma.major = known->major;
		code->vma.minor = known->minor;
		code->name = neighbour->name;
	}
}

static bool is_anonymous_code(const struct listed_vma *line)
{
	return line->vma.flags & VMA_EXEC && (!*line->name || strstarts(line->name, "[anon:") ||
					      strstarts(line->name, "/anon_hugepage"));
}

static void synth__mappings(struct recording *rec, pid_t pid, u64 time, char *maps)
{
	vma_list list = {};

	while (maps) {
		const char *line = strsep(&maps, "\n");
		struct vma vma;

		if (!vma__parse(&vma, line))
			vec__push(&list, { vma, line + vma.name });
	}
	vec__for_each(&list, line) {
		if (is_anonymous_code(line) && line > list.v)
			identify_copy(line, line - 1, &list, pid);
		if (is_anonymous_code(line) && line + 1 < list.v + list.nr)
			identify_copy(line, line + 1, &list, pid);
		synth__mmap(rec, pid, time, &line->vma, line->name);
	}
	vec__exit(&list);
}

void synth__process(struct recording *rec, pid_t pid, u64 time, char *maps)
{
	pid_list tids = {};

	task__list(pid, &tids);
	vec__for_each(&tids, tid) {
		synth__comm(rec, pid, *tid, time);
		/* A main thread that has exited shows no mappings. */
		if (!maps || !*maps) {
			free(maps);
			maps = file__read_text("/proc/%d/task/%d/maps", pid, *tid);
		}
	}
	synth__mappings(rec, pid, time, maps);
	vec__exit(&tids);
	free(maps);
}

void synth__kernel_mapping(struct recording *rec, const char *name, u64 start, u64 len, u64 pgoff)
{
	struct perf_record_mmap map = { .pid = -1, .start = start, .len = len, .pgoff = pgoff };

	snprintf(map.filename, sizeof(map.filename), "%s", name);
	synthesize(rec, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, map, filename, -1, 0, 0);
}

struct loaded_module {
	char name[128];
	u64 start, size;
};

static int by_start(const void *left, const void *right)
{
	const struct loaded_module *a = left, *b = right;

	return compare(a->start, b->start);
}

static void synth__modules(struct recording *rec)
{
	char *text = file__read_text("%s/modules", procfs__root());
	VEC(struct loaded_module) modules = {};

	for (char *rest = text; rest;) {
		struct loaded_module module;

		if (sscanf(strsep(&rest, "\n"), "%127s %" SCNu64 " %*s %*s %*s %" SCNx64,
			   module.name, &module.size, &module.start) == 3 &&
		    module.start)
			vec__push(&modules, module);
	}
	vec__sort(&modules, by_start);
	vec__for_each(&modules, module) {
		char name[sizeof(module->name) + 2], notes[PATH_MAX];

		/* The size counts the module's data too, which lies elsewhere since Linux 6.4. */
		if (module + 1 < modules.v + modules.nr)
			module->size = min(module->size, module[1].start - module->start);
		snprintf(name, sizeof(name), "[%s]", module->name);
		snprintf(notes, sizeof(notes), "%s/module/%s/notes/.note.gnu.build-id",
			 sysfs__root(), module->name);
		synth__kernel_mapping(rec, name, module->start, module->size, 0);
		binaries__add_kernel(&rec->binaries, name, notes);
	}
	vec__exit(&modules);
	free(text);
}

static u64 kernel_symbol(const char *kallsyms, const char *name)
{
	const char *line = kallsyms;
	size_t len = strlen(name);

	while (line && (line = strstr(line, name)) && line[len] && line[len] != '\n')
		line += len;
	while (line && line > kallsyms && line[-1] != '\n')
		line--;
	return line ? strtoull(line, NULL, 16) : 0;
}

int kernel_text__find(struct kernel_text *text, const struct machine *machine, struct error *err)
{
	char *kallsyms = file__read_text("%s/kallsyms", procfs__root());

	text->name = "[kernel.kallsyms]_text";
	text->start = kernel_symbol(kallsyms, " _text");
	if (!text->start) {
		text->name = "[kernel.kallsyms]_stext";
		text->start = kernel_symbol(kallsyms, " _stext");
	}
	text->end = kernel_symbol(kallsyms, " _etext");
	free(kallsyms);
	if (text->start && text->end > text->start)
		return 0;
	return error__set(
		err, -EACCES,
		"%s/kallsyms hides the kernel's addresses (kernel.kptr_restrict is %d, kernel.perf_event_paranoid is %d); they show to root at kptr_restrict 0 or 1, and to others at kptr_restrict 0 with perf_event_paranoid 1 or less",
		procfs__root(), machine->kptr_restrict, machine->paranoid);
}

int synth__kernel(struct recording *rec, struct error *err)
{
	struct kernel_text text;
	char notes[PATH_MAX];
	int ret = kernel_text__find(&text, rec->machine, err);

	if (ret)
		return ret;
	/* The offset field holds the named symbol's address, which gives away KASLR's shift. */
	synth__kernel_mapping(rec, text.name, text.start, text.end - text.start, text.start);
	snprintf(notes, sizeof(notes), "%s/kernel/notes", sysfs__root());
	binaries__add_kernel(&rec->binaries, "[kernel.kallsyms]", notes);
	synth__modules(rec);
	return 0;
}
