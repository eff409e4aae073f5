// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>
#include "util/base/command.h"
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/words.h"
#include "util/symbol/elf-file.h"
#include "util/toolchain/bolt.h"

#define TOOL "llvm-bolt"
/* A note with no name and no contents. Among writable data, it gets a program header of its own. */
#define SPARE_NOTE_SIZE 12
#define SPARE_NOTE_SCRIPT \
	"SECTIONS { .note.spare (TYPE=SHT_NOTE) : { LONG(0) LONG(0) LONG(0) } } INSERT AFTER .data;\n"
#ifndef DT_RELR
#define DT_RELR 36
#endif
#define LOG_MAX_BYTES (64 << 20)
/* BOLT is run again for each function that it must leave alone. */
#define MOST_SKIPPED 16

struct path bolt__find(void)
{
	char *folders = xstrdup(getenv("PATH") ?: "");
	struct path best = {};
	int newest = 0;

	for (char *rest = folders; rest && newest < INT_MAX;) {
		glob_t found = {};

		glob(path__format("%s/" TOOL "{,-[0-9]*}", strsep(&rest, ":")).str, GLOB_BRACE,
		     NULL, &found);
		for (size_t i = 0; i < found.gl_pathc; i++) {
			const char *suffix = basename(found.gl_pathv[i]) + strlen(TOOL);
			int release = *suffix ? atoi(suffix + 1) : INT_MAX;

			if (release > newest && !access(found.gl_pathv[i], X_OK)) {
				best = path__format("%s", found.gl_pathv[i]);
				newest = release;
			}
		}
		globfree(&found);
	}
	free(folders);
	return best;
}

int bolt__write_script(const char *path, struct error *err)
{
	return output__write_text(path, SPARE_NOTE_SCRIPT, err);
}

/* BOLT cannot move a computed goto in position-independent code, and names the function. */
static bool skip_named_function(struct texts *argv, const char *log)
{
	static const char before[] = " in function ", after[] = ". Consider ";
	size_t nr = argv->nr, size;
	const char *name, *end;
	char *text;

	if (file__read(log, LOG_MAX_BYTES, &text, &size, NULL))
		return false;
	name = strstr(text, "BOLT-ERROR");
	name = name ? strstr(name, before) : NULL;
	end = name ? strstr(name, after) : NULL;
	if (end) {
		name += strlen(before);
		/* A function with several names has their number after the first: f/1(*2). */
		end = memchr(name, '(', end - name) ?: end;
		texts__add_once(argv, "--skip-funcs=%.*s", (int)(end - name), name);
	}
	free(text);
	return argv->nr > nr;
}

/* Run BOLT with @arguments, which this frees. */
static int bolt__run(struct texts *arguments, const char *work, struct error *err)
{
	struct path tool = bolt__find(), log = path__format("%s/bolt-%d.log", work, getpid());
	struct texts argv = {};
	int ret, nr_skipped = 0;

	texts__add(&argv, "%s", tool.str);
	words__append(&argv, arguments);
	do {
		ret = command__succeed(&(struct command){ (const char **)words__argv(&argv),
							  .log = log.str },
				       TOOL, err);
	} while (ret == -ECHILD && nr_skipped++ < MOST_SKIPPED &&
		 skip_named_function(&argv, log.str));
	unlink(log.str);
	texts__exit(&argv);
	texts__exit(arguments);
	return ret;
}

/* The index of the first program header of @type, and unless 0 of @size; or -1. */
static int find_header(const struct elf_file *file, u32 type, u64 size, GElf_Phdr *header)
{
	for (int i = 0; gelf_getphdr(file->elf, i, header); i++)
		if (header->p_type == type && (!size || header->p_filesz == size))
			return i;
	return -1;
}

static bool has_indirect_functions(const struct elf_file *file)
{
	GElf_Shdr section;
	GElf_Sym symbol;

	elf__for_each_symbol(file->elf, SHT_SYMTAB, &section, &symbol)
		if (symbol.st_shndx && GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
			return true;
	return false;
}

/*
 * Refuse the kinds of binary that BOLT breaks without a word. It reorders the relocations that lazy
 * binding knows by number, leaves packed ones pointing at the old code, and a static program's
 * unwinder does not find the new code.
 */
static int check_suits(const struct elf_file *file, struct error *err)
{
	const char *kind = NULL;
	GElf_Phdr stack;

	if (file->header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    find_header(file, PT_GNU_STACK, 0, &stack) < 0)
		kind = "is not 64-bit code with PT_GNU_STACK";
	else if (!elf_file__has_dynamic_tag(file, DT_NEEDED) && file->header.e_entry)
		kind = "is linked statically";
	else if (elf_file__has_dynamic_tag(file, DT_RELR) ||
		 elf_file__has_dynamic_tag(file, DT_TEXTREL))
		kind = "has packed relocations, or relocations in its code";
	else if (has_indirect_functions(file))
		kind = "has indirect functions (ifunc or target_clones)";
	return kind ? error__set(err, -ECHILD, "BOLT may break a binary that %s", kind) : 0;
}

int bolt__store_profile(const char *binary, const struct texts *flags, const char *path,
			const char *work, struct error *err)
{
	struct texts arguments = {};
	struct elf_file *file;
	int ret = elf_file__open(binary, &file, err);

	if (ret)
		return ret;
	ret = check_suits(file, err);
	elf_file__close(file);
	if (ret)
		return ret;
	words__add(&arguments, WORDS(binary, "-o", "/dev/null", "-w", path));
	vec__for_each(flags, flag)
		if (word__matches(*flag, WORDS("--pa", "--perfdata=*", "--data=*")))
			texts__add(&arguments, "%s", *flag);
	return bolt__run(&arguments, work, err);
}

/* Put the header @stack in place of the spare one in the file at @path. */
static int restore_stack_header(const char *path, const GElf_Phdr *stack, struct error *err)
{
	struct elf_file *file;
	GElf_Phdr spare;
	int fd, index, ret = elf_file__open(path, &file, err);

	if (ret)
		return ret;
	index = find_header(file, PT_NOTE, SPARE_NOTE_SIZE, &spare);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (index < 0)
		ret = error__set(err, -ENOTSUP, "the linker has left BOLT no spare program header");
	else if (pwrite(fd, stack, sizeof(*stack), file->header.e_phoff + index * sizeof(*stack)) <
		 0)
		ret = error__errno(err, "%s: %m", path);
	if (fd >= 0)
		close(fd);
	elf_file__close(file);
	return ret;
}

int bolt__optimize(const char *binary, const char *profile, const char *work, struct error *err)
{
	struct path output = path__format("%s/bolt-%d", work, getpid());
	struct texts arguments = {};
	struct elf_file *file;
	GElf_Phdr stack;
	struct stat st;
	int ret = elf_file__open(binary, &file, err);

	if (ret)
		return ret;
	ret = check_suits(file, err);
	find_header(file, PT_GNU_STACK, 0, &stack);
	/* Code that is aligned to huge pages would have 512 times fewer random addresses. */
	words__add(&arguments,
		   WORDS(binary, "-o", output.str, "--data", profile, "--infer-stale-profile",
			 "--reorder-blocks=ext-tsp", "--reorder-functions=cdsort",
			 "--split-functions", "--split-all-cold", "--use-gnu-stack",
			 "--no-huge-pages", "--bolt-info=0",
			 elf_file__has_dwarf(file) ? "--update-debug-sections" : NULL));
	elf_file__close(file);
	if (!ret)
		ret = bolt__run(&arguments, work, err);
	if (!ret)
		ret = restore_stack_header(output.str, &stack, err);
	if (!ret && (stat(binary, &st) || chmod(output.str, st.st_mode & ALLPERMS)))
		ret = error__errno(err, "%s: %m", binary);
	if (!ret)
		ret = path__copy(output.str, binary, err);
	unlink(output.str);
	texts__exit(&arguments);
	return ret;
}
