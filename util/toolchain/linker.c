// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include <linux/string.h>
#include "util/base/command.h"
#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/path.h"
#include "util/base/words.h"
#include "util/symbol/elf-file.h"
#include "util/toolchain/flags.h"
#include "util/toolchain/linker.h"

/*
 * Print each section that -ffunction-sections may put @name in, between @before and @after. The
 * part that a compiler splits off as NAME.cold is in a section named after NAME.
 */
static void print_sections(const char *name, const char *before, const char *after, FILE *fp)
{
	static const char *const whole[] = { "", "hot.", "startup.", NULL };
	static const char *const split[] = { "unlikely.", "split.", NULL };
	size_t len = strlen(name), suffix = strlen(COLD_SUFFIX);
	bool is_split = len > suffix && !strcmp(name + len - suffix, COLD_SUFFIX);

	for (const char *const *prefix = is_split ? split : whole; *prefix; prefix++)
		fprintf(fp, "%s.text.%s%.*s%s", before, *prefix, (int)(len - is_split * suffix),
			name, after);
}

static void print_for_ld(const char *name, FILE *fp)
{
	fputs("*(", fp);
	print_sections(name, " \"", "\"", fp);
	fputs(" )\n", fp);
}

static void print_for_gold(const char *name, FILE *fp)
{
	print_sections(name, "", "\n", fp);
}

static void print_for_lld(const char *name, FILE *fp)
{
	fprintf(fp, "%s\n", name);
}

static const struct {
	const char *version; /* a pattern for the output of --version */
	void (*print)(const char *name, FILE *fp);
	const char *head, *tail; /* of the ordering file */
	const char *option; /* names that file */
	const char *choice; /* selects the linker; NULL for the default one */
	const char *quiet; /* silences warnings of missing functions; may be NULL */
} linkers[LINKER_OTHER] = {
	/* With INSERT, the script adds to the linker's default one. */
	[LINKER_LD] = { "GNU ld *", print_for_ld, "SECTIONS {\n.text.ordered : {\n",
			"}\n} INSERT BEFORE .text;\n", "--script", NULL, NULL },
	[LINKER_GOLD] = { "GNU gold *", print_for_gold, "", "", "--section-ordering-file",
			  "-fuse-ld=gold", NULL },
	[LINKER_LLD] = { "*LLD *", print_for_lld, "", "", "--symbol-ordering-file", "-fuse-ld=lld",
			 "-Wl,--no-warn-symbol-ordering" },
};

#define MOLD_CHOICE "-fuse-ld=mold"
/* It has code and data, since lld refuses a script that names a section which is not there. */
#define STUB \
	"__attribute__((used)) static int data = 1;\n__attribute__((used)) static void code(void) {}\n"
/* Only a link with LTO removes this function. */
#define UNCALLED "uncalled_function"
#define LTO_STUB "__attribute__((visibility(\"hidden\"))) void " UNCALLED "(void) {}\n"
#define STUB_MAX_BYTES (64 << 20)

const char *linker__choice_for(struct elf_file *file)
{
	static const char *const name = ".comment";
	struct cursor comment;

	if (elf_file__has_section(file, ".note.gnu.gold-version"))
		return linkers[LINKER_GOLD].choice;
	if (elf_file__read(file, &name, &comment, 1, NULL) || !comment.size)
		return NULL;
	if (memmem(comment.data, comment.size, "LLD ", strlen("LLD ")))
		return linkers[LINKER_LLD].choice;
	return memmem(comment.data, comment.size, "mold ", strlen("mold ")) ? MOLD_CHOICE : NULL;
}

static enum linker linker__guess(const struct call *call)
{
	enum linker linker = LINKER_LD;

	vec__for_each(&call->words, word) {
		if (!strcmp(*word, linkers[LINKER_GOLD].choice))
			linker = LINKER_GOLD;
		else if (!strcmp(*word, MOLD_CHOICE))
			linker = LINKER_OTHER;
	}
	return call->uses_lld ? LINKER_LLD : linker;
}

/* Append the compiler @program, and those of the options of @call that choose its linker. */
static void call__begin_link(const struct call *call, const char *program, struct texts *argv)
{
	texts__add(argv, "%s", program);
	for (size_t i = 0; i < call->nr_before_dashes; i++) {
		const char *word = call->words.v[i], *value = NULL;
		unsigned int properties = driver_option__find(word)->sets;

		if ((properties & OPTION_TAKES_VALUE) && i + 1 < call->words.nr)
			value = call->words.v[++i];
		if (properties & OPTION_SELECTS_LINKER)
			words__add(argv, WORDS(word, value));
	}
}

static bool build_source(const struct call *call, const char *program, const struct texts *flags,
			 const char *text, const char *output)
{
	struct path source = path__format("%s.c", output);
	struct texts argv = {};
	int ret;

	call__begin_link(call, program, &argv);
	words__append(&argv, flags);
	words__add(&argv,
		   WORDS("-fPIC", "-shared", "-nostdlib", "-x", "c", source.str, "-o", output));
	ret = output__write_text(source.str, text, NULL) ?:
		      command__succeed(&(struct command){ (const char **)words__argv(&argv),
							  .log = "/dev/null" },
				       program, NULL);
	unlink(source.str);
	texts__exit(&argv);
	return !ret;
}

bool linker__build_stub(const struct call *call, const char *program, const struct texts *flags,
			const char *output)
{
	return build_source(call, program, flags, STUB, output);
}

bool linker__accepts(const struct call *call, const char *program, const struct texts *flags,
		     const char *work)
{
	struct path output = path__format("%s/trial-%d", work, getpid());
	bool accepts = linker__build_stub(call, program, flags, output.str);

	unlink(output.str);
	return accepts;
}

bool linker__does_lto(const struct call *call, const char *program, const struct texts *flags,
		      const char *work)
{
	struct path output = path__format("%s/trial-%d", work, getpid());
	struct texts optimizing = {};
	bool does = false;
	size_t size;
	char *data;

	words__append(&optimizing, flags);
	texts__add(&optimizing, "-O2");
	if (build_source(call, program, &optimizing, LTO_STUB, output.str) &&
	    !file__read(output.str, STUB_MAX_BYTES, &data, &size, NULL)) {
		does = !memmem(data, size, UNCALLED, strlen(UNCALLED));
		free(data);
	}
	unlink(output.str);
	texts__exit(&optimizing);
	return does;
}

void linker__drop_refused_options(const struct call *call, const char *program, struct texts *flags,
				  const char *work)
{
	struct texts options = {}, others = {};

	vec__for_each(flags, flag)
		texts__add(strstarts(*flag, FLAG_LTO_OPTION) ? &options : &others, "%s", *flag);
	if (options.nr && !(program && linker__accepts(call, program, &options, work))) {
		texts__exit(flags);
		words__append(flags, &others);
	}
	texts__exit(&options);
	texts__exit(&others);
}

enum linker linker__identify(const struct call *call, const char *program, const char *work)
{
	struct path answer = path__format("%s/linker-%d", work, getpid());
	enum linker linker = LINKER_LD;
	struct texts argv = {};
	char *version;

	if (!program)
		return linker__guess(call);
	call__begin_link(call, program, &argv);
	texts__add(&argv, "-Wl,--version");
	command__ask((const char *const *)words__argv(&argv), answer.str);
	texts__exit(&argv);
	version = file__read_text("%s", answer.str);
	unlink(answer.str);
	while (linker < LINKER_OTHER &&
	       !word__matches(version ?: "", WORDS(linkers[linker].version)))
		linker++;
	free(version);
	return linker;
}

bool linker__can_name(const char *name)
{
	for (const unsigned char *c = (const unsigned char *)name; *c; c++)
		if (*c <= ' ' || strchr("\"#*?[]\\", *c))
			return false;
	return *name;
}

int linker__write_order(enum linker linker, const struct texts *names, const char *path,
			struct error *err)
{
	struct output out;
	int ret = file__check_output(path, FILE_OTHER, err) ?: output__open(&out, path, err);

	if (ret)
		return ret;
	fputs(linkers[linker].head, out.fp);
	vec__for_each(names, name)
		if (linker__can_name(*name))
			linkers[linker].print(*name, out.fp);
	fputs(linkers[linker].tail, out.fp);
	return output__commit(&out, err);
}

void linker__add_options(enum linker linker, const char *path, struct texts *flags)
{
	/* -Wl would split a path at its commas. */
	bool has_comma = strchr(path, ',');

	if (has_comma)
		texts__add(flags, "-Xlinker");
	texts__add(flags, "%s%s=%s", has_comma ? "" : "-Wl,", linkers[linker].option, path);
	words__add(flags, WORDS(linkers[linker].quiet));
}

void linker__add_flags(enum linker linker, const char *path, struct texts *flags)
{
	words__add(flags, WORDS(FLAG_FUNCTION_SECTIONS, linkers[linker].choice));
	linker__add_options(linker, path, flags);
}
