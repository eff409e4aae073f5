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

/* This counts the instructions that one line executed in one stack of inlined calls. */
struct line_cost {
	/* That stack is this range of ->frames, with the innermost frame first. */
	size_t first, nr;
	u64 instructions;
};

/* A zero-initialized one is empty. It points into the binary's debug information. */
struct call_graph {
	VEC(struct call_edge) edges; /* A call that has several copies has an edge for each. */
	VEC(struct line_cost) costs;
	VEC(struct frame) frames;
	/* These sum count times bytes over the code with, and without, debug information. */
	u64 placed, unplaced;
	struct hashmap paths; /* private: a source_decl with no path -> the file of its code */
};

/* Fill the empty @graph. Call call_graph__exit() whatever the result. */
int call_graph__build(struct call_graph *graph, struct binary *binary, const struct counts *counts,
		      struct error *err);
/*
 * Go's compiler looks for the method itself where a call goes through a wrapper that it generated.
 * So turn each call of a wrapper into a call of the function that it wraps.
 */
void call_graph__skip_go_wrappers(struct call_graph *graph);
/* Return the source file of @decl, or "". */
const char *call_graph__path(const struct call_graph *graph, const struct source_decl *decl);
void call_graph__exit(struct call_graph *graph);

#endif
