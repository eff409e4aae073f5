// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <linux/time64.h>
#include "util/base/clock.h"
#include "util/record/events/trial.h"
#include "util/record/events/vendor.h"

/* Every PMU takes this period: some need a multiple of 16, or at least 128. */
#define TRIAL_PERIOD 100000
/* Long enough for the kernel to give a busy PMU's counters to us in turn. */
#define TRIAL_CPU_TIME (30 * NSEC_PER_MSEC)
#define TRIAL_PAGES 2
/* The first branch stack may be empty by chance. */
#define TRIAL_SAMPLES 4
/* About half of the busy loop's operations access no memory. */
#define TRIAL_ADDRESS_SAMPLES 48

static int open_attr(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
	int fd = syscall(SYS_perf_event_open, attr, pid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? error__last() : fd;
}

int trial__open(const struct event *event, int group_fd)
{
	struct perf_event_attr attr = event->attr;
	int fd = -ENODEV;

	if (attr.type == EVENT_TYPE_ABSENT)
		return -ENOENT;
	/* Arm's driver checks that a group fits without its leader, if nothing is to enable that. */
	attr.disabled = attr.enable_on_exec = group_fd < 0;
	attr.inherit = !event->all_tasks;
	cpuset__for_each(&event->cpus, cpu) {
		fd = open_attr(&attr, event->all_tasks ? -1 : 0, cpu, group_fd);
		if (fd != -ENODEV)
			break;
	}
	return fd;
}

void trial__find_offline(struct perf_event_attr attr, bool all_tasks, const struct cpuset *cpus,
			 struct cpuset *offline)
{
	attr.disabled = 1;
	cpuset__for_each(cpus, cpu) {
		int fd = open_attr(&attr, all_tasks ? -1 : 0, cpu, -1);

		if (fd >= 0)
			close(fd);
		/* A hybrid's PMU disowns a CPU that is offline. */
		else if (fd == -ENODEV || fd == -ENOENT)
			cpuset__add(offline, cpu);
	}
}

bool trial__takes(struct perf_event_attr attr)
{
	int fd;

	attr.type = PERF_TYPE_SOFTWARE;
	attr.size = sizeof(attr);
	attr.config = PERF_COUNT_SW_CPU_CLOCK;
	attr.disabled = attr.exclude_kernel = attr.exclude_hv = 1;
	fd = open_attr(&attr, 0, -1, -1);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

struct sampling_trial {
	const struct event *event;
	/* A sample must fill in this field: the branch stack or the address, or 0 for none. */
	u64 field;
	enum trial_samples result;
};

struct trial_sample {
	struct perf_event_header header;
	u64 word; /* the address, or the number of entries */
	struct perf_branch_entry entries[];
};

static bool trial_sample__has(const struct trial_sample *sample, u64 field)
{
	if (field == PERF_SAMPLE_BRANCH_STACK)
		return sample->word && (sample->entries[0].from || sample->entries[0].to);
	return !field || sample->word;
}

/* The ring is never consumed, so its records do not wrap. */
static enum trial_samples judge_ring(const struct perf_event_mmap_page *page, u64 field)
{
	const char *data = (const char *)page + getpagesize();
	u64 head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	enum trial_samples result = TRIAL_SILENT;
	const struct trial_sample *sample;

	for (u64 pos = 0; pos < head; pos += sample->header.size) {
		sample = (const void *)(data + pos);
		if (sample->header.type != PERF_RECORD_SAMPLE)
			continue;
		if (trial_sample__has(sample, field))
			return TRIAL_SAMPLED;
		result = TRIAL_EMPTY;
	}
	return result;
}

static u64 thread_cpu_time(void)
{
	return clock__read(CLOCK_THREAD_CPUTIME_ID);
}

static void spin(void)
{
	for (volatile int i = 0; i < TRIAL_PERIOD; i++)
		;
}

static enum trial_samples await_count(int fd)
{
	u64 end = thread_cpu_time() + TRIAL_CPU_TIME, count = 0;

	if (ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
		return TRIAL_UNKNOWN;
	while (!count && thread_cpu_time() < end) {
		spin();
		if (read(fd, &count, sizeof(count)) < 0)
			return TRIAL_UNKNOWN;
	}
	return count ? TRIAL_SAMPLED : TRIAL_SILENT;
}

/* The event disables itself after each sample, and is enabled again only if that was of no use. */
static enum trial_samples await_sample(int fd, const struct perf_event_mmap_page *page, u64 field)
{
	u64 end = thread_cpu_time() + TRIAL_CPU_TIME, judged = -1;
	struct pollfd ready = { .fd = fd, .events = POLLIN };
	int left = field == PERF_SAMPLE_ADDR ? TRIAL_ADDRESS_SAMPLES : TRIAL_SAMPLES;

	while (thread_cpu_time() < end) {
		u64 head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);

		if (head != judged) {
			if (judge_ring(page, field) == TRIAL_SAMPLED || !left--)
				break;
			if (ioctl(fd, PERF_EVENT_IOC_REFRESH, 1))
				return TRIAL_UNKNOWN;
			judged = head;
		}
		spin();
		poll(&ready, 1, 0);
	}
	return judge_ring(page, field);
}

static enum trial_samples map_and_await_sample(int fd, u64 field)
{
	size_t size = (1 + TRIAL_PAGES) * getpagesize();
	void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	enum trial_samples result;

	if (ring == MAP_FAILED)
		return TRIAL_UNKNOWN;
	result = await_sample(fd, ring, field);
	munmap(ring, size);
	return result;
}

/* What is in the AUX area shows only once the event is disabled. */
static enum trial_samples await_trace(int fd, const struct perf_event_mmap_page *page)
{
	for (u64 end = thread_cpu_time() + TRIAL_CPU_TIME; thread_cpu_time() < end;) {
		if (ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
			return TRIAL_UNKNOWN;
		spin();
		if (ioctl(fd, PERF_EVENT_IOC_DISABLE, 0))
			return TRIAL_UNKNOWN;
		if (__atomic_load_n(&page->aux_head, __ATOMIC_ACQUIRE))
			return TRIAL_SAMPLED;
	}
	return TRIAL_SILENT;
}

static enum trial_samples map_and_await_trace(int fd)
{
	size_t aux_size = TRIAL_PAGES * getpagesize(), size = getpagesize() + aux_size;
	struct perf_event_mmap_page *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
						 0);
	enum trial_samples result = TRIAL_UNKNOWN;
	void *aux;

	if (page == MAP_FAILED)
		return result;
	page->aux_offset = size;
	page->aux_size = aux_size;
	aux = mmap(NULL, aux_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, size);
	if (aux != MAP_FAILED) {
		result = await_trace(fd, page);
		munmap(aux, aux_size);
	}
	munmap(page, size);
	return result;
}

/* Bind this thread to one of @cpus, within the affinity that it has. Returns it, or -1. */
static int settle_on(const struct cpuset *cpus)
{
	struct cpuset allowed, one = {};
	int cpu;

	if (cpuset__get_affinity(&allowed, 0))
		return -1;
	cpuset__and(&allowed, cpus);
	if (cpuset__set_affinity(&allowed, 0))
		return -1;
	cpu = sched_getcpu();
	if (!cpuset__has(&allowed, cpu))
		return -1;
	cpuset__add(&one, cpu);
	return cpuset__set_affinity(&one, 0) ? -1 : cpu;
}

/*
 * If the PMU's interrupts are slow on average, as in a virtual machine, the kernel lowers
 * perf_event_max_sample_rate for everyone. So an event is only counted, which takes no interrupt,
 * unless it needs hardware that only a sample can show to work.
 */
static bool needs_sample(const struct event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK || !event->pmu ||
	       !event->pmu->core || (event->attr.precise_ip && pmu__cap(event->pmu, "max_precise"));
}

static void *sample_this_thread(void *arg)
{
	struct sampling_trial *trial = arg;
	struct perf_event_attr attr = trial->event->attr;
	int fd, cpu = settle_on(&trial->event->cpus);
	bool samples = needs_sample(trial->event);

	if (cpu < 0)
		return NULL;
	if (!trial->event->is_spe)
		attr.sample_type = trial->field;
	if (trial->field == PERF_SAMPLE_BRANCH_STACK)
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY;
	attr.freq = attr.exclude_user = attr.read_format = attr.inherit = 0;
	attr.sample_period = samples ? TRIAL_PERIOD : 0;
	attr.disabled = attr.wakeup_events = 1;
	attr.aux_watermark = 0;
	fd = open_attr(&attr, trial->event->all_tasks ? -1 : 0, cpu, -1);
	if (fd < 0)
		return NULL;
	if (trial->event->is_spe)
		trial->result = map_and_await_trace(fd);
	else
		trial->result = samples ? map_and_await_sample(fd, trial->field) : await_count(fd);
	close(fd);
	return NULL;
}

static enum trial_samples sample_field(const struct event *event, u64 field)
{
	struct sampling_trial trial = { event, field, TRIAL_UNKNOWN };
	pthread_t thread;

	/* In a thread, so that the affinity which a workload inherits stays untouched. */
	if (!pthread_create(&thread, NULL, sample_this_thread, &trial))
		pthread_join(thread, NULL);
	return trial.result;
}

enum trial_samples trial__sample(const struct event *event)
{
	return sample_field(event, event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK);
}

enum trial_samples trial__sample_addresses(const struct event *event)
{
	return sample_field(event, PERF_SAMPLE_ADDR);
}

const char *trial__why_no_pmu(const struct machine *machine)
{
	if (machine->guest)
		return "this virtual machine has no PMU; its hypervisor can pass one on (with QEMU, -cpu host), and bare-metal instances have one";
	return "the kernel lists no PMU for this CPU; it needs a newer kernel or, in a virtual machine, a virtual PMU";
}

static void explain_denial(const struct event *event, const struct machine *machine, int code,
			   struct error *err)
{
	const struct perf_event_attr *attr = &event->attr;
	const char *what = "any use of perf events";
	int needed = 2;

	if (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW) {
		what = "a tracepoint's data";
		needed = -1;
	} else if (event->all_tasks) {
		what = "measuring all tasks";
		needed = 0;
	} else if (!attr->exclude_kernel || attr->branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL) {
		what = "measuring the kernel";
		needed = 1;
	} else if (attr->sample_type & PERF_SAMPLE_PHYS_ADDR) {
		what = "sampling physical addresses";
		needed = 1;
	}
	if (machine->paranoid > needed &&
	    (machine->paranoid > 2 || trial__takes((struct perf_event_attr){})))
		error__format(
			err, code,
			"kernel.perf_event_paranoid is %d, and %s needs root or 'sysctl kernel.perf_event_paranoid=%d'",
			machine->paranoid, what, needed);
	else
		error__format(
			err, code,
			"a seccomp filter or a security module denies perf_event_open (%m); in Docker, --cap-add PERFMON allows it");
}

static const char *explain_hardware(const struct event *event, const struct machine *machine,
				    int code)
{
	const struct perf_event_attr *attr = &event->attr;

	if (!event->pmu && (event__is_for_cores(event) || attr->type == EVENT_TYPE_ABSENT) &&
	    !machine->nr_core_pmus)
		return trial__why_no_pmu(machine);
	if (attr->type == EVENT_TYPE_ABSENT)
		return "this machine lists no such PMU or event";
	if (code == -EOPNOTSUPP && attr->precise_ip)
		return machine->guest ? "the hypervisor gives this guest no precise sampling" :
					"the kernel offers no precise sampling on these cores";
	if (code == -EOPNOTSUPP && attr->sample_type & PERF_SAMPLE_BRANCH_STACK && event->pmu) {
		if (pmu__cap(event->pmu, "branches"))
			return "this CPU cannot record branches with that filter";
		return machine__branch_recorder(machine, event->pmu).missing ?:
			       "this CPU records no branch stacks";
	}
	if (code == -ENOENT)
		return "this CPU has no such event";
	return code == -EBUSY ? "another program has exclusive use of the PMU" : NULL;
}

void trial__explain(const struct event *event, const struct machine *machine, int code,
		    struct error *err)
{
	const struct pmu_vendor *vendor = machine__vendor(machine);
	bool denied = code == -EACCES || code == -EPERM;
	const char *why = vendor->explain ? vendor->explain(event, machine, code) : NULL;

	/* No permission would help an event that has no PMU. */
	if (!why && (!denied || !event->pmu))
		why = explain_hardware(event, machine, code);
	if (why)
		error__format(err, code, "%s", why);
	else if (denied)
		explain_denial(event, machine, code, err);
	else if (code == -ENOSYS)
		error__format(err, code, "this kernel or sandbox has no perf_event_open");
	else if (code == -ENODEV)
		error__format(err, code, "its CPUs are offline");
	else if (code == -EMFILE)
		error__format(err, code, "%m; raise the limit (ulimit -n)");
	else
		error__format(err, code, "the kernel refuses it (%m)");
}
