// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include "util/optimize/intercept/archive.h"
#include "util/optimize/intercept/inputs.h"
#include "util/optimize/intercept/product.h"

static struct input *inputs__get(struct inputs *inputs, const char *path)
{
	size_t index = strtab__id(strtab__intern(&inputs->paths, path));

	if (index == inputs->files.nr)
		vec__push(&inputs->files, (struct input){});
	return &inputs->files.v[index];
}

static bool is_code_name(const char *path)
{
	return is_source_name(path) || is_header_name(path) || has_suffix(path, ":go:s:S:");
}

static int fail_changed(const char *path, const char *root, const char *how, struct error *err)
{
	return error__set(
		err, -ESTALE,
		"%s %s during the run, so the builds would not be of the same sources; run this again when the edit is done, or in a checkout of its own",
		path__below(path, root) ?: path, how);
}

/* Caches and the folders of version control change by themselves. */
static bool is_watched(const char *path, const char *root, bool is_compiled)
{
	const char *inside = path__below(path, root);

	if (is_code_name(path))
		return inside || is_compiled;
	if (inside)
		return *inside != '.' && !strstr(inside, "/.");
	return is_compiled && (path__below(path, "/usr") || has_suffix(path, ":a:o:so:"));
}

/* The build has read @path, when it had the key @key; with 0, that is not known. */
static int inputs__add(struct inputs *inputs, const struct session *session, const char *path,
		       u64 key, bool is_compiled, struct error *err)
{
	const char *root = session->header->root;
	struct input *input;
	struct stat st;

	if (!is_watched(path, root, is_compiled) ||
	    (*inputs->ours.str && path__below(path, inputs->ours.str)))
		return 0;
	input = inputs__get(inputs, path);
	input->is_compiled |= is_compiled;
	if (input->key || input->is_generated || stat(path, &st))
		return 0;
	if (key && key != file_key(&st) && !is_program(path))
		return fail_changed(path, root, "has changed", err);
	if (is_code_name(path) && is_compiled && inputs->since &&
	    date_of(st.st_ctim) >= inputs->since)
		return fail_changed(path, root, "was written", err);
	/* A static program, as Go's tools are, writes unseen. */
	input->is_generated = !is_code_name(path) && session__saw_written(session, &st);
	input->key = file_key(&st);
	if (path__below(path, root) || !path__below(path, "/usr"))
		input->digest = digest__of_file(path);
	return 0;
}

static int inputs__add_read(struct inputs *inputs, const struct session *session,
			    const struct journal *calls, struct error *err)
{
	int ret = 0;

	vec__for_each(&session->events, logged) {
		bool is_compiled = logged->event.position == IN_COMPILER ||
				   logged->event.position == IN_RUSTC;

		if (!ret && (logged->event.kind == EVENT_READ || logged->event.kind == EVENT_RUN))
			ret = inputs__add(inputs, session, logged->path, logged->event.key,
					  is_compiled, err);
	}
	/* Go, and a compiler in a cache's server, read their sources unseen. */
	vec__for_each(calls, call) {
		vec__for_each(call->toolchain.compiler == COMPILER_GO ? &call->objects :
									&call->sources,
			      path)
			ret = ret ?: inputs__add(inputs, session, *path, 0, true, err);
	}
	return ret;
}

int inputs__update(struct inputs *inputs, const struct session *session,
		   const struct journal *calls, bool is_build, struct error *err)
{
	const char *root = session->header->root;
	int ret = 0;

	/* When a test calls make, that renews lists of dependencies, but has no cause to edit code. */
	vec__for_each(&session->events, logged)
		if (logged->event.kind == EVENT_WRITE && is_watched(logged->path, root, true) &&
		    (is_build || !is_code_name(logged->path)))
			inputs__get(inputs, logged->path)->is_generated = true;
	vec__for_each(calls, call)
		vec__for_each(&call->output, output)
			inputs__get(inputs, *output)->is_generated = true;
	if (is_build) {
		ret = inputs__add_read(inputs, session, calls, err);
		inputs->since = inputs->since ?: session->header->start;
	}
	return ret ?: inputs__check(inputs, root, err);
}

int inputs__watch(struct inputs *inputs, const char *path, const char *root, u64 start,
		  u64 earlier_end, struct error *err)
{
	struct input *input = inputs__get(inputs, path);
	struct stat st;

	if (input->key || input->is_generated || stat(path, &st))
		return 0;
	if (date_of(st.st_ctim) > earlier_end && date_of(st.st_ctim) < start)
		return fail_changed(path, root, "was written", err);
	*input = (struct input){ file_key(&st), digest__of_file(path), true,
				 date_of(st.st_ctim) >= start };
	return 0;
}

int inputs__check(struct inputs *inputs, const char *root, struct error *err)
{
	for (size_t i = 0; i < inputs->files.nr; i++) {
		const char *path = inputs->paths.strings.v[i];
		struct input *input = &inputs->files.v[i];
		struct stat st;

		if (!input->key || input->is_generated)
			continue;
		if (stat(path, &st)) {
			if (is_code_name(path) && input->is_compiled)
				return fail_changed(path, root, "was removed", err);
			continue;
		}
		if (input->key != file_key(&st) && digest__of_file(path) != input->digest)
			return fail_changed(path, root, "has changed", err);
		input->key = file_key(&st);
	}
	return 0;
}

int inputs__save(const struct inputs *inputs, const char *path, struct error *err)
{
	struct texts list = {};
	int ret;

	for (size_t i = 0; i < inputs->files.nr; i++) {
		const struct input *input = &inputs->files.v[i];

		texts__add(&list, "%" PRIx64 " %" PRIx64 " %d %d%s", input->key, input->digest,
			   input->is_compiled, input->is_generated, inputs->paths.strings.v[i]);
	}
	ret = path__write_list(path, &list, err);
	texts__exit(&list);
	return ret;
}

bool inputs__load(struct inputs *inputs, const char *path)
{
	struct texts list = {};
	bool exists = path__read_list(path, &list);

	vec__for_each(&list, line) {
		char *at = *line;
		struct input input = { .key = strtoull(at, &at, 16) };

		input.digest = strtoull(at, &at, 16);
		input.is_compiled = strtoul(at, &at, 10);
		input.is_generated = strtoul(at, &at, 10);
		*inputs__get(inputs, at) = input;
	}
	texts__exit(&list);
	return exists;
}

void inputs__exit(struct inputs *inputs)
{
	strtab__exit(&inputs->paths);
	vec__exit(&inputs->files);
	inputs->since = 0;
}
