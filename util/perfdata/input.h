/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_PERFDATA_INPUT_H
#define AUTOFDO_UTIL_PERFDATA_INPUT_H

#include <stdbool.h>
#include <zlib.h>
#include <linux/types.h>
#include "util/base/error.h"
#include "util/base/vec.h"

/* This reads the bytes of a recording from a file or a pipe. */

/* The most that one header section may hold. */
#define INPUT_MAX_WINDOW (64 << 20)

/*
 * This is a window that slides over a file or a pipe, which may be gzipped. A zero-initialized one
 * is closed.
 */
struct input {
	char *path; /* for messages */
	gzFile file;
	VEC(u8) window;
	size_t pos; /* This is the read position within the window. */
	u64 base; /* the window's offset in the file */
	u64 size; /* This is the file's size on disk, or 0 for a pipe. */
	bool ended;
};

/* "-" is standard input. */
static inline const char *input__name(const char *path)
{
	return strcmp(path, "-") ? path : "standard input";
}

int input__open(struct input *in, const char *path, struct error *err);
void input__close(struct input *in);

/* Bring the next @size bytes into the window, or as many as the file has. */
int input__fill(struct input *in, u64 size, struct error *err);
/* Move to @offset, which may be past the end. A pipe can go back only within the window. */
int input__seek(struct input *in, u64 offset, struct error *err);

static inline const u8 *input__data(const struct input *in)
{
	return in->window.v + in->pos;
}

static inline size_t input__left(const struct input *in)
{
	return in->window.nr - in->pos;
}

static inline u64 input__tell(const struct input *in)
{
	return in->base + in->pos;
}

#endif
