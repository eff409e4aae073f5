/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_BASE_DEBUG_H
#define AUTOFDO_UTIL_BASE_DEBUG_H

#include <stdbool.h>
#include <linux/compiler.h>
#include <linux/types.h>

/* Messages go to standard error, a whole line a call: leave out the newline. */

extern int verbose; /* -v, counted */
extern bool quiet; /* -q: only warnings and errors */

void pr_err(const char *fmt, ...) __printf(1, 2);
void pr_warning(const char *fmt, ...) __printf(1, 2);
void pr_info(const char *fmt, ...) __printf(1, 2);
/* This prints only with -v. */
void pr_debug(const char *fmt, ...) __printf(1, 2);

/* Drop all that the calling thread would print from now on, its progress included. */
void debug__mute_thread(void);

/*
 * Show how far long work has got, on a terminal only and after half a second.
 * @total is 0 where it is unknown; @done is then in bytes. Any thread may call it,
 * as often as once a millisecond. A message or progress__end() wipes the line.
 */
void progress__update(const char *title, u64 done, u64 total);
void progress__end(void);

#endif
