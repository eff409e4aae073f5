// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the exported flags in the language of each build system. The flags come from our own
 * tables, so only the path of the folder and the names of sources need quoting.
 */
#include "util/base/words.h"
#include "util/optimize/recipe/export.h"

/* Print each of @flags between @before and @after, with @folder for the exported folder. */
static void print_flags(FILE *fp, const struct texts *flags, const char *before, const char *folder,
			const char *after)
{
	vec__for_each(flags, flag) {
		const char *mark = strchrnul(*flag, EXPORT_FOLDER);

		fprintf(fp, "%s%.*s%s%s%s", before, (int)(mark - *flag), *flag, *mark ? folder : "",
			mark + !!*mark, after);
	}
}

static bool export_flags__for_gcc(const struct export_flags *flags)
{
	return flags->first->toolchain.compiler == COMPILER_GCC;
}

/* A sourced script learns its own path from Bash, from zsh, or else from the shell's open files. */
static const char shell_start[] =
	"autofdo_add_flags() {\n"
	"	if [ -z \"${AUTOFDO_DIR:-}\" ] && [ \"${1##*/}\" != env.sh ]; then\n"
	"		read -r autofdo autofdo_rest </proc/self/stat\n"
	"		set -- \"$(readlink /proc/\"$autofdo\"/fd/* | grep '/env\\.sh$' | tail -n 1)\"\n"
	"	fi\n"
	"	autofdo=$(CDPATH='' cd -- \"${AUTOFDO_DIR:-$(dirname -- \"$1\")}\" && pwd)\n"
	"	case $autofdo in *[!A-Za-z0-9/._+~@-]*) autofdo= ;; esac\n"
	"	if [ ! -f \"$autofdo/autofdo.cmake\" ]; then\n"
	"		echo \"env.sh: flags cannot name its folder; set AUTOFDO_DIR to a path of it, or of a link to it, without spaces or special characters\" >&2\n"
	"		return 1\n"
	"	fi\n";

/*
 * Setting a variable would replace the default that a Makefile gives it with "?=", so it then stays
 * unset. Setting it is not enough if the Makefile assigns it, unless configure writes that. In both
 * cases GNU make is told to append our flags for every target.
 */
static const char shell_add[] =
	"# autofdo_find_in_makefiles VARIABLE OPERATOR UNLESS\n"
	"autofdo_find_in_makefiles() {\n"
	"	find . -maxdepth 1 \\( -name '*[Mm]akefile*' -o -name '*.mk' \\) -exec cat {} + 2>/dev/null |\n"
	"		grep -E \"^(export)?[[:space:]]*$1[[:space:]]*$2\" | grep -v \"$3\" >/dev/null\n"
	"}\n"
	"autofdo_tell_make() {\n"
	"	export \"AUTOFDO_$1=$2\" GNUMAKEFLAGS=\"${GNUMAKEFLAGS-} --eval=%:private\\\\ $1+=\\$\\$(AUTOFDO_$1)\"\n"
	"}\n"
	"# autofdo_add VARIABLE FLAGS DEFAULT: the project's flags stay last, so that they win.\n"
	"autofdo_add() {\n"
	"	if eval \"[ -z \\\"\\${$1+set}\\\" ]\" && autofdo_find_in_makefiles \"$1\" '[?]=' '^$'; then\n"
	"		echo \"env.sh: $1 keeps the Makefile's default, so only GNU make gets its flags\" >&2\n"
	"		autofdo_tell_make \"$1\" \"$2\"\n"
	"		return\n"
	"	fi\n"
	"	eval \"export $1=\\\"\\$2\\${$1-\\$3}\\\"\"\n"
	"	if [ ! -e configure ] && autofdo_find_in_makefiles \"$1\" ':*=' \"[({@]$1[)}@]\"; then\n"
	"		autofdo_tell_make \"$1\" \"$2\"\n"
	"	fi\n"
	"}\n";

static const char shell_end[] = "}\n"
				"autofdo_add_flags \"${BASH_SOURCE:-${ZSH_VERSION:+$0}}\"\n";

/* An unset variable counts as @usual. */
static void print_variable(FILE *fp, const char *name, const char *flags, const char *usual)
{
	fprintf(fp, "\t\tautofdo_add %s \"%s\" \"%s\"\n", name, flags, usual);
}

static void print_shell_c(const struct export_flags *c, FILE *fp)
{
	const struct toolchain *toolchain = &c->first->toolchain;
	/* Once CFLAGS is set, Autoconf and many Makefiles no longer add their own -O2. */
	const char *level = c->first->options.nr ? c->first->options.v[0] : "-O2";

	/* Clang claims to be GCC 4, for which there are no profiles. */
	fprintf(fp,
		"\tif eval \"${CC:-gcc}\" -dM -E -x c /dev/null | grep -x '#define %s %u' >/dev/null; then\n",
		export_flags__for_gcc(c) ? "__GNUC__" : "__clang_major__", toolchain->release);
	fputs("\t\tautofdo_flags=\"", fp);
	print_flags(fp, &c->compile, "", "$autofdo", " ");
	fputs("\"\n", fp);
	print_variable(fp, "CFLAGS", "$autofdo_flags", level);
	print_variable(fp, "CXXFLAGS", "$autofdo_flags", level);
	fputs("\t\tautofdo_flags=\"", fp);
	print_flags(fp, &c->link, "", "$autofdo", " ");
	fputs("\"\n", fp);
	print_variable(fp, "LDFLAGS", "$autofdo_flags", "");
	fprintf(fp,
		"\telse\n\t\techo \"env.sh: C and C++ get no profile, as it is for %s %u; set CC to that\" >&2\n\tfi\n",
		compiler__name(toolchain->compiler), toolchain->release);
}

void export__print_shell(const struct export_plan *plan, FILE *fp)
{
	fputs("# Source this in the shell that configures and builds: . path/to/env.sh\n", fp);
	fputs(shell_add, fp);
	fputs(shell_start, fp);
	if (plan->c.first)
		print_shell_c(&plan->c, fp);
	if (plan->rust.first) {
		print_flags(fp, &plan->rust.environment, "\texport ", "", "\n");
		fputs("\texport RUSTFLAGS=\"", fp);
		print_flags(fp, &plan->rust.compile, "", "$autofdo", " ");
		fputs("${RUSTFLAGS-}\"\n", fp);
	}
	if (plan->go.first) {
		fputs("\texport GOFLAGS=\"", fp);
		print_flags(fp, &plan->go.compile, "", "$autofdo", " ");
		fputs("${GOFLAGS:-$(go env GOFLAGS 2>/dev/null)}\"\n", fp);
	}
	fputs(shell_end, fp);
}

static const char cmake_start[] =
	"# Use it with: cmake -DCMAKE_PROJECT_INCLUDE=/path/to/autofdo.cmake\n"
	"include_guard(GLOBAL)\n"
	"if(CMAKE_VERSION VERSION_LESS 3.19)\n"
	"  message(FATAL_ERROR \"autofdo.cmake needs CMake 3.19 or later; source env.sh instead\")\n"
	"endif()\n"
	"if(CMAKE_CURRENT_LIST_DIR MATCHES \"[,;>\\\"]\")\n"
	"  message(FATAL_ERROR \"flags cannot name ${CMAKE_CURRENT_LIST_DIR}; move it to a plainer path\")\n"
	"endif()\n";

static const char cmake_functions[] =
	"\n"
	"# A source is listed by its path from the project's folder, which is one of the ends of its path.\n"
	"function(autofdo_find_set path result)\n"
	"  set(found \"\")\n"
	"  while(found STREQUAL \"\" AND path MATCHES \"^[^/]*/(.*)\")\n"
	"    set(path \"${CMAKE_MATCH_1}\")\n"
	"    get_property(listed GLOBAL PROPERTY \"autofdo source ${path}\")\n"
	"    set(found \"${listed}\")\n"
	"  endwhile()\n"
	"  set(${result} \"${found}\" PARENT_SCOPE)\n"
	"endfunction()\n"
	"\n"
	"# A target gets the largest set of profiles that one of its sources has.\n"
	"function(autofdo_add_to_target target languages)\n"
	"  get_property(sources TARGET ${target} PROPERTY SOURCES)\n"
	"  get_property(folder TARGET ${target} PROPERTY SOURCE_DIR)\n"
	"  get_property(type TARGET ${target} PROPERTY TYPE)\n"
	"  set(best 0)\n"
	"  foreach(source IN LISTS sources)\n"
	"    get_filename_component(source \"${source}\" ABSOLUTE BASE_DIR \"${folder}\")\n"
	"    autofdo_find_set(\"${source}\" found)\n"
	"    if(found AND (NOT best OR found LESS best))\n"
	"      set(best ${found})\n"
	"    endif()\n"
	"  endforeach()\n"
	"  if(best AND NOT type MATCHES \"UTILITY|INTERFACE\")\n"
	"    get_property(flags GLOBAL PROPERTY \"autofdo compile ${best}\")\n"
	"    target_compile_options(${target} BEFORE PRIVATE \"$<$<COMPILE_LANGUAGE:${languages}>:SHELL:${flags}>\")\n"
	"    get_property(flags GLOBAL PROPERTY \"autofdo link ${best}\")\n"
	"    target_link_options(${target} BEFORE PRIVATE \"SHELL:${flags}\")\n"
	"  endif()\n"
	"endfunction()\n"
	"\n"
	"function(autofdo_add_to_folder folder languages)\n"
	"  get_property(targets DIRECTORY \"${folder}\" PROPERTY BUILDSYSTEM_TARGETS)\n"
	"  foreach(target IN LISTS targets)\n"
	"    autofdo_add_to_target(${target} ${languages})\n"
	"  endforeach()\n"
	"  get_property(subfolders DIRECTORY \"${folder}\" PROPERTY SUBDIRECTORIES)\n"
	"  foreach(subfolder IN LISTS subfolders)\n"
	"    autofdo_add_to_folder(\"${subfolder}\" ${languages})\n"
	"  endforeach()\n"
	"endfunction()\n"
	"\n"
	"function(autofdo_add_to_project id release)\n"
	"  set(languages \"\")\n"
	"  foreach(language C CXX Fortran)\n"
	"    if(CMAKE_${language}_COMPILER_ID STREQUAL \"${id}\" AND\n"
	"       CMAKE_${language}_COMPILER_VERSION MATCHES \"^${release}[.]\")\n"
	"      list(APPEND languages ${language})\n"
	"    endif()\n"
	"  endforeach()\n"
	"  if(languages)\n"
	"    list(JOIN languages \",\" languages)\n"
	"    autofdo_add_to_folder(\"${CMAKE_SOURCE_DIR}\" ${languages})\n"
	"  else()\n"
	"    message(WARNING \"autofdo.cmake: no profile is used, as they are for ${id} ${release}\")\n"
	"  endif()\n"
	"endfunction()\n"
	"\n";

static void print_cmake_flags(FILE *fp, const char *use, size_t number, const struct texts *flags)
{
	fprintf(fp, "set_property(GLOBAL PROPERTY \"autofdo %s %zu\" \"", use, number);
	print_flags(fp, flags, " ", "\\\"${CMAKE_CURRENT_LIST_DIR}\\\"", "");
	fputs("\")\n", fp);
}

/* The sets count from 1. */
static size_t export_plan__set_of(const struct export_plan *plan, const struct result_entry *entry)
{
	vec__for_each(&plan->sets, set)
		if (set->profiles == (entry->profiles & plan->c.profiles))
			return set - plan->sets.v + 1;
	return 0;
}

void export__print_cmake(const struct export_plan *plan, FILE *fp)
{
	if (!plan->c.first)
		return;
	fputs(cmake_start, fp);
	if (plan->request->recorded) {
		fputs("add_compile_options(", fp);
		print_flags(fp, &plan->c.compile, " $<$<COMPILE_LANGUAGE:C,CXX,Fortran>:", "", ">");
		fputs(")\nadd_link_options(", fp);
		print_flags(fp, &plan->c.link, " ", "", "");
		fputs(")\n", fp);
		return;
	}
	for (size_t i = 0; i < plan->sets.nr; i++) {
		print_cmake_flags(fp, "compile", i + 1, &plan->sets.v[i].compile);
		print_cmake_flags(fp, "link", i + 1, &plan->sets.v[i].link);
	}
	/* In a unity build the sources are included files. Nothing in brackets is special but their end. */
	vec__for_each(&plan->request->result->entries, entry) {
		if (entry->kind != ENTRY_LINK && !strstr(entry->key, "]=") &&
		    !word__matches(entry->key, WORDS("*.h", "*.hh", "*.hpp", "*.hxx")))
			fprintf(fp, "set_property(GLOBAL PROPERTY [=[autofdo source %s]=] %zu)\n",
				entry->key, export_plan__set_of(plan, entry));
	}
	fputs(cmake_functions, fp);
	fprintf(fp,
		"cmake_language(DEFER DIRECTORY \"${CMAKE_SOURCE_DIR}\" CALL autofdo_add_to_project %s %u)\n",
		export_flags__for_gcc(&plan->c) ? "GNU" : "Clang",
		plan->c.first->toolchain.release);
}

void export__print_meson(const struct export_plan *plan, FILE *fp)
{
	fputs("# Use it with: meson setup --native-file path/to/meson.ini\n"
	      "# Before Meson 1.3, add a second native file that sets this constant to this folder's path.\n"
	      "[constants]\nautofdo = '@DIRNAME@'\n\n[built-in options]\n",
	      fp);
	for (const char *const *language = WORDS("c", "cpp"); plan->c.first && *language;
	     language++) {
		fprintf(fp, "%s_args = [", *language);
		print_flags(fp, &plan->c.compile, "'", "' + autofdo + '", "', ");
		fprintf(fp, "]\n%s_link_args = [", *language);
		print_flags(fp, &plan->c.link, "'", "' + autofdo + '", "', ");
		fputs("]\n", fp);
	}
}

/* Bazel tracks the profile itself, by a label. No other file of ours would get into its sandbox. */
void export__print_bazelrc(const struct export_plan *plan, FILE *fp)
{
	struct path root = path__absolute("WORKSPACE"), folder;
	const char *package = NULL;

	*strrchr(root.str, '/') = '\0';
	if (realpath(plan->request->to, folder.str))
		package = strcmp(folder.str, root.str) ? path__below(folder.str, root.str) : "";
	if (!package || word__matches(package, WORDS("*[!A-Za-z0-9/._+@-]*")))
		package = "autofdo";
	fprintf(fp,
		"# Put this in .bazelrc, and build with -c opt: import %%workspace%%/%s/bazelrc\n"
		"# If this folder is elsewhere in the workspace, change the label too.\n",
		package);
	if (plan->request->relink)
		fprintf(fp, "build --linkopt=-L/nonexistent/%llu\n",
			(unsigned long long)plan->request->relink);
	if (!plan->c.first)
		return;
	if (plan->request->recorded) {
		fputs("build --strip=never --fission=no\n", fp);
		print_flags(fp, &plan->c.compile, "build --copt=", "", "\n");
		print_flags(fp, &plan->c.link, "build --linkopt=", "", "\n");
		return;
	}
	fprintf(fp, "build --fdo_optimize=//%s:%s\n", package, plan->c.file);
	/* Bazel adds GCC's -fprofile-correction, which would fail Clang's -Werror. */
	if (!export_flags__for_gcc(&plan->c))
		fputs("build --copt=-Wno-ignored-optimization-argument\n", fp);
	vec__for_each(&plan->c.compile, flag)
		if (!strchr(*flag, EXPORT_FOLDER))
			fprintf(fp, "build --copt=%s\n", *flag);
}

void export__print_bazel_package(const struct export_plan *plan __maybe_unused, FILE *fp)
{
	fputs("exports_files(glob([\"*.afdo\"], allow_empty = True))\n", fp);
}
