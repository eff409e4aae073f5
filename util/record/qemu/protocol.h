/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_RECORD_QEMU_PROTOCOL_H
#define AUTOFDO_UTIL_RECORD_QEMU_PROTOCOL_H

#include <stddef.h>
#include <stdint.h>
#include <sys/un.h>

/* This is what the recorder and its plugin in QEMU tell each other. */

/* This variable holds the bytes of a struct qemu_settings, in hex. */
#define QEMU_SETTINGS_VARIABLE "PERF_AUTOFDO_QEMU"
#define QEMU_STACK_DEPTH 32
#define QEMU_PAGE_SIZE 4096

/* The addresses are those of vmlinux, before KASLR. */
struct qemu_settings {
	uint64_t text, end; /* The kernel's image lies between these. */
	uint64_t start_kernel;
	uint64_t trigger; /* Sampling starts when the guest first gets here. */
	uint64_t panic; /* This is 0 if the kernel has no such function. */
	uint64_t build_id_address;
	uint32_t period; /* A sample is taken after this many taken branches, on average. */
	uint8_t build_id_size;
	uint8_t build_id[20];
	uint8_t socket_name_size;
	char socket_name[14]; /* Each QEMU connects to this abstract socket of packets. */
};

enum qemu_packet_type {
	QEMU_REFUSED, /* This QEMU cannot be recorded, for the reason in ->text. */
	QEMU_BOOTED, /* The kernel has started, ->address bytes above its place in vmlinux. */
	QEMU_OTHER_KERNEL, /* The guest runs another kernel than that of the settings. */
	QEMU_PANIC,
	QEMU_PAGE, /* Code outside the kernel's image is about to run in the page at ->address. */
	QEMU_STACK,
};

/* A packet ends after the member of the union that its type uses. */
struct qemu_packet {
	uint32_t type, cpu;
	uint64_t address;
	union {
		char text[512];
		uint8_t page[QEMU_PAGE_SIZE];
		struct qemu_branch {
			uint64_t from, to;
		} stack[QEMU_STACK_DEPTH]; /* The newest branch comes first. */
	};
};

#define QEMU_PACKET_HEAD offsetof(struct qemu_packet, page)

#endif
