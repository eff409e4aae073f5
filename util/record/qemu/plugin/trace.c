// SPDX-License-Identifier: GPL-2.0
/*
 * QEMU translates the guest's code in blocks that end at each branch. Where a block does not start
 * at the end of the one before, a branch was taken. Only the kernel's blocks are instrumented.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>
#include "util/record/qemu/plugin/plugin.h"

#define MAX_CPUS 4096
/* On x86-64 and arm64, the addresses of the kernel's code have these bits set. */
#define KERNEL_BITS 0xffff000000000000ULL
/* KASLR moves the kernel by a multiple of this. */
#define KASLR_UNIT 0x10000
/* A few hundred blocks run before start_kernel(), so after this many the kernel is another. */
#define MAX_UNKNOWN_BLOCKS 5000
#define REMEMBERED_PAGES 4096

/* This is all that is known of a block when it runs. It fits in a callback's argument. */
union block {
	struct {
		uint64_t start : 48; /* KERNEL_BITS are left out. */
		uint64_t last_offset : 12; /* A block's instructions start within one page. */
		uint64_t last_size : 4;
	};
	void *data;
};

static struct cpu {
	uint64_t last, end; /* These are the previous block's last instruction, and its end. */
	int64_t countdown; /* The next sample ends after this many taken branches. */
	uint64_t random;
	bool wanted; /* That sample has begun since the start of sampling. */
	struct qemu_branch stack[QEMU_STACK_DEPTH];
} __attribute__((aligned(1024))) cpus[MAX_CPUS];

static atomic_bool sampling;

/* The CPUs translate code at the same time, so the lock guards all of this. */
static struct {
	pthread_mutex_t lock;
	int memory; /* This is /proc/self/mem, where a wrong guess of an address is no crash. */
	bool booted;
	uint64_t slide, unknown_blocks;
	uint64_t page_sums[REMEMBERED_PAGES];
} guest = { .lock = PTHREAD_MUTEX_INITIALIZER };

static __attribute__((noinline)) void take_sample(struct cpu *cpu)
{
	struct qemu_packet packet;

	/* A fixed period could keep step with a loop of the guest's. */
	cpu->random = cpu->random * 6364136223846793005ULL + 1442695040888963407ULL;
	cpu->countdown = QEMU_STACK_DEPTH +
			 (cpu->random >> 32) % (2 * (settings.period - QEMU_STACK_DEPTH) + 1);
	if (!cpu->wanted)
		return;
	packet.type = QEMU_STACK;
	packet.cpu = cpu - cpus;
	packet.address = 0;
	memcpy(packet.stack, cpu->stack, sizeof(packet.stack));
	if (!recorder__send(&packet, sizeof(packet.stack)))
		sampling = false;
}

static __attribute__((noinline)) void keep_branch(struct cpu *cpu, uint64_t from, uint64_t to)
{
	if (cpu->countdown == QEMU_STACK_DEPTH - 1)
		cpu->wanted = sampling;
	if (cpu->countdown >= 0)
		cpu->stack[cpu->countdown] = (struct qemu_branch){ from, to };
	if (cpu->countdown <= 0)
		take_sample(cpu);
}

static void on_execution(unsigned int index, void *data)
{
	const union block block = { .data = data };
	const uint64_t start = block.start | KERNEL_BITS;
	struct cpu *cpu = &cpus[index % MAX_CPUS];
	const uint64_t from = cpu->last;
	/* QEMU runs a string instruction with a REP prefix as a loop, which is no branch. */
	const int64_t taken = (start != cpu->end) & (start != from);

	cpu->last = start + block.last_offset;
	cpu->end = cpu->last + block.last_size;
	/* The host could not predict a test of @taken, so between samples there is none. */
	cpu->countdown -= taken;
	if (__builtin_expect(cpu->countdown < QEMU_STACK_DEPTH, 0) && taken)
		keep_branch(cpu, from, start);
}

/*
 * The kernel's image is contiguous in RAM. So if the code at @host is start_kernel(), the build id
 * lies as far from it as in vmlinux.
 */
static bool is_start_kernel(uint64_t address, const uint8_t *host)
{
	uint64_t place = (uintptr_t)host + (settings.build_id_address - settings.start_kernel);
	uint8_t id[sizeof(settings.build_id)];

	return (address - settings.start_kernel) % KASLR_UNIT == 0 &&
	       pread(guest.memory, id, settings.build_id_size, place) == settings.build_id_size &&
	       !memcmp(id, settings.build_id, settings.build_id_size);
}

static void note_boot(uint64_t slide)
{
	guest.booted = true;
	guest.slide = slide;
	memset(guest.page_sums, 0, sizeof(guest.page_sums));
	sampling = false;
	recorder__send(&(struct qemu_packet){ .type = QEMU_BOOTED, .address = slide }, 0);
}

/* The recorder tells a module by its code. A page is sent again if another module takes its place. */
static void note_page(uint64_t address, const uint8_t *host)
{
	struct qemu_packet packet = { .type = QEMU_PAGE,
				      .address = address & -(uint64_t)QEMU_PAGE_SIZE };
	uint64_t *known = &guest.page_sums[address / QEMU_PAGE_SIZE % REMEMBERED_PAGES];
	uint64_t sum = packet.address, word;

	memcpy(packet.page, host - address % QEMU_PAGE_SIZE, QEMU_PAGE_SIZE);
	for (size_t at = 0; at < QEMU_PAGE_SIZE; at += sizeof(word)) {
		memcpy(&word, packet.page + at, sizeof(word));
		sum = (sum ^ sum >> 32 ^ word) * 0x9e3779b97f4a7c15ULL;
	}
	if (*known != sum)
		recorder__send(&packet, sizeof(packet.page));
	*known = sum;
}

/* QEMU translates a block just before it first runs. */
static void note_block(uint64_t address, const uint8_t *host)
{
	if (is_start_kernel(address, host))
		note_boot(address - settings.start_kernel);
	if (!guest.booted) {
		if (++guest.unknown_blocks == MAX_UNKNOWN_BLOCKS)
			recorder__send(&(struct qemu_packet){ .type = QEMU_OTHER_KERNEL }, 0);
	} else if (address - guest.slide == settings.trigger) {
		sampling = true;
	} else if (address - guest.slide == settings.panic) {
		recorder__send(&(struct qemu_packet){ .type = QEMU_PANIC }, 0);
	} else if (address - guest.slide - settings.text >= settings.end - settings.text) {
		note_page(address, host);
	}
}

static void on_translation(struct qemu_plugin_tb *tb, void *data __attribute__((unused)))
{
	const struct qemu_plugin_insn *first = qemu_plugin_tb_get_insn(tb, 0);
	const struct qemu_plugin_insn *last =
		qemu_plugin_tb_get_insn(tb, qemu_plugin_tb_n_insns(tb) - 1);
	uint64_t start = first ? qemu_plugin_insn_vaddr(first) : 0;
	const uint8_t *host;
	union block block;

	if (start < KERNEL_BITS)
		return;
	host = qemu_plugin_insn_haddr(first);
	pthread_mutex_lock(&guest.lock);
	if (host)
		note_block(start, host);
	pthread_mutex_unlock(&guest.lock);

	block.start = start;
	block.last_offset = qemu_plugin_insn_vaddr(last) - start;
	block.last_size = qemu_plugin_insn_size(last);
	qemu_plugin_register_vcpu_tb_exec_cb(tb, on_execution, QEMU_CALLBACK_NO_REGS, block.data);
}

static void on_translation_with_id(uint64_t id __attribute__((unused)), struct qemu_plugin_tb *tb)
{
	on_translation(tb, NULL);
}

int qemu_plugin_install(uint64_t id, const void *info __attribute__((unused)),
			int argc __attribute__((unused)), char **argv __attribute__((unused)))
{
	guest.memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
	if (guest.memory < 0)
		return -1;
	qemu_plugin_register_vcpu_tb_trans_cb(id,
					      qemu_plugin_version >= QEMU_API_WITH_DATA ?
						      (void (*)(void))on_translation :
						      (void (*)(void))on_translation_with_id,
					      NULL);
	return 0;
}
