/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_PRODUCT_H
#define AUTOFDO_UTIL_OPTIMIZE_INTERCEPT_PRODUCT_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * This tells what kind of compiled file a file is, and which source an object was made from. Our
 * program and the preloaded library both have it, so it uses no other library.
 */

enum product_kind {
	PRODUCT_NONE,
	PRODUCT_OBJECT, /* An ELF object. */
	PRODUCT_OPAQUE_OBJECT, /* LLVM bitcode, or libtool's stand-in. Only its name gives a hint. */
	PRODUCT_PRECOMPILED_HEADER,
	PRODUCT_ARCHIVE,
	PRODUCT_PROGRAM, /* An executable or a shared library. */
};

/*
 * Identify the file called @path that starts at @offset in @fd. For an ELF object that was
 * compiled, and not assembled, put its source's name in @source, which has NAME_MAX + 1 bytes.
 * Otherwise that is left empty.
 */
enum product_kind product__identify(int fd, off_t offset, const char *path, char *source);

/* Whether the suffix of @path is in @suffixes, which is a list such as ":c:cc:". */
bool has_suffix(const char *path, const char *suffixes);

static inline bool is_source_name(const char *path)
{
	return has_suffix(path, ":c:cc:cpp:cxx:c++:cp:C:CPP:cppm:ixx:i:ii:m:mm:rs:"
				"f:for:f90:f95:f03:f08:F:F90:F95:F03:F08:");
}

static inline bool is_header_name(const char *path)
{
	return has_suffix(path, ":h:hh:hpp:hxx:H:");
}

static inline bool is_object_name(const char *path)
{
	return has_suffix(path, ":o:lo:obj:os:");
}

#endif
