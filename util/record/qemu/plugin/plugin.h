/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_QEMU_PLUGIN_PLUGIN_H
#define AUTOFDO_UTIL_RECORD_QEMU_PLUGIN_PLUGIN_H

#include <stdbool.h>
#include "util/record/qemu/plugin/qemu-api.h"
#include "util/record/qemu/protocol.h"

/*
 * This library is preloaded into the recorded command and its descendants. In one that is QEMU,
 * launch.c adds the library to the command line as a plugin, and trace.c is that plugin.
 */

extern struct qemu_settings settings;

/* Send @packet, with @size bytes after its head. Returns false once the recording is over. */
bool recorder__send(const struct qemu_packet *packet, size_t size);

#endif
