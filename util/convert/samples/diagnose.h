/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_SAMPLES_DIAGNOSE_H
#define AUTOFDO_UTIL_CONVERT_SAMPLES_DIAGNOSE_H

#include "util/base/messages.h"
#include "util/convert/samples/totals.h"

/*
 * This says what is wrong with some recordings. It adds a warning for each fault, and a note,
 * without its full stop, for each kind of record that is normally discarded.
 */
void totals__diagnose(const struct totals *totals, struct messages *to);

#endif
