/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_OPTIMIZE_OPTIMIZE_H
#define AUTOFDO_UTIL_OPTIMIZE_OPTIMIZE_H

#include "util/optimize/race/outcome.h"
#include "util/optimize/stages/request.h"

/*
 * This is `optimize`: build, record, rebuild, test and race, in the current folder. It leaves the
 * winner built there.
 */

/* Fail unless @folder can take a result without the loss of a file that is not ours. */
int optimize__check_folder(const char *folder, struct error *err);
/*
 * After a failure the result's folder is as it was. Unless a signal other than SIGINT was the cause,
 * the plain build has then been made again. Call outcome__exit() whatever the result.
 */
int optimize__run(const struct optimize_request *request, struct outcome *outcome,
		  struct error *err);

#endif
