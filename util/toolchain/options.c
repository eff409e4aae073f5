// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/base/words.h"
#include "util/toolchain/flags.h"
#include "util/toolchain/options.h"

/* The first row that matches counts. */
static const struct driver_option options[] = {
	{ WORDS("-B", "-target", "-specs", "--config"),
	  .sets = OPTION_TAKES_VALUE | OPTION_SELECTS_LINKER },
	{ WORDS("-fuse-ld=*", "--ld-path=*", "-B?*", "--target=*", "-specs=*", "--config=*", "-m32",
		"-mx32"),
	  .sets = OPTION_SELECTS_LINKER },
	/* These shape the machine code, but an LTO link that lacks them ignores them. Some are hardening. */
	{ WORDS("-fzero-call-used-regs=*", "-fhardened", "-fstack-check*", "-fstack-limit*",
		"-fsplit-stack", "-ffixed-*", "-fcall-used-*", "-fcall-saved-*", "-p", "-pg"),
	  .sets = OPTION_NO_LTO },
	{ WORDS("-mllvm"), .sets = OPTION_TAKES_VALUE | OPTION_NO_LTO },
	{ WORDS("-Xopenmp-target*", "-Xarch_*", "-Xcuda-*", "-Xoffload-*"),
	  .sets = OPTION_TAKES_VALUE | OPTION_TOO_HARD },
	{ WORDS("-[oxIDULlTuezAFJ]", "-M[FTQJ]", "-Xlinker", "-Xassembler", "-Xpreprocessor",
		"-Xclang", "-Xanalyzer", "-Xflang", "-include", "-include-pch", "-imacros",
		"-isystem", "-isystem-after", "-cxx-isystem", "-iquote", "-idirafter", "-iprefix",
		"-iwithprefix", "-iwithprefixbefore", "-isysroot", "-imultilib", "-ivfsoverlay",
		"--sysroot", "-resource-dir", "--param", "-arch", "-dumpbase", "-dumpbase-ext",
		"-dumpdir", "-aux-info", "-wrapper", "--output", "--language", "-rpath",
		"--serialize-diagnostics", "-fintrinsic-modules-path"),
	  .sets = OPTION_TAKES_VALUE },
	{ WORDS("-E", "-M", "-MM", "--preprocess", "-fsyntax-only", "-###", "--version", "--help*",
		"-print-*", "--print-*", "-dumpversion", "-dumpfullversion", "-dumpmachine",
		"-dumpspecs", "--analyze", "-emit-ast", "-fmodule-only", "-cc1*"),
	  .sets = OPTION_NO_CODE },
	{ WORDS("-c", "--compile"), .sets = OPTION_NO_LINK },
	{ WORDS("-S", "--assemble", "--precompile", "-fmodule-header*"),
	  .sets = OPTION_NO_LINK | OPTION_NO_LTO },
	{ WORDS("-emit-llvm", "-r"), .sets = OPTION_NO_LTO },
	{ WORDS("--driver-mode=cl", "--driver-mode=dxc", "--driver-mode=flang",
		"-fopenmp-targets=*", "--offload-arch=*", "--cuda-*", "-fsycl*",
		"-working-directory*"),
	  .sets = OPTION_TOO_HARD },
	{ WORDS("-s", "-gtoggle", "-gsplit-dwarf*", "-gz", "-gz=*", "-fdebug-prefix-map=*",
		"-f*-compilation-dir=*"),
	  .sets = OPTION_HIDES_DEBUG_INFO },
	{ WORDS("-g0", "-ggdb0"), .clears = OPTION_DEBUG_INFO },
	{ WORDS("-g", "-g[1-3]", "-ggdb", "-ggdb[1-3]", "-gdwarf", "-gdwarf-[2-5]", "-glldb",
		"-gmlt", "-gline-tables-only", "-gfull", "--debug"),
	  .sets = OPTION_DEBUG_INFO },
	{ WORDS("-shared", "--shared"), .sets = OPTION_SHARED },
	{ WORDS("-flto", "-flto=*"), .sets = OPTION_LTO },
	{ WORDS("-fno-lto"), OPTION_NO_LTO, OPTION_LTO },
	{ WORDS("-funroll*"), .sets = OPTION_UNROLLS },
	{ WORDS("-fno-unroll-loops"), .clears = OPTION_UNROLLS },
	{ WORDS("-ftree-*vectorize"), .sets = OPTION_VECTORIZES },
	{ WORDS("-fno-tree-vectorize"), .clears = OPTION_VECTORIZES },
	{ WORDS("-Werror*"), .sets = OPTION_WARNINGS_FAIL },
	{ WORDS(FLAG_UNIQUE_NAMES), OPTION_UNIQUE_NAMES, OPTION_PLAIN_NAMES },
	{ WORDS(FLAG_PLAIN_NAMES), OPTION_PLAIN_NAMES, OPTION_UNIQUE_NAMES },
	{ WORDS("-ffile-prefix-map=*", "-fmacro-prefix-map=*"), .sets = OPTION_MAPS_FILE_NAMES },
	{ WORDS("-fpreprocessed"), .sets = OPTION_PREPROCESSED },
	{ WORDS("-fno-preprocessed"), .clears = OPTION_PREPROCESSED },
	{ WORDS("-fprofile-use", "-fprofile-use=*", "-fprofile-instr-use*"),
	  .sets = OPTION_USES_PROFILE },
	{ WORDS("-fno-profile-use", "-fno-profile-instr-use"), .clears = OPTION_USES_PROFILE },
	{ WORDS("-fprofile-generate*", "-fprofile-instr-generate*", "-fcs-profile-generate*"),
	  .sets = OPTION_INSTRUMENTS },
	{ WORDS("-fno-profile-generate", "-fno-profile-instr-generate"),
	  .clears = OPTION_INSTRUMENTS },
	{ WORDS("-fprofile-arcs", "--coverage", "-coverage"), .sets = OPTION_COUNTS_ARCS },
	{ WORDS("-fno-profile-arcs"), .clears = OPTION_COUNTS_ARCS },
	{ WORDS("-fauto-profile", "-fauto-profile=*", "-fno-auto-profile", "-fprofile-sample-use*",
		"-fno-profile-sample-use", "-fno-pseudo-probe-for-profiling"),
	  .sets = OPTION_DECIDES_SAMPLES },
};

#define CXX_FILES                                                                               \
	"*.C", "*.cc", "*.cp", "*.cpp", "*.CPP", "*.cxx", "*.c++", "*.cppm", "*.ccm", "*.cxxm", \
		"*.c++m", "*.ixx"

static const struct {
	enum input_kind kind;
	const char *const *files, *const *languages;
} inputs[] = {
	{ INPUT_TOO_HARD, WORDS("*.cu", "*.cui", "*.hip", "*.cl", "*.clcpp", "*.hlsl"),
	  WORDS("cuda*", "hip*", "cl", "clcpp", "hlsl") },
	{ INPUT_INTERMEDIATE, WORDS("*.pcm", "*.bc", "*.ll"), WORDS("ir", "pcm") },
	{ INPUT_PREPROCESSED, WORDS("*.i", "*.ii"), WORDS("*cpp-output") },
	{ INPUT_OBJECT, NULL, WORDS("assembler*") },
	{ INPUT_SOURCE,
	  WORDS(CXX_FILES, "*.[chHfFmM]", "*.hh", "*.hpp", "*.hxx", "*.mm", "*.for", "*.FOR",
		"*.ftn", "*.FTN", "*.fpp", "*.FPP", "*.[fF][019][0358]"),
	  WORDS("*") },
};

const struct driver_option *driver_option__find(const char *word)
{
	static const struct driver_option unknown;

	for (size_t i = 0; *word == '-' && i < ARRAY_SIZE(options); i++) {
		if (word__matches(word, options[i].patterns))
			return &options[i];
	}
	return &unknown;
}

bool input__is_cxx(const char *path)
{
	return word__matches(path, WORDS(CXX_FILES));
}

enum input_kind input__kind(const char *path, const char *language)
{
	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
		if (strcmp(language, "none") ? word__matches(language, inputs[i].languages) :
					       word__matches(path, inputs[i].files))
			return inputs[i].kind;
	}
	return INPUT_OBJECT;
}

bool target__is_foreign(const char *target)
{
	if (word__matches(target, WORDS("bpf*", "wasm*", "nvptx*", "amdgcn*", "spir*", "avr*")))
		return true;
	return !strstr(target, "linux") &&
	       word__matches(target, WORDS("*-none*", "*-elf*", "*-eabi*", "*-uefi*", "*-mingw*",
					   "*-windows*", "*-apple-*", "*.json"));
}

unsigned int linker_option__strips(const char *option)
{
	if (word__matches(option, WORDS("-s", "-strip-all", "--strip-all")))
		return STRIP_ALL;
	if (word__matches(option, WORDS("-S", "-strip-debug*", "--strip-debug*")))
		return STRIP_DEBUG;
	if (word__matches(option, WORDS("-x", "--discard-all")))
		return STRIP_LOCALS;
	return word__matches(option, WORDS("--compress-debug-sections=*")) ? STRIP_COMPRESSES : 0;
}
