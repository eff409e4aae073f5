// SPDX-License-Identifier: GPL-2.0
/* The pprof reader. What it accepts must be shown, added up, and read back with the same weight. */
#include "util/base/bytes.h"
#include "util/profile/pprof.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct pprof pprof = {}, sum = {}, again = {};
	struct profile profile = {};
	struct bytes written = {};

	if (pprof__parse(&pprof, "input", data, size, NULL))
		return 0;
	pprof__to_profile(&pprof, &profile);
	if (!pprof__matches(data, size) || pprof__add(&sum, &pprof, "input", 1, NULL))
		abort();
	pprof__encode(&sum, &written);
	if (pprof__parse(&again, "sum", written.v, written.nr, NULL) ||
	    pprof__weight(&again) != pprof__weight(&pprof))
		abort();
	vec__exit(&written);
	profile__exit(&profile);
	pprof__exit(&again);
	pprof__exit(&sum);
	pprof__exit(&pprof);
	return 0;
}
