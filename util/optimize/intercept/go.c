// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <unistd.h>
#include <linux/string.h>
#include "util/base/file.h"
#include "util/base/words.h"
#include "util/optimize/intercept/go.h"
#include "util/optimize/intercept/journal.h"
#include "util/optimize/intercept/symbols.h"
#include "util/optimize/intercept/tool.h"
#include "util/symbol/elf-file.h"

/* The first release that reads our profiles, and takes -pgo for more than one program. */
#define FIRST_RELEASE 21
#define LIST_MAX_BYTES (256 << 20)

/*
 * For each package that is named: P, its name, import path, installed path and folder. For each
 * source: F, or C if it uses cgo, and its path.
 */
static const char list_template[] =
	"{{if not .DepOnly}}P{{.Name}}\t{{.ImportPath}}\t{{.Target}}\t{{.Dir}}\n{{end}}"
	"{{if not .Standard}}{{$d := .Dir}}{{range .GoFiles}}F{{$d}}/{{.}}\n{{end}}"
	"{{range .CgoFiles}}C{{$d}}/{{.}}\n{{end}}{{end}}";

/* The flags of "go build", "install", "run" and "test" whose value may be the next word. */
static const char *const valued_flags[] = {
	"-[Cop]",   "-asmflags", "-buildmode",	"-compiler", "-gc*flags", "-installsuffix",
	"-ldflags", "-mod",	 "-modfile",	"-overlay",  "-pgo",	  "-pkgdir",
	"-tags",    "-toolexec", "-cover[mp]*", "-exec",     "-bench",	  "-benchtime",
	"-count",   "-cpu",	 "-*profile*",	"-fuzz*",    "-list",	  "-parallel",
	"-run",	    "-skip",	 "-shuffle",	"-timeout",  "-vet",	  "-outputdir",
	"-trace",   NULL
};

/* The packages of one command that get the same profile. */
struct group {
	const struct result_profile *profile; /* It is NULL if they get none from us. */
	enum resolved outcome;
	struct texts packages;
};

/* A main package, and the file that the command writes for it. */
struct go_program {
	char *import_path, *output;
	const struct result_profile *profile;
};

struct go {
	const struct session_header *header;
	const char *program;
	struct toolchain toolchain;
	struct result result;
	struct texts command; /* "go", a -C with its folder, and the subcommand. */
	struct texts flags, packages, rest; /* ->rest is for the program that it runs. */
	struct texts list_flags; /* Those of ->flags that decide which files are compiled. */
	const char *output;
	bool has_pgo, has_cgo;
	char *ldflags; /* The last ones of the project, or NULL. */
	VEC(struct go_program) programs; /* These are listed only if their symbols are kept. */
	VEC(struct group) groups;
	struct texts sources;
};

/* What go prints for @words, which the caller frees; or NULL. */
static char *go__ask(const struct go *go, const char *const *words)
{
	struct path answer = path__format("%s/go-%d", go->header->work, getpid());
	struct texts argv = {};
	char *text = NULL;
	size_t size;

	texts__add(&argv, "%s", go->program);
	for (size_t i = 1; i + 1 < go->command.nr; i++)
		texts__add(&argv, "%s", go->command.v[i]);
	words__add(&argv, words);
	command__ask((const char **)words__argv(&argv), answer.str);
	file__read(answer.str, LIST_MAX_BYTES, &text, &size, NULL);
	unlink(answer.str);
	texts__exit(&argv);
	return text;
}

/* A build for profiling needs its symbols. The last of the linker's flags count. */
static void go__add_ldflags(struct go *go, const char *value)
{
	texts__add(&go->flags, "-ldflags=%s%s", value,
		   *go->header->recorded ? " -s=false -w=false" : "");
	free(go->ldflags);
	go->ldflags = xstrdup(value);
}

/* Take the flag at @argv, and return how many words it has. */
static int go__parse_flag(struct go *go, const char *const *argv)
{
	const char *word = argv[0] + strstarts(argv[0], "--"), *value = strchr(word, '=');
	char *name = xstrndup(word, strcspn(word, "="));
	bool takes_next = !value && argv[1] && word__matches(name, valued_flags);

	value = takes_next ? argv[1] : value ? value + 1 : NULL;
	if (value && !strcmp(name, "-C")) {
		char *subcommand = go->command.v[--go->command.nr];

		texts__add(&go->command, "-C=%s", value);
		vec__push(&go->command, subcommand);
	} else if (value && !strcmp(name, "-ldflags")) {
		go__add_ldflags(go, value);
	} else {
		texts__add(&go->flags, "%s%s%s", name, value ? "=" : "", value ?: "");
	}
	if (value && word__matches(name, WORDS("-mod", "-modfile", "-overlay", "-tags")))
		texts__add(&go->list_flags, "%s=%s", name, value);
	if (!strcmp(name, "-o"))
		go->output = value;
	go->has_pgo |= value && !strcmp(name, "-pgo") && strcmp(value, "auto") != 0;
	free(name);
	return 1 + takes_next;
}

static const char *go__subcommand(const struct go *go)
{
	return go->command.v[go->command.nr - 1];
}

/* Returns false for a command that builds nothing. */
static bool go__parse(struct go *go, const char *const *argv)
{
	texts__add(&go->command, "%s", *argv++);
	while (*argv && (strstarts(*argv, "-C") || !strcmp(go__subcommand(go), "-C")))
		texts__add(&go->command, "%s", *argv++);
	if (!*argv || !word__matches(*argv, WORDS("build", "install", "run", "test")))
		return false;
	texts__add(&go->command, "%s", *argv++);
	while (*argv && **argv == '-' && strcmp(*argv, "-args") != 0)
		argv += go__parse_flag(go, argv);
	/* "go run" takes one package or several files, and then the program's arguments. */
	while (*argv && **argv != '-' &&
	       (strcmp(go__subcommand(go), "run") != 0 || !go->packages.nr ||
		word__matches(*argv, WORDS("*.go"))))
		texts__add(&go->packages, "%s", *argv++);
	words__add(&go->rest, argv);
	return true;
}

static void go__read_settings(struct go *go)
{
	char *text = go__ask(go, WORDS("env", "GOVERSION", "GOFLAGS"));
	const char *version = text ? strstr(text, "go1.") : NULL;
	struct texts words = {};

	if (version) {
		go->toolchain = toolchain__from_version(COMPILER_GO, version + strlen("go"));
		words__split(&words, strchrnul(text, '\n'));
	}
	vec__for_each(&words, word) {
		go->has_pgo |= word__matches(*word, WORDS("-pgo=*")) &&
			       strcmp(*word, "-pgo=auto") != 0;
		if (!go->ldflags && (*go->header->recorded || go->header->keeps_symbols) &&
		    strstarts(*word, "-ldflags="))
			go__add_ldflags(go, strchr(*word, '=') + 1);
	}
	/* These two leave out debug information unasked. */
	if (!go->ldflags && *go->header->recorded &&
	    word__matches(go__subcommand(go), WORDS("run", "test")))
		go__add_ldflags(go, "");
	texts__exit(&words);
	free(text);
}

/* The profile that was recorded from the program called @name, or else the most sampled one. */
static const struct result_profile *go__find_profile(const struct go *go, const char *name)
{
	const struct result_profile *first = NULL;

	vec__for_each(&go->result.profiles, profile) {
		if (profile->toolchain.compiler != COMPILER_GO)
			continue;
		if (strstarts(profile->name, name) &&
		    !strcmp(profile->name + strlen(name), ".pprof"))
			return profile;
		first = first ?: profile;
	}
	return first;
}

/* The name of the file that the package @import_path is built as. */
static struct path go__program_name(const struct go *go, const char *import_path)
{
	struct path path = path__format("/%s", import_path);
	struct stat st;

	if (go->output && *basename(go->output) && (stat(go->output, &st) || !S_ISDIR(st.st_mode)))
		return path__format("%s", basename(go->output));
	if (word__matches(basename(path.str), WORDS("v[2-9]", "v[1-9][0-9]")))
		path__go_up(&path);
	return path__format("%s", basename(path.str));
}

/* Note where the command writes the program @import_path, which "go install" puts at @target. */
static void go__add_program(struct go *go, const char *import_path, const char *target,
			    const struct result_profile *profile)
{
	struct path name = go__program_name(go, import_path), folder = path__format(".");
	const char *output = go->output ?: name.str;
	struct stat st;

	if (!strcmp(import_path, "command-line-arguments") && !strcmp(name.str, import_path))
		name = path__format("%.*s",
				    (int)(strlen(basename(go->packages.v[0])) - strlen(".go")),
				    basename(go->packages.v[0]));
	for (size_t i = 1; i + 1 < go->command.nr; i++)
		if (strcmp(go->command.v[i], "-C") != 0)
			folder = path__format("%s", go->command.v[i] +
							    3 * strstarts(go->command.v[i], "-C="));
	if (!strcmp(go__subcommand(go), "install"))
		output = target;
	else if (strcmp(go__subcommand(go), "build") != 0)
		return;
	folder = *output == '/' ? path__format("%s", output) :
				  path__format("%s/%s", folder.str, output);
	if (go->output && (!*basename(output) || (!stat(folder.str, &st) && S_ISDIR(st.st_mode))))
		folder = path__format("%s/%s", folder.str, name.str);
	vec__push(&go->programs, { xstrdup(import_path), xstrdup(folder.str), profile });
}

static void go__add_package(struct go *go, const char *import_path, const char *target,
			    const char *folder)
{
	struct group group = { .profile = go__find_profile(go,
							   go__program_name(go, import_path).str) };

	if (go->has_pgo || path__exists(path__format("%s/default.pgo", folder).str))
		group = (struct group){ .outcome = RESOLVED_OWN_PROFILE };
	else if (group.profile && go->toolchain.release < FIRST_RELEASE)
		group = (struct group){ .outcome = RESOLVED_OTHER_COMPILER };
	else if (group.profile && toolchain__same(&group.profile->toolchain, &go->toolchain))
		group.outcome = RESOLVED_PROFILED;
	else if (group.profile)
		group.outcome = RESOLVED_OTHER_RELEASE;
	if (go->header->keeps_symbols && *import_path)
		go__add_program(go, import_path, target, group.profile);
	vec__for_each(&go->groups, known) {
		if (known->profile == group.profile && known->outcome == group.outcome) {
			texts__add(&known->packages, "%s", import_path);
			return;
		}
	}
	texts__add(&group.packages, "%s", import_path);
	vec__push(&go->groups, group);
}

/* Sort the command's programs into ->groups. Libraries go with the first, so that they are built. */
static void go__list(struct go *go)
{
	struct texts words = {}, libraries = {};
	char *text;

	words__add(&words, WORDS("list", "-e", "-deps", "-f", list_template));
	words__append(&words, &go->list_flags);
	words__append(&words, &go->packages);
	text = go__ask(go, (const char **)words__argv(&words));
	for (char *rest = text; rest;) {
		char *line = strsep(&rest, "\n");
		const char *name = strsep(&line, "\t"), *import_path = strsep(&line, "\t");
		const char *target = strsep(&line, "\t");

		go->has_cgo |= *name == 'C';
		if (*name == 'F' || *name == 'C')
			texts__add(&go->sources, "%s", name + 1);
		else if (line && !strcmp(name, "Pmain"))
			go__add_package(go, import_path, target, line);
		else if (line)
			texts__add(&libraries, "%s", import_path);
	}
	if (!go->groups.nr)
		go__add_package(go, "", "", "/dev/null");
	words__append(&go->groups.v[0].packages, &libraries);
	texts__exit(&libraries);
	texts__exit(&words);
	free(text);
}

/*
 * Go's cache cannot see what the launcher adds to cgo's compiler calls, so a macro keeps their
 * objects apart from plain ones. A build for profiling must make those calls, and gets a new value.
 */
static void go__mark_cgo(const struct go *go)
{
	const struct session_header *header = go->header;
	char *flags, *marked;

	if (!go->has_cgo || !header->stamp)
		return;
	flags = go__ask(go, WORDS("env", "CGO_CPPFLAGS"));
	marked = xasprintf("%.*s -DAUTOFDO_BUILD=0x%" PRIx64, (int)strcspn(flags ?: "", "\n"),
			   flags ?: "",
			   *header->recorded ?
				   digest__of_bytes(header->work, strlen(header->work)) :
				   header->stamp);

	setenv("CGO_CPPFLAGS", marked, true);
	free(marked);
	free(flags);
}

static int go__run_group(struct go *go, const struct group *group, struct error *err)
{
	struct journal_entry entry = { go->toolchain, group->outcome, .objects = go->sources };
	bool is_part = go->groups.nr > 1;
	struct texts argv = {};
	int ret;

	words__append(&argv, &go->command);
	words__append(&argv, &go->flags);
	if (group->profile)
		texts__add(&argv, "-pgo=%s",
			   result__path(go->header->result, group->profile->name).str);
	/* Given several packages, "go build" writes nothing unless it is asked to. */
	if (is_part && !go->output && !strcmp(go__subcommand(go), "build"))
		texts__add(&argv, "-o=/dev/null");
	words__append(&argv, is_part ? &group->packages : &go->packages);
	words__append(&argv, &go->rest);
	ret = journal_entry__append(&entry, path__format("%s/" JOURNAL_NAME, go->header->work).str,
				    err);
	if (!ret)
		ret = (is_part || go->programs.nr ? run_to_end : become)(
			go->program, (const char **)words__argv(&argv), err);
	texts__exit(&argv);
	return ret;
}

/* Link @program again into @path, with its symbols and with the build id that it has. */
static int go__link_unstripped(const struct go *go, const struct go_program *program,
			       const struct build_id *id, const char *path, struct error *err)
{
	bool has_files = !strcmp(program->import_path, "command-line-arguments");
	char hex[BUILD_ID_TEXT_SIZE];
	struct texts argv = {};
	int ret;

	for (size_t i = 0; i + 1 < go->command.nr; i++)
		texts__add(&argv, "%s", go->command.v[i]);
	texts__add(&argv, "build");
	words__append(&argv, &go->flags);
	if (program->profile)
		texts__add(&argv, "-pgo=%s",
			   result__path(go->header->result, program->profile->name).str);
	texts__add(&argv, "-ldflags=%s -s=false -w=false -B 0x%s", go->ldflags ?: "",
		   build_id__text(id, hex));
	texts__add(&argv, "-o=%s", path);
	words__append(&argv, has_files ? &go->packages :
					 &(struct texts){ (char **)&program->import_path, 1, 1 });
	ret = run_to_end(go->program, (const char **)words__argv(&argv), err);
	texts__exit(&argv);
	return ret;
}

/* The program that is shipped comes from the project's own command, whether or not that strips. */
static int go__keep_symbols(const struct go *go, const struct go_program *program,
			    struct error *err)
{
	struct path output, twin = path__format("%s/unstripped-%d", go->header->work, getpid());
	struct elf_file *file;
	int ret = 0;

	/* Given several packages, "go build" writes nothing. */
	if (!realpath(program->output, output.str) || elf_file__open(output.str, &file, NULL))
		return 0;
	if (!file->id.size)
		ret = error__set(
			err, -EINVAL,
			"%s has no build id for --symbols to file it under; use Go 1.24 or later, or add '-B gobuildid' to -ldflags",
			output.str);
	else if (elf_file__has_dwarf(file))
		ret = symbols__keep(go->header, output.str, output.str, err);
	else
		ret = go__link_unstripped(go, program, &file->id, twin.str, err) ?:
			      symbols__keep(go->header, output.str, twin.str, err);
	elf_file__close(file);
	unlink(twin.str);
	return ret;
}

static void go__exit(struct go *go)
{
	texts__exit(&go->command);
	texts__exit(&go->flags);
	texts__exit(&go->packages);
	texts__exit(&go->rest);
	texts__exit(&go->list_flags);
	texts__exit(&go->sources);
	vec__for_each(&go->groups, group)
		texts__exit(&group->packages);
	vec__exit(&go->groups);
	vec__for_each(&go->programs, program) {
		free(program->import_path);
		free(program->output);
	}
	vec__exit(&go->programs);
	free(go->ldflags);
	result__exit(&go->result);
}

int go__launch(const struct session *session, enum position position, const char *program,
	       const char *const *argv, struct error *err)
{
	struct go go = { session->header, .program = program };
	int ret = 0;

	if (go__parse(&go, argv))
		go__read_settings(&go);
	if (go.toolchain.release && *go.header->result)
		ret = result__read(&go.result, go.header->result, err);
	if (go.toolchain.release && !ret)
		go__list(&go);
	go__mark_cgo(&go);
	session__export(session, position);
	if (!go.toolchain.release)
		ret = become(program, argv, err);
	vec__for_each(&go.groups, group)
		ret = ret ?: go__run_group(&go, group, err);
	vec__for_each(&go.programs, each)
		ret = ret ?: go__keep_symbols(&go, each, err);
	go__exit(&go);
	return ret;
}
