/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_TESTS_SIM_SIM_H
#define AUTOFDO_TESTS_SIM_SIM_H

/*
 * A preloaded library that stands in for the kernel of another machine. Every event that
 * it accepts is backed by a real software event, so descriptors, ids, inheritance and
 * side-band records are the host's own; it rewrites the samples and counts. It shares no
 * code with the product, so that a fault there cannot hide behind the same fault here.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/types.h>
#include <linux/perf_event.h>
#include <linux/types.h>

#define EXPORT __attribute__((visibility("default")))
/* The C library's own function. */
#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define VERSION(major, minor) ((major)*100 + (minor))

#define MAX_PMUS 8
#define MAX_GROUP 32
#define MAX_DEPTH 64
#define MAX_LIVE_CPUS 2
#define TEXT_SIZE 512

struct sim_pmu {
	u32 type;
	enum {
		PMU_INTEL,
		PMU_AMD,
		PMU_IBS,
		PMU_ARM,
		PMU_SPE
	} kind;
	bool has_cpus, needs_aux, has_swfilt;
	cpu_set_t cpus;
	int max_precise, depth;
	/* The files of its sim/ folder: see Documentation/hardware.txt. */
	char recorder[TEXT_SIZE], generic[TEXT_SIZE], rates[TEXT_SIZE], faults[TEXT_SIZE];
	char no_counter[TEXT_SIZE];
	int counters;
};

struct sim_machine {
	const char *root; /* NULL when nothing is simulated */
	char release[TEXT_SIZE], arch[TEXT_SIZE], kernel_entries[TEXT_SIZE];
	int version, paranoid, max_sample_rate, nr_cpus;
	bool privileged;
	pid_t first_task;
	struct sim_pmu pmus[MAX_PMUS];
	int nr_pmus;
	/* Tasks run on two of its CPUs, which stand for two of the host's. The rest stay idle. */
	struct {
		int sim, host;
	} live[MAX_LIVE_CPUS];
	int nr_live;
};

struct sim_event {
	struct perf_event_attr attr; /* as it was asked for */
	pid_t pid;
	int cpu, host_cpu;
	const struct sim_pmu *pmu; /* NULL for software events and tracepoints */
	u64 config; /* in that PMU's encoding */
	u64 id, tick_ns;
	double rate; /* occurrences in a nanosecond of CPU time */
	struct sim_event *leader, *group[MAX_GROUP];
	int group_size;
	bool open;
	bool overflowed; /* Its trace buffer has overflowed, so it is disabled. */
	struct sim_ring *ring;
	struct sim_event *next;
};

/* machine.c */
const struct sim_machine *sim__machine(void);
bool sim__is_offline(int cpu);
/* Return the host's CPU that stands for @cpu, or -1 if @cpu stays idle. */
int sim__host_cpu(int cpu);
/* Whether the list of words @list has @word. */
bool sim__lists(const char *list, const char *word);

/* rules.c: judge an open as the kernel would, setting ->pmu and ->config: 0 or -errno. */
int rules__copy_attr(struct perf_event_attr *to, struct perf_event_attr *from);
int rules__check(struct sim_event *event);
bool rules__is_metric(const struct sim_event *event);
bool rules__needs_first_counter(const struct sim_event *event);
bool rules__is_large_pebs(const struct sim_event *event);

/* events.c: the lock guards the events and the rings. */
extern pthread_mutex_t sim_lock;
extern struct sim_event *sim_events;

/* ring.c: call these with the lock held. */
void *ring__map(struct sim_event *owner, int fd, size_t size);
void *ring__map_aux(struct sim_event *event, size_t size, off_t offset);
void ring__unmap(const void *address);
void ring__pump_all(void);

/* sample.c: turn the backing event's record into what the simulated PMU would give. */
struct sample_state {
	u64 count, blamed;
};
/* Return false if the simulated PMU gives no record. @out has room for the largest one. */
bool sample__translate(const struct sim_event *event, struct sample_state *state,
		       const struct perf_event_header *in, struct perf_event_header *out);
/* The position of the event's id among a sample's words, or -1. */
int sample__id_position(const struct sim_event *event);
/* Return one of the one-word fields that start such a record, or 0 if it lacks @field. */
u64 sample__field(const struct sim_event *event, const struct perf_event_header *in, u64 field);
bool sample__is_on_machine(pid_t pid);
/* Only the target of a task's event, or a descendant of the recorder, is ever stepped. */
bool sample__may_step(const struct sim_event *event, pid_t pid);
/* As stepper__trace(), unless the sample at @time (0 if unknown) fell while @tid was stepped. */
struct branch_trace;
bool sample__step(pid_t tid, u64 time, int depth, bool untaken, struct branch_trace *trace);

/* spe.c */
#define SPE_RECORD_SIZE 64
struct spe_tick {
	u64 ip, time;
	pid_t pid, tid;
};
void spe__describe_clock(struct perf_event_mmap_page *page);
/* Returns the number of records. */
int spe__translate(const struct sim_event *event, const struct spe_tick *tick,
		   u8 out[MAX_DEPTH][SPE_RECORD_SIZE]);

/* stepper.c */
struct branch_trace {
	u64 ip;
	int nr;
	struct {
		u64 from, to;
	} taken[MAX_DEPTH]; /* oldest first; from is 0 for the return from an interrupt */
};
/*
 * Single-step @tid over its next @depth taken branches. With @untaken, branches that are not taken
 * count too, with a target of 0. Return false if the thread could not be stepped.
 */
bool stepper__trace(pid_t tid, int depth, bool untaken, struct branch_trace *trace);

#endif
