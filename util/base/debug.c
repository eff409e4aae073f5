// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "util/base/clock.h"
#include "util/base/debug.h"
#include "util/base/quote.h"
#include "util/base/xalloc.h"

int verbose;
bool quiet;
static __thread bool muted;

/* The state of the terminal's last line, under the lock of stderr. */
static u64 progress_due;
static bool progress_shown;

void debug__mute_thread(void)
{
	muted = true;
}

static void progress__wipe(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}

void progress__update(const char *title, u64 done, u64 total)
{
	u64 now = clock__now();

	flockfile(stderr);
	if (!progress_due)
		progress_due = now + NSEC_PER_SEC / 2;
	if (now >= progress_due) {
		progress_due = now + NSEC_PER_SEC / 10;
		if (!quiet && !muted && isatty(STDERR_FILENO)) {
			if (total)
				fprintf(stderr, "\r%s: %.0f%%\033[K", title, 100.0 * done / total);
			else
				fprintf(stderr, "\r%s: %.0f MB\033[K", title, done / 1e6);
			progress_shown = true;
		}
	}
	funlockfile(stderr);
}

void progress__end(void)
{
	flockfile(stderr);
	progress__wipe();
	progress_due = 0;
	funlockfile(stderr);
}

static void print_line(const char *kind, const char *fmt, va_list args)
{
	char *text = xvasprintf(fmt, args), *line;
	size_t size;
	FILE *fp = xopen_memstream(&line, &size);

	/* Messages hold names from untrusted files. Gather them, to go out in one write. */
	for (char *rest = text; rest; fputc('\n', fp))
		quote__terminal(fp, strsep(&rest, "\n"));
	xclose_memstream(fp);
	flockfile(stderr);
	progress__wipe();
	fprintf(stderr, "autofdo: %s%s", kind, line);
	funlockfile(stderr);
	free(line);
	free(text);
}

#define DEFINE_MESSAGE(name, kind, wanted)   \
	void name(const char *fmt, ...)      \
	{                                    \
		va_list args;                \
                                             \
		if (muted || !(wanted))      \
			return;              \
		va_start(args, fmt);         \
		print_line(kind, fmt, args); \
		va_end(args);                \
	}

DEFINE_MESSAGE(pr_err, "error: ", true)
DEFINE_MESSAGE(pr_warning, "warning: ", true)
DEFINE_MESSAGE(pr_info, "", !quiet)
DEFINE_MESSAGE(pr_debug, "", verbose > 0)
