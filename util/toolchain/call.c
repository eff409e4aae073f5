// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/base/words.h"
#include "util/toolchain/call.h"
#include "util/base/output.h"

#define MAX_NESTING 100

/* The files and folders in which Go, Autoconf, CMake, Meson and waf try the compiler out. */
static const char *const checks[] = {
	"*/cgo-gcc-input-*",
	"*/go-link-[0-9]*/*",
	"*/conftest",
	"*/conftest[._0-9]*",
	"*/CMakeTmp/*",
	"*/CMakeScratch/*",
	"*/CompilerId*/*",
	"*/_CMakeLTOTest-*",
	"*/meson-private/*",
	"*/.conf_check_*",
	NULL,
};

/* The go command compiles C in such a folder. These are the sources of its own among that code. */
#define GO_WORK "*/go-build[0-9]*/*"
static const char *const go_sources[] = { GO_WORK,	     "*/src/runtime/*", "*/src/net/cgo_*",
					  "*/src/os/user/*", "*/src/plugin/*",	NULL };
#define CGO_MAX_BYTES (64 << 20)

static int call__add(struct call *call, enum compiler compiler, const char *word, int depth,
		     struct error *err)
{
	struct texts inner = {};
	struct stat st;
	size_t size;
	char *text;
	int ret;

	/* As for the compilers, a name that is no file stays an argument. A pipe is theirs to read. */
	if (*word != '@' || stat(word + 1, &st) || !S_ISREG(st.st_mode)) {
		texts__add(&call->words, "%s", word);
		return 0;
	}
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
	if (compiler == COMPILER_RUSTC)
		words__split_lines(&call->words, text);
	else
		words__split(&inner, text);
	free(text);
	for (size_t i = 0; !ret && i < inner.nr; i++)
		ret = call__add(call, compiler, inner.v[i], depth + 1, err);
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

/* Make @text, which was allocated, live as long as @call. */
static const char *call__keep(struct call *call, char *text)
{
	vec__push(&call->strings, text);
	return text;
}

/* The file that the preprocessed @path was made from, which its first line and its DWARF name. */
static const char *call__find_original(struct call *call, const char *path)
{
	int fd = file__open_regular(path, NULL), start = 0;
	char line[PATH_MAX] = "";
	struct texts words = {};

	if (fd < 0)
		return path;
	if (read(fd, line, sizeof(line) - 1) > 0)
		sscanf(line, "# %*[01] %n", &start);
	close(fd);
	*strchrnul(line, '\n') = '\0';
	if (start && line[start] == '"')
		words__split(&words, line + start);
	if (words.nr && path__exists(words.v[0]))
		path = call__keep(call, xstrdup(words.v[0]));
	texts__exit(&words);
	return path;
}

/* cgo moves the C code in the comments of a Go file into the file @path, with #line directives. */
static const char *call__find_go_file(struct call *call, const char *path)
{
	char *text, *end, *start = NULL;
	size_t size;

	if (file__read(path, CGO_MAX_BYTES, &text, &size, NULL))
		return path;
	end = strstr(text, ".go\"\n");
	if (end)
		start = memrchr(text, '"', end - text);
	if (start)
		path = call__keep(call, xstrndup(start + 1, end + strlen(".go") - start - 1));
	free(text);
	return path;
}

static void call__add_input(struct call *call, const char *path, const char *language)
{
	enum input_kind kind = input__kind(path, language);

	if (kind == INPUT_TOO_HARD)
		call->properties |= OPTION_TOO_HARD;
	call->has_intermediates |= kind == INPUT_INTERMEDIATE;
	if (kind == INPUT_OBJECT || kind == INPUT_INTERMEDIATE)
		vec__push(&call->objects, path);
	else if (word__matches(path, WORDS("*.cgo2.c")))
		vec__push(&call->sources, call__find_go_file(call, path));
	else
		vec__push(&call->sources,
			  kind == INPUT_PREPROCESSED ? call__find_original(call, path) : path);
}

/* *@previous is the linker's argument before @argument, and is set to this one. */
static void call__read_linker_argument(struct call *call, const char *argument,
				       const char **previous)
{
	if (word__matches(*previous, WORDS("--dependency-file", "-dependency-file")))
		call->dependency_file = argument;
	else if (word__matches(argument, WORDS("--dependency-file=*", "-dependency-file=*")))
		call->dependency_file = strchr(argument, '=') + 1;
	else if (word__matches(argument, WORDS("--fatal-warnings", "-fatal-warnings")))
		call->linker_warnings_fail = true;
	else if (word__matches(argument, WORDS("--build-id", "--build-id=*")))
		call->has_build_id = strcmp(argument, "--build-id=none") != 0;
	call->strips |= linker_option__strips(argument);
	*previous = argument;
}

/* @value is the next word if the option @word takes one, and otherwise what follows its letter. */
static void call__read_option(struct call *call, const char *word, const char *value,
			      const char **linker_argument)
{
	if (word[1] == 'o' || !strcmp(word, "--output")) {
		call->output = value;
	} else if (strstarts(word, "--output=")) {
		call->output = strchr(word, '=') + 1;
	} else if (word[1] == 'l') {
		vec__push(&call->libraries, value);
	} else if (word[1] == 'L') {
		vec__push(&call->library_folders, value);
	} else if (word[1] == 'O') {
		call->level = *value ?: '1';
		if (call->level > '3' && call->level <= '9')
			call->level = '3';
	} else if (!strcmp(word, "-s")) {
		call->strips |= STRIP_ALL;
	} else if (!strcmp(word, "-target")) {
		call->target = value;
	} else if (strstarts(word, "--target=")) {
		call->target = strchr(word, '=') + 1;
	} else if (strstarts(word, "-fuse-ld=") || strstarts(word, "--ld-path=")) {
		call->uses_lld = strstr(basename(word), "lld");
	} else if (!strcmp(word, "-Xlinker")) {
		call__read_linker_argument(call, value, linker_argument);
	} else if (strstarts(word, "-Wl,")) {
		for (char *rest = (char *)call__keep(call, xstrdup(word + strlen("-Wl,"))); rest;)
			call__read_linker_argument(call, strsep(&rest, ","), linker_argument);
	}
}

static void call__classify_c(struct call *call)
{
	const char *language = "none", *linker_argument = "";

	for (size_t i = 0; i < call->words.nr; i++) {
		const char *word = call->words.v[i], *value = word + strnlen(word, 2);
		const struct driver_option *option = driver_option__find(word);

		if (!strcmp(word, "-")) {
			call->is_check = true;
		} else if (*word != '-' || i > call->nr_before_dashes) {
			/* A response file that is a pipe may hold anything. */
			if (*word == '@' && path__exists(word + 1))
				call->properties |= OPTION_TOO_HARD;
			call__add_input(call, word, language);
		} else if (!strcmp(word, "--")) {
			call->nr_before_dashes = i;
		} else {
			if ((option->sets & OPTION_TAKES_VALUE) && i + 1 < call->words.nr)
				value = call->words.v[++i];
			call->properties = (call->properties | option->sets) & ~option->clears;
			if (word[1] == 'x' || !strcmp(word, "--language"))
				language = value;
			call__read_option(call, word, value, &linker_argument);
		}
	}
	if (call__has(call, OPTION_PREPROCESSED)) {
		vec__for_each(&call->sources, source)
			*source = call__find_original(call, *source);
	}
	call->makes_code = !call__has(call, OPTION_NO_CODE);
	/* A header alone is precompiled. */
	call->links = !call__has(call, OPTION_NO_LINK) &&
		      !(call->sources.nr == 1 && !call->objects.nr &&
			word__matches(call->output ?: "", WORDS("*.gch", "*.pch")));
}

/* If word @i is rustc's option @name, return its value, which may be joined to it; or else NULL. */
static const char *call__rust_value(const struct call *call, size_t i, const char *name)
{
	const char *word = call->words.v[i];
	size_t length = strlen(name);

	if (!strstarts(word, name))
		return NULL;
	if (!word[length])
		return i + 1 < call->words.nr ? call->words.v[i + 1] : "";
	if (!strstarts(name, "--"))
		return word + length;
	return word[length] == '=' ? word + length + 1 : NULL;
}

/* The last value of rustc's option @name that matches @pattern, or else @usual. */
static const char *call__rust_option(const struct call *call, const char *name, const char *pattern,
				     const char *usual)
{
	for (size_t i = call->words.nr; i--;) {
		const char *value = call__rust_value(call, i, name);

		if (value && word__matches(value, WORDS(pattern)))
			return value;
	}
	return usual;
}

/* rustc writes its dependency file beside its output, unless --emit names one. */
static const char *call__rust_dependency_file(struct call *call)
{
	const char *emit = call__rust_option(call, "--emit", "*dep-info*", NULL);
	const char *extra = call__rust_option(call, "-C", "extra-filename=*", "=");
	const char *named = emit ? strstr(emit, "dep-info=") : NULL;
	const char *output = call__rust_option(call, "-o", "*", NULL);
	const char *stem, *crate = call__rust_option(call, "--crate-name", "*", NULL);
	const char *folder = call__rust_option(call, "--out-dir", "*", ".");
	int length;

	if (!emit || !call->sources.nr)
		return NULL;
	if (named) {
		named = strchr(named, '=') + 1;
		return call__keep(call, xstrndup(named, strcspn(named, ",")));
	}
	if (output)
		folder = call__keep(call,
				    xasprintf("%.*s.", (int)(basename(output) - output), output));
	stem = output ? basename(output) : crate ?: basename(call->sources.v[0]);
	length = (strrchr(stem, '.') ?: strchr(stem, '\0')) - stem;
	return call__keep(call,
			  xasprintf("%s/%.*s%s.d", folder, length, stem, strchr(extra, '=') + 1));
}

static void call__classify_rust(struct call *call)
{
	bool emits_any = false, emits_code = false, only_prints = false;

	for (size_t i = 0; i < call->words.nr; i++) {
		const char *word = call->words.v[i];
		const char *print = call__rust_value(call, i, "--print");
		const char *emit = call__rust_value(call, i, "--emit");
		const char *setting = call__rust_value(call, i, "-C");

		setting = setting ?: call__rust_value(call, i, "--codegen");
		setting = setting ?: call__rust_value(call, i, "-Z");
		if (setting && word__matches(setting, WORDS("opt[-_]level=?")))
			call->level = setting[strlen("opt-level=")];
		else if (setting &&
			 word__matches(setting, WORDS("instrument[-_]coverage=[nfo][oaf]*")))
			call->properties &= ~OPTION_COUNTS_ARCS;
		else if (setting && word__matches(setting, WORDS("instrument[-_]coverage*")))
			call->properties |= OPTION_COUNTS_ARCS;
		else if (setting && word__matches(setting, WORDS("profile[-_]*")))
			call->properties |= OPTION_USES_PROFILE;
		else if (!strcmp(word, "-O"))
			call->level = '3';
		else if (!strcmp(word, "-"))
			call->is_check = true;
		else if (word__matches(word, WORDS("[!-]*.rs")))
			vec__push(&call->sources, word);
		/* These two are printed in the course of a compile. */
		only_prints |= print &&
			       !word__matches(print, WORDS("native-static-libs*", "link-args*"));
		emits_any |= !!emit;
		emits_code |= emit && (strstr(emit, "link") || strstr(emit, "obj"));
	}
	call->makes_code = !only_prints && (emits_code || !emits_any);
	call->target = call__rust_option(call, "--target", "*", NULL);
	call->dependency_file = call__rust_dependency_file(call);
}

/* Whether the go command makes @call for its own ends, and not to compile a package's C code. */
static bool call__is_gos_own(const struct call *call, const char *cwd)
{
	const char *source = call->sources.nr ? call->sources.v[0] : "";

	if (!call->output ||
	    !word__matches(path__format("%s/%s", cwd, call->output).str, WORDS(GO_WORK)))
		return false;
	return call->links ||
	       word__matches(*source == '/' ? source : path__format("%s/%s", cwd, source).str,
			     go_sources);
}

void call__classify(struct call *call, enum compiler compiler, const char *cwd)
{
	call->level = '0';
	call->nr_before_dashes = call->words.nr;
	if (compiler == COMPILER_RUSTC)
		call__classify_rust(call);
	else
		call__classify_c(call);
	call->makes_code &= call__compiles(call) || (call->links && call->objects.nr);
	call->is_check |= call__is_gos_own(call, cwd);
	vec__for_each(&call->sources, source)
		call->is_check |= word__matches(path__format("%s/%s", cwd, *source).str, checks);
	if (call->output)
		call->is_check |= !strcmp(call->output, "/dev/null") ||
				  word__matches(path__format("%s/%s", cwd, call->output).str,
						checks);
}

void call__list_prefix_maps(const struct call *call, struct texts *maps)
{
	struct path cwd = {};

	for (size_t i = 0; i < call->words.nr && call->words.v[i]; i++) {
		const char *map = call__rust_value(call, i, "--remap-path-prefix");
		const char *word = call->words.v[i];

		if (word__matches(word, WORDS("-ffile-prefix-map=*", "-fdebug-prefix-map=*")))
			map = strchr(word, '=') + 1;
		if (map && strchr(map, '='))
			texts__add(maps, "%s", map);
		else if (word__matches(word, WORDS("-f*-compilation-dir=*")) &&
			 getcwd(cwd.str, sizeof(cwd.str)))
			texts__add(maps, "%s%s", cwd.str, strchr(word, '='));
	}
}

struct path call__object(const struct call *call, const char *source)
{
	const char *name = basename(source), *dot = strrchr(name, '.') ?: strchr(name, '\0');

	if (call->output && !call->links)
		return path__format("%s", call->output);
	return path__format("%.*s.%c", (int)(dot - name), name,
			    texts__has(&call->words, "-S") ? 's' : 'o');
}

int call__pass_words(const struct call *call, const struct texts *words, const char *path,
		     struct texts *argv, struct error *err)
{
	struct output out;
	int ret;

	if (!call->nr_files) {
		words__append(argv, words);
		return 0;
	}
	ret = output__open(&out, path, err);
	if (ret)
		return ret;
	vec__for_each(words, word) {
		word__print(out.fp, *word);
		fputc('\n', out.fp);
	}
	texts__add(argv, "@%s", path);
	return output__commit(&out, err);
}

void call__exit(struct call *call)
{
	texts__exit(&call->words);
	texts__exit(&call->strings);
	vec__exit(&call->sources);
	vec__exit(&call->objects);
	vec__exit(&call->libraries);
	vec__exit(&call->library_folders);
}
