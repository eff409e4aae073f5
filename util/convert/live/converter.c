// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include "util/base/debug.h"
#include "util/base/socket.h"
#include "util/convert/live/background.h"
#include "util/convert/live/converter.h"
#include "util/convert/live/outputs.h"
#include "util/convert/live/preflight.h"
#include "util/convert/privileges.h"

#define MAX_TEXT (64 << 20)
/* As the answer to PACKET_CHECK, this means that nothing is to be converted here. */
#define CHECK_RECORD_ONLY 1

enum packet_type {
	/* The recorder sends these. All but PACKET_PART are answered by a PACKET_DONE. */
	PACKET_CHECK,
	PACKET_PART, /* The text is the path of a finished part. */
	PACKET_ROUND, /* The number counts the samples so far. The answer says if they are enough. */
	PACKET_FINISH, /* The text is the recording's path, or empty if it came in parts. */
	/* The child sends these. */
	PACKET_MESSAGE, /* The number is 1 for a warning, and 0 for a note. */
	PACKET_JSON,
	PACKET_DONE, /* The number is the result. If that is negative, the text is the error. */
};

/* A text of @size bytes follows this header. */
struct packet {
	u32 type, size;
	s64 number;
};

static void packet__send(int fd, enum packet_type type, s64 number, const char *text)
{
	struct packet packet = { type, strlen(text), number };

	if (socket__send(fd, &packet, sizeof(packet)))
		socket__send(fd, text, packet.size);
}

/* Return the packet's text, which the caller frees, or NULL if the other process is gone. */
static char *packet__receive(int fd, struct packet *packet)
{
	char *text;

	if (!socket__receive(fd, packet, sizeof(*packet)) || packet->size > MAX_TEXT)
		return NULL;
	text = xcalloc(1, packet->size + 1);
	if (socket__receive(fd, text, packet->size))
		return text;
	free(text);
	return NULL;
}

static bool converter__is_live(const struct converter *converter)
{
	return converter->until_enough || converter->recorder->switch_output.enabled;
}

static bool converter__reads_binaries(const struct converter *converter)
{
	return !converter->no_profile || converter->until_enough;
}

/* A service runs stripped, and its recording is converted elsewhere, unless a profile is asked for. */
static int child__tell_of_bare_target(const struct converter *converter, const struct error *why)
{
	const struct convert_options *opts = converter->opts;

	if (!target__attaches(&converter->recorder->target) || opts->output || opts->format ||
	    converter__is_live(converter)) {
		messages__warn(
			opts->messages,
			"%s, so this recording may give no profile; build with -g, which does not slow the program, or install its debug file, or name the unstripped file with --binary",
			why->msg);
		return 0;
	}
	messages__note(
		opts->messages,
		"%s, so only the recording is written. Give it to 'perf autofdo optimize --profile' or 'convert', with --symbols and the folder from 'build --symbols'.",
		why->msg);
	return CHECK_RECORD_ONLY;
}

static int child__check(struct converter *converter, struct background *bg, struct error *err)
{
	const struct convert_options *opts = converter->opts;
	int ret = 0;

	if (converter__reads_binaries(converter)) {
		bg->opts = opts;
		if (opts->binaries.nr || opts->symbols)
			ret = preflight__check_binaries(opts, err);
		else if (preflight__lacks_debuginfo(&converter->recorder->target, opts, err))
			ret = child__tell_of_bare_target(converter, err);
	}
	if ((ret == -ENOENT || ret == -ENODATA) && converter->recorder->workload.argv)
		error__append(err,
			      "; if the command builds it, give --no-profile and convert later");
	if (ret)
		return ret;
	return converter__is_live(converter) ? background__start(bg, err) : 0;
}

static void child__warn_of_failure(struct converter *converter, struct background *bg)
{
	struct error err;

	if (background__take_failure(bg, &err))
		messages__warn(converter->opts->messages, "%s", err.msg);
}

static bool child__has_enough(struct converter *converter, struct background *bg, u64 samples)
{
	const struct recorder *recorder = converter->recorder;

	child__warn_of_failure(converter, bg);
	if (!converter->until_enough)
		return false;
	if (!recorder->switch_output.enabled)
		background__judge(bg, recorder->file.path, samples);
	return background__has_enough(bg);
}

static int child__finish(struct converter *converter, struct background *bg, const char *path)
{
	struct json json = { .depth = 1, .comma = true };
	char *members;
	size_t size;
	int status;

	if (converter__is_live(converter)) {
		background__finish(bg);
		child__warn_of_failure(converter, bg);
	}
	if (converter->no_profile)
		return 0;
	if (*path)
		vec__push(&converter->opts->inputs, path);
	json.fp = xopen_memstream(&members, &size);
	status = converter->conclude(&bg->conversion, converter->opts, &json);
	xclose_memstream(json.fp);
	packet__send(converter->socket, PACKET_JSON, 0, members);
	free(members);
	return status;
}

static __noreturn void child__main(struct converter *converter)
{
	struct privileges kept = privileges__for_conversion(converter->opts);
	struct background bg = { .max_parts = converter->max_parts };
	struct messages *messages = converter->opts->messages;
	struct recorder *recorder = converter->recorder;
	size_t nr_sent = messages->list.nr;
	struct packet packet;
	struct error err;
	char *text;
	int failure;

	prctl(PR_SET_NAME, "autofdo-convert");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	privileges__close_descriptors(converter->socket);
	/* All our processes descend from the front one, which may be a child of the target. */
	recorder->target.helper = recorder->signals.front;
	kept.recording = recorder->file.path;
	kept.reads_processes |= target__attaches(&recorder->target);
	failure = privileges__drop(&kept, &err);

	while ((text = packet__receive(converter->socket, &packet))) {
		int ret;

		if (failure)
			ret = failure;
		else if (packet.type == PACKET_CHECK)
			ret = child__check(converter, &bg, &err);
		else if (packet.type == PACKET_ROUND)
			ret = child__has_enough(converter, &bg, packet.number);
		else if (packet.type == PACKET_FINISH)
			ret = child__finish(converter, &bg, text);
		else {
			background__add_part(&bg, text);
			free(text);
			continue;
		}
		for (; nr_sent < messages->list.nr; nr_sent++)
			packet__send(converter->socket, PACKET_MESSAGE,
				     messages->list.v[nr_sent].is_warning,
				     messages->list.v[nr_sent].text);
		packet__send(converter->socket, PACKET_DONE, ret, ret < 0 ? err.msg : "");
		free(text);
	}
	background__exit(&bg);
	_exit(0);
}

static int converter__start(struct converter *converter, struct error *err)
{
	pid_t pid = socket__fork(&converter->socket);

	if (pid < 0)
		return error__set(
			err, pid,
			"cannot start a process to convert in: %m; raise the limits on processes and open files (ulimit -u, -n)");
	if (!pid)
		child__main(converter);
	converter->pid = converter->recorder->target.helper = pid;
	return 0;
}

static void converter__stop(struct converter *converter)
{
	if (!converter->pid)
		return;
	shutdown(converter->socket, SHUT_RDWR);
	close(converter->socket);
	waitpid(converter->pid, NULL, 0);
	converter->pid = converter->recorder->target.helper = 0;
}

/* Wait for the next PACKET_DONE and return its number, or return -EPIPE if the child has died. */
static int converter__await(struct converter *converter, struct error *err)
{
	struct packet packet;
	char *text;

	while ((text = packet__receive(converter->socket, &packet))) {
		if (packet.type == PACKET_MESSAGE) {
			vec__push(&converter->opts->messages->list, { packet.number, text });
			continue;
		}
		if (packet.type == PACKET_JSON)
			strbuf__addf(&converter->json, "%s", text);
		else if (packet.number < 0)
			error__format(err, packet.number, "%s", text);
		free(text);
		if (packet.type == PACKET_DONE)
			return packet.number;
	}
	converter->died = true;
	return error__set(err, -EPIPE, "the process that converts has died");
}

static void converter__take_part(void *ctx, const char *path)
{
	struct converter *converter = ctx;

	pr_info("finished %s", path);
	if (!converter->died)
		packet__send(converter->socket, PACKET_PART, 0, path);
}

/* The recorder must not wait, so a round's answer is read in a later round. */
static bool converter__end_round(void *ctx)
{
	struct converter *converter = ctx;
	struct pollfd answer = { converter->socket, POLLIN, 0 };
	struct messages *messages = converter->opts->messages;
	struct error err;
	int ret = 0;

	if (converter->died || (converter->awaits_verdict && poll(&answer, 1, 0) <= 0))
		return false;
	if (converter->awaits_verdict)
		ret = converter__await(converter, &err);
	converter->awaits_verdict = !ret;
	if (ret < 0)
		messages__warn(
			messages,
			"%s; recording goes on, but nothing is converted and no part is deleted",
			err.msg);
	else if (ret)
		messages__note(messages, "there is enough data, so recording stops here");
	else
		packet__send(converter->socket, PACKET_ROUND, converter->recorder->rec.samples, "");
	return ret > 0;
}

int converter__prepare(struct converter *converter, struct error *err)
{
	static const struct recorder_hooks hooks = { converter__take_part, converter__end_round };
	struct recorder *recorder = converter->recorder;
	const char *option = converter->until_enough ? "--until-enough" : "--switch-output";
	bool live = converter__is_live(converter);
	int ret = outputs__check_recording(recorder->file.path, live ? option : NULL,
					   !converter->no_profile, err);

	if (!ret && !converter->no_profile)
		ret = outputs__check_profile(recorder->file.path, converter->opts, err);
	if (ret || (!live && converter->no_profile))
		return ret;

	converter->opts->judge_only = converter->no_profile;
	ret = converter__start(converter, err);
	if (ret)
		return ret;
	packet__send(converter->socket, PACKET_CHECK, 0, "");
	ret = converter__await(converter, err);
	if (ret == CHECK_RECORD_ONLY) {
		converter->no_profile = true;
		ret = 0;
	}
	if (live) {
		recorder->hooks = &hooks;
		recorder->hooks_ctx = converter;
	} else {
		converter__stop(converter);
	}
	return ret;
}

int converter__finish(struct converter *converter, struct error *err)
{
	const struct recorder *recorder = converter->recorder;
	int ret = 0;

	if (converter->awaits_verdict)
		converter__await(converter, err);
	if (!converter->pid && converter->no_profile)
		return 0;
	if (!converter->pid)
		ret = converter__start(converter, err);
	if (!ret) {
		packet__send(converter->socket, PACKET_FINISH, 0,
			     recorder->nr_parts ? "" : recorder->file.path);
		ret = converter__await(converter, err);
	}
	converter__stop(converter);
	if (ret < 0)
		error__append(err,
			      "; the recording is whole, and 'perf autofdo convert' can use it");
	return ret;
}

void converter__exit(struct converter *converter)
{
	converter__stop(converter);
	strbuf__exit(&converter->json);
}
