// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdarg.h>
#include "builtin/convert.h"
#include "util/base/quote.h"
#include "util/convert/samples/diagnose.h"
#include "util/convert/samples/event-choice.h"

#define LISTED_BINARIES 20

static const struct {
	const char *key, *words;
} contents[] = {
	[EVENT_ADDRESSES] = { "addresses", "addresses" },
	[EVENT_SOME_BRANCHES] = { "filtered", "filtered branch stacks" },
	[EVENT_SINGLE_BRANCHES] = { "spe", "single branches from Arm SPE" },
	[EVENT_BRANCHES] = { "branches", "branch stacks" },
	[EVENT_LOOKAHEAD] = { "lookahead", "branch stacks from look-ahead" },
};

/* One line, in which the recording's text cannot steer the terminal. */
static __printf(1, 2) void print_line(const char *fmt, ...)
{
	char line[8192];
	va_list args;

	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);
	quote__terminal(stdout, line);
	putchar('\n');
}

static void print_input(const struct totals_input *input)
{
	const struct datafile *rec = &input->rec;

	print_line("%s: %" PRIu64 " samples, %" PRIu64 " branch entries, %" PRIu64 " lost",
		   rec->path, rec->samples, rec->branches, rec->lost);
	if (rec->arch)
		print_line("Recorded on %s, Linux %s%s%s", rec->arch, rec->kernel ?: "(unknown)",
			   rec->cpu && *rec->cpu ? ", " : "", rec->cpu ?: "");
	printf("\n%12s  event\n", "samples");
	for (size_t i = 0; i < rec->events.nr; i++) {
		const struct recorded_event *event = &rec->events.v[i];

		if (event->samples)
			print_line("%12" PRIu64 "  %s (%s%s)", event->samples, event->name,
				   contents[event__gives(event)].words,
				   input->chosen[i] ? "; convert uses these" : "");
		else
			print_line("%12d  %s", 0, event->name);
	}
	putchar('\n');
}

static void print_share(const struct totals *totals, u64 samples, const char *id, const char *what)
{
	if (samples)
		print_line("%12" PRIu64 " %6.1f%%  %-16.16s  %s", samples,
			   100.0 * samples / totals->samples, id, what);
}

static void print_text(const struct totals *totals, const struct messages *messages)
{
	u64 unlisted = 0, unplaced = totals->samples;
	char id[BUILD_ID_TEXT_SIZE];

	vec__for_each(&totals->inputs, input)
		print_input(input);
	printf("%12s %7s  %-16s  binary\n", "samples", "share", "build id");
	vec__for_each(&totals->binaries, binary) {
		const struct image *image = &binary->image;

		unplaced -= binary->hits.all;
		if (binary - totals->binaries.v >= LISTED_BINARIES && !verbose)
			unlisted += binary->hits.all;
		else
			print_share(totals, binary->hits.all,
				    image->id.size ? build_id__text(&image->id, id) : "none",
				    image->path);
	}
	print_share(totals, unlisted, "", "(other binaries; -v lists them)");
	print_share(totals, unplaced, "", "(no mapping)");
	if (messages->list.nr)
		putchar('\n');
	vec__for_each(&messages->list, message)
		print_line("%s: %s", message->is_warning ? "Problem" : "Note", message->text);
}

static void json_events(struct json *json, const struct totals_input *input)
{
	for (size_t i = 0; i < input->rec.events.nr; i++) {
		const struct recorded_event *event = &input->rec.events.v[i];

		json__begin_object(json, NULL);
		json__string(json, "input", input->rec.path);
		json__string(json, "name", event->name);
		json__string(json, "content", contents[event__gives(event)].key);
		json__u64(json, "samples", event->samples);
		json__u64(json, "branches", event->branches);
		json__bool(json, "chosen", input->chosen[i]);
		json__end_object(json);
	}
}

static void print_json(const struct totals *totals, const struct messages *messages)
{
	struct json json = { .fp = stdout };
	char id[BUILD_ID_TEXT_SIZE];

	json__begin_object(&json, NULL);
	json__u64(&json, "samples", totals->samples);
	json__u64(&json, "branches", totals->branches);
	json__u64(&json, "lost", totals->lost);
	json__u64(&json, "unmapped", totals->discards.unmapped);
	json__u64(&json, "misattributed", totals->misattributed);
	json__u64(&json, "kernel_entries", totals->discards.crossing);

	json__begin_array(&json, "events");
	vec__for_each(&totals->inputs, input)
		json_events(&json, input);
	json__end_array(&json);

	json__begin_array(&json, "binaries");
	vec__for_each(&totals->binaries, binary) {
		const struct image *image = &binary->image;

		json__begin_object(&json, NULL);
		json__string(&json, "path", image->path);
		json__string(&json, "build_id",
			     image->id.size ? build_id__text(&image->id, id) : NULL);
		json__u64(&json, "samples", binary->hits.all);
		json__end_object(&json);
	}
	json__end_array(&json);

	json__begin_array(&json, "problems");
	vec__for_each(&messages->list, message)
		if (message->is_warning)
			json__string(&json, NULL, message->text);
	json__end_array(&json);
	messages__json(messages, &json);
	json__end_object(&json);
}

static int by_all_samples(const void *left, const void *right)
{
	const struct sampled_binary *a = left, *b = right;

	return compare(b->hits.all, a->hits.all) ?: strcmp(a->image.path, b->image.path);
}

int cmd_inspect(int argc, const char **argv)
{
	static const char *const usage[] = { "perf autofdo inspect [OPTIONS]", NULL };
	struct convert_options opts = {};
	struct totals_request request;
	struct messages messages = {};
	struct totals totals = {};
	bool as_json = false;
	const struct option options[] = {
		OPT_CONVERT_INPUT(&opts),
		OPT_BOOLEAN(0, "json", &as_json, "print JSON"),
		OPTS_VERBOSITY(),
		OPT_END(),
	};
	struct error err;
	int ret;

	if (parse_options(argc, argv, options, usage, 0))
		usage_with_options_msg(usage, options, "name a recording with -i: '-i %s'",
				       argv[0]);

	request = (struct totals_request){ .paths = opts.inputs.v, .nr_paths = opts.inputs.nr };
	ret = totals__read(&totals, &request, &err);
	if (!ret) {
		vec__sort(&totals.binaries, by_all_samples);
		totals__diagnose(&totals, &messages);
		(as_json ? print_json : print_text)(&totals, &messages);
	}
	messages__exit(&messages);
	totals__exit(&totals);
	vec__exit(&opts.inputs);
	return ret ? builtin__fail(&err) : 0;
}
