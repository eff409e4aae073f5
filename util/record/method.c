// SPDX-License-Identifier: GPL-2.0
#include "util/base/debug.h"
#include "util/lookahead/lookahead.h"
#include "util/record/method.h"
#include "util/record/rings.h"

int method__open(struct source **out, const struct machine *machine,
		 const struct record_request *request, const struct target *target,
		 struct error *err)
{
	struct plan plan = {};
	int ret;

	if (request->method == METHOD_LOOKAHEAD)
		return lookahead__open(out, machine, request, target, err);
	ret = plan__record(&plan, machine, request, request->method ?: METHOD_TIMER, target, err);
	if (ret) {
		plan__exit(&plan);
		return ret;
	}
	return rings__open(out, &plan, target, request->pages, err);
}
