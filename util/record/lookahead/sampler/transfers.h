/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_TRANSFERS_H
#define AUTOFDO_UTIL_RECORD_LOOKAHEAD_SAMPLER_TRANSFERS_H

/*
 * A request to stop makes a blocking transfer return what it has moved so far. The stopped thread is
 * then made to call again for the rest, and is given the sum as its result.
 */

#include "arch/model.h"

/* A transfer that a stop cut short, and that is being finished on the thread's behalf. */
struct transfer {
	struct model_call call; /* as the thread made it; its ->result is the sum so far */
	bool takes_descriptors; /* It is a recvmsg() on a Unix socket, with room for control data. */
	bool is_peeking; /* The call that is under way only looks at the next bytes. */
};

/* If the stop cut a blocking transfer short, make the thread call for the rest, and return true. */
bool transfer__begin(struct transfer *transfer, const struct arch_model_ops *ops, pid_t tid);
/* Call this at each system call stop that follows. Returns false once transfer__end() is due. */
bool transfer__continue(struct transfer *transfer, const struct arch_model_ops *ops, pid_t tid);
/* Put the registers back, with all that was moved as the call's result. */
void transfer__end(const struct transfer *transfer, const struct arch_model_ops *ops, pid_t tid);

#endif
