/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_HOLD_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_HOLD_H

/*
 * Sampling with the kernel's timer. A tick wakes the sampler on the CPU that the thread is running
 * on, so the sampler and then its worker hold the thread off that CPU. The thread sees only a
 * context switch, and its memory stays as it was when the tick sampled its registers.
 */

#include "util/record/lookahead/sampler/sampler.h"

/* The body of a sampler's thread. It returns when sampling is to end. */
void sampler__hold_threads(struct sampler *sampler);

#endif
