// SPDX-License-Identifier: GPL-2.0
#include <libdeflate.h>
#include <linux/kernel.h>
#include "util/base/bytes.h"
#include "util/base/output.h"
#include "util/convert/output/call-graph.h"
#include "util/convert/output/pprof.h"

#define GZIP_LEVEL 6

/* The numbers of the fields that we write, from pprof's profile.proto. */
enum field {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,

	VALUE_TYPE = 1,
	VALUE_UNIT = 2,

	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE = 2,

	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_FILES = 8,
	MAPPING_HAS_LINES = 9,

	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,

	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,

	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_SYSTEM_NAME = 3,
	FUNCTION_FILE = 4,
	FUNCTION_START_LINE = 5,
};

enum wire_type {
	WIRE_NUMBER = 0,
	WIRE_BYTES = 2,
};

/* The fields of a message may come in any order, so each item is written when it is first used. */
struct pprof {
	const struct call_graph *graph;
	bool base_names;
	struct bytes out;
	struct strtab strings;
	struct hashmap functions; /* source_decl -> id */
	struct hashmap locations; /* (source_decl, line) -> id */
};

static void put_number(struct bytes *message, enum field field, u64 number)
{
	bytes__add_uleb(message, field << 3 | WIRE_NUMBER);
	bytes__add_uleb(message, min_t(u64, number, INT64_MAX));
}

static void put_bytes(struct bytes *message, enum field field, const void *data, size_t size)
{
	bytes__add_uleb(message, field << 3 | WIRE_BYTES);
	bytes__add_uleb(message, size);
	bytes__add(message, data, size);
}

/* Frees @inner. */
static void put_message(struct bytes *message, enum field field, struct bytes *inner)
{
	put_bytes(message, field, inner->v, inner->nr);
	vec__exit(inner);
}

static u64 pprof__string(struct pprof *pprof, const char *text)
{
	return strtab__id(strtab__intern(&pprof->strings, text));
}

/* Set *@id to that of (@a, @b) in @ids, and return whether it is new. */
static bool pprof__new_id(struct hashmap *ids, const void *a, u64 b, u64 *id)
{
	struct hashmap_entry *entry = hashmap__get(ids, (uintptr_t)a, b);
	bool is_new = !entry->val;

	if (is_new)
		entry->val = ids->nr;
	*id = entry->val;
	return is_new;
}

static u64 pprof__function(struct pprof *pprof, const struct source_decl *decl)
{
	const char *path = call_graph__path(pprof->graph, decl);
	struct bytes function = {};
	u64 id;

	if (!pprof__new_id(&pprof->functions, decl, 0, &id))
		return id;
	put_number(&function, FUNCTION_ID, id);
	/* The viewer demangles a name that equals the system name. */
	put_number(&function, FUNCTION_NAME, pprof__string(pprof, decl->name));
	put_number(&function, FUNCTION_SYSTEM_NAME, pprof__string(pprof, decl->name));
	put_number(&function, FUNCTION_FILE,
		   pprof__string(pprof, pprof->base_names ? basename(path) : path));
	put_number(&function, FUNCTION_START_LINE, decl->line);
	put_message(&pprof->out, PROFILE_FUNCTION, &function);
	return id;
}

static u64 pprof__location(struct pprof *pprof, struct frame frame)
{
	struct bytes location = {}, line = {};
	u64 id;

	if (!pprof__new_id(&pprof->locations, frame.decl, frame.line, &id))
		return id;
	put_number(&line, LINE_FUNCTION, pprof__function(pprof, frame.decl));
	put_number(&line, LINE_NUMBER, frame.line);
	put_number(&location, LOCATION_ID, id);
	put_number(&location, LOCATION_MAPPING, 1);
	put_message(&location, LOCATION_LINE, &line);
	put_message(&pprof->out, PROFILE_LOCATION, &location);
	return id;
}

static void pprof__sample(struct pprof *pprof, const struct frame *frames, size_t nr, u64 calls,
			  u64 instructions)
{
	struct bytes sample = {};

	for (size_t i = 0; i < nr; i++)
		put_number(&sample, SAMPLE_LOCATION, pprof__location(pprof, frames[i]));
	put_number(&sample, SAMPLE_VALUE, calls);
	put_number(&sample, SAMPLE_VALUE, instructions);
	put_message(&pprof->out, PROFILE_SAMPLE, &sample);
}

static void pprof__value_type(struct pprof *pprof, enum field field, const char *name)
{
	struct bytes type = {};

	put_number(&type, VALUE_TYPE, pprof__string(pprof, name));
	put_number(&type, VALUE_UNIT, pprof__string(pprof, "count"));
	put_message(&pprof->out, field, &type);
}

/* The flags tell the viewer that it need not look for the binary. */
static void pprof__mapping(struct pprof *pprof, const struct binary *binary)
{
	char id[BUILD_ID_TEXT_SIZE];
	struct bytes mapping = {};

	put_number(&mapping, MAPPING_ID, 1);
	put_number(&mapping, MAPPING_FILE, pprof__string(pprof, basename(binary->origin)));
	put_number(&mapping, MAPPING_BUILD_ID,
		   pprof__string(pprof, build_id__text(&binary->id, id)));
	put_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
	put_number(&mapping, MAPPING_HAS_FILES, true);
	put_number(&mapping, MAPPING_HAS_LINES, true);
	put_message(&pprof->out, PROFILE_MAPPING, &mapping);
}

static void pprof__encode(struct pprof *pprof, const struct binary *binary)
{
	const struct call_graph *graph = pprof->graph;

	/* String 0 must be empty. Go takes the weights of calls only from values named "samples". */
	pprof__string(pprof, "");
	pprof__value_type(pprof, PROFILE_SAMPLE_TYPE, "samples");
	pprof__value_type(pprof, PROFILE_SAMPLE_TYPE, "instructions");
	pprof__value_type(pprof, PROFILE_PERIOD_TYPE, "instructions");
	put_number(&pprof->out, PROFILE_PERIOD, 1);
	put_number(&pprof->out, PROFILE_DEFAULT_SAMPLE_TYPE, pprof__string(pprof, "instructions"));
	pprof__mapping(pprof, binary);
	vec__for_each(&graph->edges, edge) {
		struct frame frames[] = { { edge->callee, edge->callee->line }, edge->caller };

		pprof__sample(pprof, frames, ARRAY_SIZE(frames), edge->count, 0);
	}
	/* Go refuses a profile in which no sample has a call, so the first then gets one. */
	vec__for_each(&graph->costs, cost)
		pprof__sample(pprof, graph->frames.v + cost->first, cost->nr,
			      !graph->edges.nr && cost == graph->costs.v, cost->instructions);
	vec__for_each(&pprof->strings.strings, text)
		put_bytes(&pprof->out, PROFILE_STRING, *text, strlen(*text));
}

static int write_gzipped(const struct bytes *bytes, const char *path, struct error *err)
{
	struct libdeflate_compressor *state = xnonnull(libdeflate_alloc_compressor(GZIP_LEVEL));
	size_t size = libdeflate_gzip_compress_bound(state, bytes->nr);
	void *packed = xmalloc(size);
	struct output out;
	int ret;

	ret = file__check_output(path, FILE_PROFILE, err) ?: output__open(&out, path, err);
	if (!ret) {
		fwrite(packed, 1,
		       libdeflate_gzip_compress(state, bytes->v, bytes->nr, packed, size), out.fp);
		ret = output__commit(&out, err);
	}
	libdeflate_free_compressor(state);
	free(packed);
	return ret;
}

int pprof__choose(struct output_job *job, struct error *err)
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

int pprof__write(struct output_job *job, const char *path, struct error *err)
{
	struct call_graph graph = {};
	struct pprof pprof = { .graph = &graph, .base_names = job->target.base_names };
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
		pprof__encode(&pprof, job->binary);
		job->functions = pprof.functions.nr;
		job->undescribed = 100.0 * graph.unplaced / ((double)graph.unplaced + graph.placed);
		ret = write_gzipped(&pprof.out, path, err);
	}
	vec__exit(&pprof.out);
	strtab__exit(&pprof.strings);
	hashmap__exit(&pprof.functions);
	hashmap__exit(&pprof.locations);
	call_graph__exit(&graph);
	return ret;
}
