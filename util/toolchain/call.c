// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/base/words.h"
#include "util/toolchain/call.h"
#include "util/base/path.h"

#define MAX_NESTING 100

/* The files and folders in which Autoconf, CMake, Meson and waf try the compiler out. */
static const char *const checks[] = {
	"*/go-build[0-9]*/*", /* cgo's objects would stay in Go's cache, for plain builds too. */
	"*/conftest",	      "*/conftest[._0-9]*", "*/CMakeTmp/*",
	"*/CMakeScratch/*",   "*/CompilerId*/*",    "*/_CMakeLTOTest-*",
	"*/meson-private/*",  "*/.conf_check_*",    NULL,
};

static int call__add(struct call *call, enum compiler compiler, const char *word, int depth,
		     struct error *err)
{
	struct texts inner = {};
	struct stat st;
	size_t size;
	char *text;
	int ret;

	/* As for the compilers, a name that is no file stays an argument. A pipe is theirs to read. */
	if (*word != '@' || stat(word + 1, &st) || !S_ISREG(st.st_mode))
		return texts__add(&call->words, "%s", word) ? error__nomem(err) : 0;
	if (++call->nr_files > CALL_MAX_FILES || depth > MAX_NESTING)
		return error__set(
			err, -ELOOP,
			"%s: over %d response files, or over %d levels; does one name itself?",
			word + 1, CALL_MAX_FILES, MAX_NESTING);
	if ((size_t)st.st_size > CALL_MAX_BYTES - call->file_bytes)
		return error__set(err, -EFBIG, "%s: the response files of one call exceed %d MB",
				  word + 1, CALL_MAX_BYTES >> 20);
	ret = file__read(word + 1, CALL_MAX_BYTES - call->file_bytes, &text, &size, err);
	if (ret)
		return ret;
	call->file_bytes += size;
	if (compiler == COMPILER_RUSTC ? words__split_lines(&call->words, text) :
					 words__split(&inner, text))
		ret = error__nomem(err);
	free(text);
	vec__for_each(&inner, each)
		ret = ret ?: call__add(call, compiler, *each, depth + 1, err);
	texts__exit(&inner);
	return ret;
}

int call__expand(struct call *call, enum compiler compiler, const char *const *argv,
		 struct error *err)
{
	int ret = 0;

	while (!ret && *argv)
		ret = call__add(call, compiler, *argv++, 0, err);
	return ret;
}

bool call__takes_value(const char *option)
{
	return word__matches(option,
			     WORDS("-[oxIDULlBTuezAFJ]", "-M[FTQJ]", "-X*[a-z]", "-include",
				   "-include-pch", "-imacros", "-isystem", "-iquote", "-idirafter",
				   "-iprefix", "-iwithprefix*", "-isysroot", "-imultilib",
				   "--sysroot", "--param", "-mllvm", "-target", "-arch", "-specs",
				   "-dumpbase", "-dumpbase-ext", "-dumpdir", "-aux-info",
				   "-wrapper", "--output", "--config", "-rpath",
				   "--serialize-diagnostics")) &&
	       !strchr(option, '=');
}

static void call__read_option(struct call *call, const char *word)
{
	if (word__matches(word, WORDS("-E", "-M", "-MM", "-fsyntax-only", "-###", "--version",
				      "--help*", "-print-*", "--print-*", "-dumpversion",
				      "-dumpmachine", "--analyze", "-cc1*")))
		call->makes_code = false;
	else if (word__matches(word, WORDS("-c", "-S", "--precompile")))
		call->links = false;
	else if (strstarts(word, "-O"))
		call->level = word[2] > '3' && word[2] <= '9' ? '3' : word[2] ?: '1';
	else if (word__matches(word, WORDS("-flto", "-flto=*", "-fno-lto")))
		call->lto = word[2] == 'l';
	else if (word__matches(word, WORDS("-fuse-ld=*", "--ld-path=*")))
		call->uses_lld = strstr(word, "lld");
	else if (strstarts(word, "-Werror"))
		call->fails_on_warnings = true;
	else if (word__matches(word, WORDS("-funroll*", "-ftree-*vectorize")))
		call->transforms_loops = true;
	else if (word__matches(word, WORDS("-f*profile*-use", "-f*profile*-use=*", "-fprofile-arcs",
					   "-f*profile*-generate*", "-fauto-profile",
					   "-fauto-profile=*", "--coverage")))
		call->has_profile = true;
}

static int call__add_input(struct call *call, const char *input, const char *language)
{
	bool compiled = word__matches(input,
				      WORDS("*.[cCihHfFm]", "*.cc", "*.[ch]pp", "*.[ch]xx", "*.c++",
					    "*.cp", "*.CPP", "*.ii", "*.hh", "*.mm", "*.cppm",
					    "*.ixx", "*.for", "*.[fF][019][0358]"));

	if (strcmp(language, "none"))
		compiled = !strstarts(language, "assembler");
	return compiled ? vec__push(&call->sources, input) : vec__push(&call->objects, input);
}

static int call__classify_c(struct call *call)
{
	const char *language = "none";
	int ret = 0;

	call->links = true;
	for (size_t i = 0; !ret && i < call->words.nr; i++) {
		const char *word = call->words.v[i];
		const char *value = word + strnlen(word, 2);

		if (call__takes_value(word) && i + 1 < call->words.nr)
			value = call->words.v[++i];
		if (!strcmp(word, "-"))
			call->is_check = true;
		else if (*word != '-')
			ret = call__add_input(call, word, language);
		else if (word[1] == 'o' || !strcmp(word, "--output"))
			call->output = value;
		else if (word[1] == 'x')
			language = value;
		else
			call__read_option(call, word);
	}
	call->transforms_loops |= call->level == '3' || call->level == 'f';
	/* A header alone is precompiled. */
	if (call->sources.nr == 1 && !call->objects.nr &&
	    word__matches(call->output ?: "", WORDS("*.gch", "*.pch")))
		call->links = false;
	return ret;
}

static int call__classify_rust(struct call *call)
{
	const char *before = "";

	vec__for_each(&call->words, each) {
		const char *word = *each;
		const char *setting = word__matches(before, WORDS("-[CZ]", "--codegen")) ? word :
				      word__matches(word, WORDS("-[CZ]*")) ? word + 2 :
									     "";

		if (word__matches(setting, WORDS("opt[-_]level=?")))
			call->level = setting[strlen("opt-level=")];
		else if (word__matches(setting, WORDS("profile[-_]*", "instrument[-_]coverage*")))
			call->has_profile = true;
		else if (!strcmp(word, "-O"))
			call->level = '3';
		else if (!strcmp(word, "-"))
			call->is_check = true;
		else if (strstarts(word, "--print"))
			call->makes_code = false;
		else if (strstarts(word, "--emit=") || !strcmp(before, "--emit"))
			call->makes_code &= strstr(word, "link") || strstr(word, "obj");
		else if (word__matches(word, WORDS("[!-]*.rs")) && vec__push(&call->sources, word))
			return -ENOMEM;
		before = word;
	}
	return 0;
}

int call__classify(struct call *call, enum compiler compiler, const char *cwd)
{
	int ret;

	call->level = '0';
	call->makes_code = true;
	ret = compiler == COMPILER_RUSTC ? call__classify_rust(call) : call__classify_c(call);
	call->makes_code &= call->sources.nr || (call->links && call->objects.nr);
	vec__for_each(&call->sources, source)
		call->is_check |= word__matches(path__format("%s/%s", cwd, *source).str, checks);
	if (call->output)
		call->is_check |= !strcmp(call->output, "/dev/null") ||
				  word__matches(path__format("%s/%s", cwd, call->output).str,
						checks);
	return ret;
}

void call__exit(struct call *call)
{
	texts__exit(&call->words);
	vec__exit(&call->sources);
	vec__exit(&call->objects);
}
