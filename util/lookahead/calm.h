/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_LOOKAHEAD_CALM_H
#define AUTOFDO_UTIL_LOOKAHEAD_CALM_H

#include "util/lookahead/task.h"

/*
 * Watch a thread that was not caught at a tick, for under a millisecond. True if it is then
 * runnable, and unlikely to be in a write that a stop would cut short.
 */
bool calm__wait(struct task *task);

#endif
