/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_QEMU_GUEST_CODE_H
#define AUTOFDO_UTIL_RECORD_QEMU_GUEST_CODE_H

#include "util/record/qemu/protocol.h"
#include "util/record/session/recording.h"

/*
 * This knows the kernel and the modules that the user has named. Each has a fixed address in the
 * recording, wherever a guest has loaded it, so that one file can hold several boots and guests.
 */

struct guest_module {
	char *name; /* This is the name of its mapping. */
	struct build_id id;
	u64 address;
	VEC(u8) code; /* This is its resident code, with 0 for each byte that loading may change. */
};

struct guest_code {
	const char *path; /* This is the path of vmlinux. */
	const char *arch; /* as uname spells it */
	struct build_id id;
	u64 text, end;
	VEC(struct guest_module) modules;
	u64 other; /* All other code, such as BPF programs, is put in the page at this address. */
};

/*
 * Read vmlinux and any modules from the @nr @paths, which are borrowed. Fill in what @settings says
 * of the kernel, with the function @trigger. Call guest_code__exit() in any case.
 */
int guest_code__init(struct guest_code *code, const char *const *paths, size_t nr,
		     const char *trigger, struct qemu_settings *settings, struct error *err);
void guest_code__exit(struct guest_code *code);

/* Write the mappings and the build ids. */
void guest_code__describe(const struct guest_code *code, struct recording *rec);
/* Return the address in the recording of the page that holds the bytes @page in a guest. */
u64 guest_code__place_page(const struct guest_code *code, const u8 *page);

#endif
