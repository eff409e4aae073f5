/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_PRELOAD_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_PRELOAD_H

/*
 * This is how the launcher gets between a build and its compilers. A small library is preloaded
 * into every process of the build. In a process whose program is a compiler, it replaces that
 * program, before main(), with: perf-autofdo --launch PROGRAM ARGV...
 *
 * So it does not matter how the build finds or starts a compiler, and no path of ours ends up in
 * the build's configuration. The environment carries the rest.
 */

#define LAUNCH_OPTION "--launch"

#define ENV_SELF "PERF_AUTOFDO_SELF" /* the path of our program */
#define ENV_TOOLS "PERF_AUTOFDO_TOOLS" /* patterns for the programs to replace, between colons */
#define ENV_WORK "PERF_AUTOFDO_WORK" /* the scratch folder of this build */
#define ENV_ROOT "PERF_AUTOFDO_ROOT" /* the folder in which the build was started */
#define ENV_RESULT "PERF_AUTOFDO_RESULT" /* the folder whose profiles apply, if any */
#define ENV_RECORD "PERF_AUTOFDO_RECORD" /* the variant that this build is to be recorded for */

#define C_COMPILERS                                                                              \
	"cc:c++:*-cc:*-c++:gcc:*-gcc:gcc-[0-9]*:*-gcc-[0-9]*:g++:*-g++:g++-[0-9]*:*-g++-[0-9]*:" \
	"gfortran:*-gfortran:gfortran-[0-9]*:*-gfortran-[0-9]*:"                                 \
	"clang:*-clang:clang-[0-9]*:clang++:*-clang++:clang++-[0-9]*"
/* These would answer from a cache or another machine, and keep our objects for plain builds. */
#define COMPILER_CACHES "sccache:distcc:icecc"
#define ALL_TOOLS C_COMPILERS ":rustc:" COMPILER_CACHES

/* The library's file, inside our program. */
extern const char preload_start[], preload_end[];

#endif
