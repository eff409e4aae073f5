// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include "util/base/vec.h"
#include "util/optimize/race/interval.h"

/*
 * How many of the smallest sums of signed ranks, from 0 up, have a chance of at most @tail together.
 * @chances has room for each possible sum of @nr ranks, and is zeroed.
 */
static size_t count_rare_sums(double *chances, size_t nr, double tail)
{
	size_t rare = 0;

	chances[0] = 1;
	for (size_t rank = 1; rank <= nr; rank++)
		for (size_t sum = rank * (rank + 1) / 2 + 1; sum--;)
			chances[sum] = (chances[sum] + (sum >= rank ? chances[sum - rank] : 0)) / 2;
	while (tail >= chances[rare])
		tail -= chances[rare++];
	return rare;
}

static int compare_doubles(const void *a, const void *b)
{
	return compare(*(const double *)a, *(const double *)b);
}

void interval__estimate(struct interval *interval, const double *ratios, size_t nr,
			double confidence)
{
	size_t rare, total = nr * (nr + 1) / 2, at = 0;
	double *means = xcalloc(total + 1, sizeof(*means));

	rare = count_rare_sums(means, nr, (1 - confidence) / 2);
	for (size_t i = 0; i < nr; i++)
		for (size_t j = i; j < nr; j++)
			means[at++] = sqrt(ratios[i] * ratios[j]);
	qsort(means, total, sizeof(*means), compare_doubles);
	*interval = (struct interval){
		.value = sqrt(means[(total - 1) / 2] * means[total / 2]),
		.low = means[(rare ?: 1) - 1],
		.high = means[total - (rare ?: 1)],
		.pairs = nr,
		.is_valid = rare,
	};
	for (size_t i = 0; nr > 1 && i < nr; i++)
		interval->deviation = hypot(interval->deviation,
					    log(ratios[i] / interval->value) / sqrt(nr - 1));
	free(means);
}
