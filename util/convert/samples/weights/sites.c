// SPDX-License-Identifier: GPL-2.0
#include "util/convert/samples/weights/sites.h"

static int by_place(const void *left, const void *right)
{
	const struct batch_tick *a = left, *b = right;

	return compare(a->place, b->place) ?: compare(a->period, b->period);
}

void batch__list_sites(struct batch *batch, site_list *sites)
{
	double periods = 0;

	vec__sort(&batch->ticks, by_place);
	vec__for_each(&batch->ticks, tick)
		periods += tick->period;
	vec__for_each(&batch->ticks, tick) {
		if (!sites->nr || sites->v[sites->nr - 1].place != tick->place)
			vec__push(sites, { .place = tick->place });
		sites->v[sites->nr - 1].ticks += tick->period / periods * batch->ticks.nr;
	}
}
