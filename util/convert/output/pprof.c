// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include "util/convert/output/call-graph.h"
#include "util/convert/output/pprof.h"
#include "util/profile/pprof.h"

/* The state of putting one binary's call graph into a pprof file. */
struct builder {
	const struct call_graph *graph;
	bool base_names;
	struct pprof pprof;
	u64 mapping;
	struct hashmap locations; /* (source_decl, line) -> id */
};

static u64 builder__function(struct builder *builder, const struct source_decl *decl)
{
	const char *path = call_graph__path(builder->graph, decl);
	struct pprof *pprof = &builder->pprof;
	u64 name = pprof__string(pprof, decl->name);
	u64 file = pprof__string(pprof, builder->base_names ? basename(path) : path);

	/* The viewer demangles a name that equals the system name. */
	return pprof__function(pprof, (struct pprof_function){ name, name, file, decl->line });
}

static u64 builder__location(struct builder *builder, struct frame frame)
{
	u64 *id = &hashmap__get(&builder->locations, (uintptr_t)frame.decl, frame.line)->val;

	if (!*id) {
		struct pprof_line line = { builder__function(builder, frame.decl), frame.line };

		*id = pprof__location(&builder->pprof, builder->mapping, 0, &line, 1);
	}
	return *id;
}

static void builder__sample(struct builder *builder, const struct frame *frames, size_t nr,
			    u64 calls, u64 instructions)
{
	VEC(u64) stack = {};

	for (size_t i = 0; i < nr; i++)
		vec__push(&stack, builder__location(builder, frames[i]));
	pprof__add_sample(&builder->pprof, stack.v, nr, NULL, 0, (u64[]){ calls, instructions });
	vec__exit(&stack);
}

/* The flags tell the viewer that it need not look for the binary. */
static u64 add_mapping(struct pprof *pprof, const struct binary *binary)
{
	struct pprof_mapping mapping = { .has_functions = true,
					 .has_files = true,
					 .has_lines = true };
	char id[BUILD_ID_TEXT_SIZE];

	mapping.file = pprof__string(pprof, basename(binary->origin));
	mapping.build_id = pprof__string(pprof, build_id__text(&binary->id, id));
	return pprof__mapping(pprof, mapping);
}

static void builder__fill(struct builder *builder, const struct binary *binary)
{
	const struct call_graph *graph = builder->graph;
	struct pprof *pprof = &builder->pprof;

	pprof__add_column(pprof, PPROF_SAMPLES, "count");
	pprof__add_column(pprof, PPROF_INSTRUCTIONS, "count");
	pprof->default_column = pprof__string(pprof, PPROF_INSTRUCTIONS);
	builder->mapping = add_mapping(pprof, binary);
	vec__for_each(&graph->edges, edge) {
		struct frame frames[] = { { edge->callee, edge->callee->line }, edge->caller };

		builder__sample(builder, frames, ARRAY_SIZE(frames), edge->count, 0);
	}
	/* Go refuses a profile in which no sample has a call, so the first then gets one. */
	vec__for_each(&graph->costs, cost)
		builder__sample(builder, graph->frames.v + cost->first, cost->nr,
				!graph->edges.nr && cost == graph->costs.v, cost->instructions);
}

int pprof_output__choose(struct output_job *job, struct error *err)
{
	int ret = producer__read(&job->target.build, job->binary, job->counts, err);

	job->name = job->description = "pprof";
	job->suffix = ".pprof";
	if (job->target.build.toolchain.compiler != COMPILER_GO)
		job->use = "View it";
	return ret;
}

static int prepare_for_go(struct output_job *job, struct call_graph *graph, const char *path,
			  struct error *err)
{
	call_graph__skip_go_wrappers(graph);
	texts__add(job->flags, "-pgo=%s", path);
	if (!graph->edges.nr)
		messages__warn(job->messages,
			       "no calls were sampled in %s, and Go uses nothing else of a profile",
			       job->binary->path);
	vec__for_each(&graph->frames, frame)
		if (frame->decl->line)
			return 0;
	return error__set(
		err, -ENODATA,
		"%s does not say where its functions start; build it with Go 1.21 or later",
		job->binary->path);
}

static void add_viewer(struct texts *words, const char *path)
{
	texts__add(words, "go");
	texts__add(words, "tool");
	texts__add(words, "pprof");
	texts__add(words, "%s", path);
}

int pprof_output__write(struct output_job *job, const char *path, struct error *err)
{
	struct call_graph graph = {};
	struct builder builder = { .graph = &graph, .base_names = job->target.base_names };
	int ret = call_graph__build(&graph, job->binary, job->counts, err);

	if (!ret && !graph.placed)
		ret = error__set(
			err, -ENODATA,
			"%s has no debug information for the code that was sampled; add -g to the build of all its files, and record again",
			job->binary->path);
	if (!ret && job->target.build.toolchain.compiler == COMPILER_GO)
		ret = prepare_for_go(job, &graph, path, err);
	else if (!ret)
		add_viewer(job->flags, path);
	if (!ret) {
		builder__fill(&builder, job->binary);
		job->functions = builder.pprof.functions.nr;
		job->undescribed = 100.0 * graph.unplaced / ((double)graph.unplaced + graph.placed);
		ret = pprof__write(&builder.pprof, path, err);
	}
	pprof__exit(&builder.pprof);
	hashmap__exit(&builder.locations);
	call_graph__exit(&graph);
	return ret;
}
