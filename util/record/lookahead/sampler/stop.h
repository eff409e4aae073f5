/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_STOP_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_STOP_H

/*
 * Sampling where perf_event_open is denied. Registers then come only from a brief ptrace stop, and
 * we write the records of tasks and mappings ourselves. A thread is left alone at moments when a
 * stop could have an effect that calls.h cannot undo.
 */

#include "util/record/lookahead/sampler/sampler.h"

/* The body of a sampler's thread. It returns when sampling is to end. */
void sampler__stop_threads(struct sampler *sampler);

#endif
