// SPDX-License-Identifier: GPL-2.0
/* Which method to record with, and what stands in for events that cannot be had. */
#include <elf.h>
#include <stdio.h>
#include <unistd.h>
#include "util/base/file.h"
#include "util/record/events/parse.h"
#include "util/record/events/vendor.h"
#include "util/record/lookahead/lookahead.h"
#include "util/record/method/method.h"
#include "util/record/plan/print.h"
#include "util/record/session/rings.h"

struct choice {
	struct sampling sampling;
	event_list typed;
	struct plan *plan;
	/* Look-ahead's source is opened into this. If it is NULL, only a plan is made. */
	struct source **lookahead;
	struct error refusal; /* If the user does not get what was asked for, this says why. */
};

static int choice__parse_events(struct choice *choice, struct error *err)
{
	struct sampling *sampling = &choice->sampling;

	vec__for_each(&sampling->request->events, text) {
		int ret = event_list__parse(&choice->typed, sampling->machine, *text, err);

		if (ret)
			return ret;
	}
	vec__for_each(&choice->typed, event)
		event->typed = true;
	return 0;
}

/* What replaces an event samples the same privilege levels. */
static void choice__take_levels(struct choice *choice)
{
	const struct event *first = choice->typed.v;

	if (!choice->typed.nr || !first->has_levels || first->attr.exclude_kernel)
		return;
	choice->sampling.kernel = choice->sampling.wants_kernel = true;
	choice->sampling.user = !first->attr.exclude_user;
}

static int choice__try_lookahead(struct choice *choice, struct error *err)
{
	const struct sampling *sampling = &choice->sampling;

	if (sampling->target->system_wide || sampling->kernel)
		return error__set(
			err, -EOPNOTSUPP,
			"it follows chosen tasks in user space, so not with -a, --kernel or :k");
	choice->plan->method = METHOD_LOOKAHEAD;
	if (choice->lookahead)
		return lookahead__open(choice->lookahead, sampling->machine, sampling->request,
				       sampling->target, err);
	return lookahead__plan(choice->plan, sampling->machine, sampling->request, sampling->target,
			       err);
}

/* After a failed attempt at @what, keep its reason. Returns @ret. */
static int choice__after(struct choice *choice, int ret, const char *what, struct error *err)
{
	if (!ret)
		return 0;
	plan__reset(choice->plan);
	plan__reason(choice->plan, "not %s: %s", what, err->msg);
	return ret;
}

static int choice__try_method(struct choice *choice, enum method method, struct error *err)
{
	int ret = method == METHOD_LOOKAHEAD ?
			  choice__try_lookahead(choice, err) :
			  plan__method(choice->plan, &choice->sampling, method, err);

	return choice__after(choice, ret, method_names[method], err);
}

static int choice__try_typed(struct choice *choice, const struct sampling *sampling,
			     u64 branch_type, struct error *err)
{
	int ret = plan__typed(choice->plan, sampling, &choice->typed, branch_type, err);

	return choice__after(choice, ret, branch_type ? "-e with branch stacks" : "-e", err);
}

static void choice__refuse(struct choice *choice, const struct error *why)
{
	if (!choice->refusal.code)
		choice->refusal = *why;
}

/* Branch stacks make the better profile, so an event gets them unasked where that costs nothing. */
static bool choice__try_unasked_stacks(struct choice *choice, struct error *err)
{
	struct sampling lossless = choice->sampling;

	lossless.strict = true;
	vec__for_each(&choice->typed, event)
		if (event->attr.precise_ip || !event->pmu || !event->pmu->core)
			return false;
	return !choice__try_typed(choice, &lossless, PERF_SAMPLE_BRANCH_ANY, err);
}

static int choice__use_typed(struct choice *choice, struct error *err)
{
	const struct sampling *sampling = &choice->sampling;
	enum method method = sampling->request->method;
	u64 type = sampling->branch_type;
	int ret;

	if (method == METHOD_LOOKAHEAD)
		return error__set(err, -EINVAL,
				  "look-ahead takes no event; leave out -e or --method");
	if (method == METHOD_LBR)
		return choice__try_typed(choice, sampling, type ?: PERF_SAMPLE_BRANCH_ANY, err);
	if (method == METHOD_AUTO && !type && choice__try_unasked_stacks(choice, err))
		return 0;
	if (method != METHOD_AUTO || !type)
		return choice__try_typed(choice, sampling, 0, err);
	ret = choice__try_typed(choice, sampling, type, err);
	/* Call chains matter less than the event does; a trace of branches matters more. */
	if (!ret || type != PERF_SAMPLE_BRANCH_CALL_STACK || sampling->strict)
		return ret;
	choice__refuse(choice, err);
	ret = choice__try_typed(choice, sampling, 0, err);
	if (ret)
		choice->refusal = *err;
	return ret;
}

static int choice__use_addresses(struct choice *choice, struct error *err)
{
	const struct sampling *sampling = &choice->sampling;

	if (choice->typed.nr && sampling->branch_type &&
	    !choice__try_typed(choice, sampling, 0, err))
		return 0;
	if (!choice__try_method(choice, METHOD_PRECISE, err))
		return 0;
	return choice__try_method(choice, METHOD_TIMER, err);
}

static bool is_32_bit(const char *path)
{
	unsigned char ident[EI_NIDENT] = {};
	int fd = file__open_regular(path, NULL);
	bool whole;

	if (fd < 0)
		return false;
	whole = read(fd, ident, sizeof(ident)) == sizeof(ident);
	close(fd);
	return whole && !memcmp(ident, ELFMAG, SELFMAG) && ident[EI_CLASS] == ELFCLASS32;
}

static int check_64_bit_tasks(const pid_list *tasks, struct error *err)
{
	char path[64];

	vec__for_each(tasks, id) {
		snprintf(path, sizeof(path), "/proc/%d/exe", *id);
		if (is_32_bit(path))
			return error__set(err, -ENOEXEC, "task %d runs a 32-bit program", *id);
	}
	return 0;
}

/* Look-ahead would open on a 32-bit program, and then drop every sample. */
static int check_64_bit(const struct target *target, struct error *err)
{
	char path[PATH_MAX];
	int ret;

	if (target__find_command(target, path) && is_32_bit(path))
		ret = error__set(err, -ENOEXEC, "%s is a 32-bit program", path);
	else
		ret = check_64_bit_tasks(&target->pids, err) ?:
							       check_64_bit_tasks(&target->tids, err);
	if (ret)
		error__append(err, ", and look-ahead follows only 64-bit code");
	return ret;
}

static int choice__use_best(struct choice *choice, struct error *err)
{
	const struct sampling *sampling = &choice->sampling;
	struct error lookahead;
	int ret;

	if (!choice__try_method(choice, METHOD_LBR, err))
		return 0;
	if (sampling->branch_type) {
		choice__refuse(choice, err);
		if (sampling->strict)
			return err->code;
	}
	/* Whoever asks for call chains gets them from the timer. */
	if (machine__vendor(sampling->machine)->spe_pmu &&
	    !(sampling->sample_type & PERF_SAMPLE_CALLCHAIN) &&
	    !choice__try_method(choice, METHOD_SPE, err))
		return 0;
	ret = check_64_bit(sampling->target, err) ?:
						    choice__try_method(choice, METHOD_LOOKAHEAD, err);
	if (!ret || (ret == -EINVAL && sampling->request->depth))
		return ret;
	if (ret == -EOPNOTSUPP)
		return choice__use_addresses(choice, err);

	/* Look-ahead is made for this case and something forbids it, so the user is told. */
	lookahead = *err;
	ret = choice__use_addresses(choice, err);
	if (ret)
		error__append(err, "; and not by look-ahead: %s", lookahead.msg);
	else
		plan__note(choice->plan, "not lookahead: %s", lookahead.msg);
	return ret;
}

/* Append the options that asked for events and branch stacks. */
static void choice__append_asked(const struct choice *choice, struct error *line)
{
	const struct record_request *request = choice->sampling.request;

	vec__for_each(&request->events, text)
		error__append(line, " -e %.200s", *text);
	if (request->branch_filter)
		error__append(line, " -j %.200s", request->branch_filter);
	else if (request->branch_any)
		error__append(line, " -b");
	else if (choice->sampling.branch_type)
		error__append(line, " --call-graph lbr");
}

static void choice__append_used(const struct choice *choice, struct error *line)
{
	const struct plan *plan = choice->plan;
	const struct plan_event *first = plan->events.v;

	error__append(line, "%s", method_names[plan->method]);
	if (plan->method == METHOD_LOOKAHEAD)
		return;
	error__append(line, " (");
	if (plan->method == METHOD_PRECISE)
		error__append(line,
			      "%s: ", machine__vendor(choice->sampling.machine)->precise_name);
	error__append(line, "%s", first->name);
	if (!first->attr.freq)
		error__append(line, ", period %llu", (unsigned long long)first->attr.sample_period);
	error__append(line, "%s)", first->all_tasks ? ", per CPU and filtered to the target" : "");
}

static void choice__tell_replacement(struct choice *choice)
{
	struct error line = {};

	if (choice->plan->method == METHOD_LOOKAHEAD && choice->sampling.request->call_graph &&
	    !choice->refusal.code)
		plan__warn(choice->plan, "look-ahead records no call chains; --method timer does");
	if (!choice->refusal.code)
		return;
	choice__append_used(choice, &line);
	error__append(&line, " in place of");
	choice__append_asked(choice, &line);
	plan__note(choice->plan, "using %s: %s", line.msg, choice->refusal.msg);
}

static int choice__fail_asked(const struct choice *choice, struct error *err)
{
	enum method method = choice->sampling.request->method;
	struct error asked = {};

	if (err->code == -ECANCELED)
		return err->code;
	if (method)
		error__append(&asked, " --method %s", method_names[method]);
	choice__append_asked(choice, &asked);
	error__prefix(err, "cannot record%s%s: ", *asked.msg ? " with" : "", asked.msg);
	return err->code;
}

static int choice__make(struct choice *choice, struct error *err)
{
	const struct sampling *sampling = &choice->sampling;
	enum method method = sampling->request->method;
	int ret;

	if (sampling->branch_type &&
	    (method == METHOD_PRECISE || method == METHOD_TIMER || method == METHOD_SPE))
		ret = error__set(err, -EINVAL, "that method has no branch stacks; leave one out");
	else if (choice->typed.nr)
		ret = choice__use_typed(choice, err);
	else
		ret = method ? choice__try_method(choice, method, err) :
			       choice__use_best(choice, err);

	if (ret && ret != -ECANCELED && choice->typed.nr && !method && !sampling->strict) {
		choice__refuse(choice, err);
		choice__take_levels(choice);
		ret = choice__use_best(choice, err);
	}
	if (ret)
		return choice__fail_asked(choice, err);
	choice__tell_replacement(choice);
	return 0;
}

static int choose(struct plan *plan, struct source **lookahead, const struct machine *machine,
		  const struct record_request *request, const struct target *target,
		  struct error *err)
{
	struct choice choice = { .plan = plan, .lookahead = lookahead };
	int ret = sampling__init(&choice.sampling, machine, request, target, err);

	ret = ret ?: choice__parse_events(&choice, err);
	ret = ret ?: choice__make(&choice, err);
	vec__exit(&choice.typed);
	return ret;
}

int method__plan(struct plan *plan, const struct machine *machine,
		 const struct record_request *request, const struct target *target,
		 struct error *err)
{
	return choose(plan, NULL, machine, request, target, err);
}

int method__open(struct source **out, const struct machine *machine,
		 const struct record_request *request, const struct target *target,
		 struct messages *messages, struct error *err)
{
	struct plan plan = {};
	int ret = choose(&plan, out, machine, request, target, err);

	if (!ret && plan.method != METHOD_LOOKAHEAD)
		return rings__open(out, &plan, target, request->pages, err);
	/* The look-ahead source has a plan of its own, which knows nothing of this choice. */
	plan__tell(&plan, messages);
	plan__exit(&plan);
	return ret;
}
