/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_SYMBOL_PROBES_H
#define AUTOFDO_UTIL_SYMBOL_PROBES_H

#include "util/base/cursor.h"
#include "util/base/strtab.h"
#include "util/symbol/binary.h"

/*
 * This reads LLVM's pseudo probes, with which -fpseudo-probe-for-profiling notes where each block
 * and call ended up.
 */

/* Sections past these are refused. */
#define PROBE_MAX_DEPTH 900
#define PROBE_MAX_NAME (1 << 20)
#define PROBE_MAX_PROBES (1 << 28)

#define ENTRY_PROBE 1
#define PROBE_NO_PARENT UINT32_MAX

struct probe_function {
	const char *name;
	u64 checksum; /* This is the checksum of its control-flow graph. */
};

/* A compiled function, or a call that was inlined. */
struct probe_scope {
	u32 function; /* This is an index in ->functions. */
	u32 parent, root; /* earlier scopes; a compiled function is its own root */
	u32 call; /* the probe in @parent that it was inlined at */
};

struct pseudo_probe {
	u64 address;
	u32 scope, id, discriminator;
	bool call;
};

/* A zero-initialized struct pseudo_probes is empty. */
struct pseudo_probes {
	VEC(struct probe_function) functions;
	VEC(struct probe_scope) scopes;
	VEC(struct pseudo_probe) list; /* by address */
	struct strtab names;
};

bool binary__has_probes(const struct binary *binary);
/* Read the probes of a loaded @binary. Call pseudo_probes__exit() either way. */
int pseudo_probes__read(struct pseudo_probes *probes, const struct binary *binary,
			struct error *err);
/* The same from the bytes of the two sections, and the binary's @nr function symbols. */
int pseudo_probes__parse(struct pseudo_probes *probes, struct cursor *descriptions,
			 struct cursor *records, const struct elf_symbol *symbols, size_t nr,
			 struct error *err);
void pseudo_probes__exit(struct pseudo_probes *probes);

#endif
