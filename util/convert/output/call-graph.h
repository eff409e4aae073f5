/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_OUTPUT_CALL_GRAPH_H
#define AUTOFDO_UTIL_CONVERT_OUTPUT_CALL_GRAPH_H

#include "util/base/hashmap.h"
#include "util/convert/count/counts.h"
#include "util/symbol/debuginfo.h"

/*
 * This turns counts by address into the calls between functions as the source has them, whether
 * the compiler inlined them or not, and into the instructions that each line executed.
 */

/* A line of a function. */
struct frame {
	const struct source_decl *decl;
	u32 line;
};

struct call_edge {
	struct frame caller;
	const struct source_decl *callee;
	u64 count;
};

/* The code of one line, with the lines of the inlined calls that it is in. */
struct line_cost {
	size_t first, nr; /* in ->frames, innermost first */
	u64 instructions;
};

/* Zeroed is empty. It points into the binary's debug information. */
struct call_graph {
	VEC(struct call_edge) edges; /* A call that has several copies has an edge for each. */
	VEC(struct line_cost) costs;
	VEC(struct frame) frames;
	u64 placed, unplaced; /* count times bytes, in code with and without debug information */
	struct hashmap paths; /* private: a source_decl with no path -> the file of its code */
};

/* Fill the empty @graph. Call call_graph__exit() whatever the result. */
int call_graph__build(struct call_graph *graph, struct binary *binary, const struct counts *counts,
		      struct error *err);
/*
 * Go looks for a method itself where the call goes through a wrapper that it generated. So make
 * each call of a wrapper a call of the function that it wraps. Returns 0 or -ENOMEM.
 */
void call_graph__skip_go_wrappers(struct call_graph *graph);
/* The source file of @decl, or "". */
const char *call_graph__path(const struct call_graph *graph, const struct source_decl *decl);
void call_graph__exit(struct call_graph *graph);

#endif
