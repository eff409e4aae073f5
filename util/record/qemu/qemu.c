// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "util/base/clock.h"
#include "util/base/strbuf.h"
#include "util/record/qemu/guest-code.h"
#include "util/record/qemu/qemu.h"

#define DEFAULT_PERIOD 10007
/* The kernel calls this as its boot ends, just before it starts the first process. */
#define END_OF_BOOT "free_initmem"
#define EVENT_ID 1
/* A busy guest must not keep the recorder from its other work. */
#define MAX_PACKETS_A_ROUND 4096
/* Waking up for each packet is costly, so a round with fewer than these is followed by a pause. */
#define FEW_PACKETS 64
#define PAUSE_US 5000

/* This is the plugin's file, inside our program. */
extern const char qemu_plugin_start[], qemu_plugin_end[];

/* This is one QEMU that is connected. */
struct guest {
	int socket;
	u64 slide;
	struct hashmap pages; /* a page outside the kernel's image -> its address in the recording */
};

struct qemu_source {
	struct source source;
	struct plan plan;
	struct guest_code code;
	struct qemu_settings settings;
	const char *trigger;
	u64 delay, start_time; /* in nanoseconds */
	int listener;
	VEC(struct guest) guests;
	struct recording *rec;
	size_t round_packets;
	bool connected, booted, sampled; /* These tell how far any guest has got. */
};

struct stack_sample {
	struct sample_head head;
	u32 cpu, reserved;
	u64 period, nr;
	struct {
		u64 from, to, flags;
	} entries[QEMU_STACK_DEPTH];
};

static struct qemu_source *to_qemu(struct source *source)
{
	return container_of(source, struct qemu_source, source);
}

/* Return the address that stands for @guest's @address in the recording. */
static u64 qemu__place(const struct qemu_source *qemu, const struct guest *guest, u64 address)
{
	const struct hashmap_entry *page;

	if (address - guest->slide - qemu->code.text < qemu->code.end - qemu->code.text)
		return address - guest->slide;
	page = hashmap__find(&guest->pages, address / QEMU_PAGE_SIZE, 0);
	return (page ? page->val : qemu->code.other) + address % QEMU_PAGE_SIZE;
}

static void qemu__write_stack(struct qemu_source *qemu, const struct guest *guest,
			      const struct qemu_packet *packet)
{
	struct stack_sample sample = {
		.head = { { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, sizeof(sample) },
			  .id = EVENT_ID,
			  .time = clock__now() },
		.cpu = packet->cpu,
		.period = qemu->settings.period,
		.nr = QEMU_STACK_DEPTH,
	};

	qemu->sampled = true;
	if (sample.head.time < qemu->start_time)
		return;
	qemu->source.waiting = false;
	for (int i = 0; i < QEMU_STACK_DEPTH; i++) {
		sample.entries[i].from = qemu__place(qemu, guest, packet->stack[i].from);
		sample.entries[i].to = qemu__place(qemu, guest, packet->stack[i].to);
	}
	sample.head.ip = sample.entries[0].to;
	recording__write(qemu->rec, &sample.head.header);
}

static int qemu__take(struct qemu_source *qemu, struct guest *guest,
		      const struct qemu_packet *packet, struct error *err)
{
	switch (packet->type) {
	case QEMU_REFUSED:
		return error__set(err, -ENOTSUP, "%.*s", (int)sizeof(packet->text), packet->text);
	case QEMU_OTHER_KERNEL:
		return error__set(
			err, -ESTALE,
			"the guest has booted another kernel than %s; boot the image of that build, or name the guest's vmlinux with --binary",
			qemu->code.path);
	case QEMU_PANIC:
		return error__set(
			err, QEMU_GUEST_FAILED,
			"the guest's kernel panicked, so no profile is written; its console says why. If its first process just exits, end that with 'reboot -f', or run 'perf autofdo convert' now");
	case QEMU_BOOTED:
		qemu->booted = true;
		guest->slide = packet->address;
		hashmap__clear(&guest->pages);
		break;
	case QEMU_PAGE:
		hashmap__get(&guest->pages, packet->address / QEMU_PAGE_SIZE, 0)->val =
			guest_code__place_page(&qemu->code, packet->page);
		break;
	case QEMU_STACK:
		qemu__write_stack(qemu, guest, packet);
		break;
	}
	return 0;
}

static void guest__exit(struct guest *guest)
{
	if (guest->socket >= 0)
		close(guest->socket);
	guest->socket = -1;
	hashmap__exit(&guest->pages);
}

static int qemu__read_guest(struct qemu_source *qemu, struct guest *guest, struct error *err)
{
	struct qemu_packet packet = {};

	for (int i = 0; i < MAX_PACKETS_A_ROUND && guest->socket >= 0; i++) {
		ssize_t size = recv(guest->socket, &packet, sizeof(packet), MSG_DONTWAIT);
		int ret;

		if (size < 0 && (errno == EAGAIN || errno == EINTR))
			break;
		if (size <= 0) {
			guest__exit(guest);
			break;
		}
		qemu->round_packets++;
		ret = qemu__take(qemu, guest, &packet, err);
		if (ret)
			return ret;
	}
	return 0;
}

/* Any user can connect to an abstract socket. */
static void qemu__accept(struct qemu_source *qemu)
{
	int fd;

	while ((fd = accept4(qemu->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
		struct ucred peer;
		socklen_t size = sizeof(peer);

		if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) ||
		    peer.uid != geteuid()) {
			close(fd);
			continue;
		}
		vec__add(&qemu->guests)->socket = fd;
		qemu->connected = true;
	}
}

static int qemu__drain(struct source *source, struct error *err)
{
	struct qemu_source *qemu = to_qemu(source);
	size_t nr = 0;
	int ret = 0;

	if (qemu->round_packets < FEW_PACKETS)
		usleep(PAUSE_US);
	qemu->round_packets = 0;
	qemu__accept(qemu);
	source->fds.nr = 0;
	vec__push(&source->fds, qemu->listener);
	vec__for_each(&qemu->guests, guest) {
		if (!ret)
			ret = qemu__read_guest(qemu, guest, err);
		if (guest->socket < 0)
			continue;
		vec__push(&source->fds, guest->socket);
		qemu->guests.v[nr++] = *guest;
	}
	qemu->guests.nr = nr;
	recording__end_round(qemu->rec);
	return ret;
}

static int qemu__start(struct source *source, struct recording *rec,
		       struct error *err __maybe_unused)
{
	struct qemu_source *qemu = to_qemu(source);

	qemu->rec = rec;
	qemu->start_time = clock__now() + qemu->delay;
	guest_code__describe(&qemu->code, rec);
	vec__push(&source->fds, qemu->listener);
	return 0;
}

static int qemu__explain_no_samples(const struct qemu_source *qemu, struct error *err)
{
	if (!qemu->connected)
		return error__set(
			err, -ESRCH,
			"the command ran no qemu-system-* that could be reached; it must pass its environment on to QEMU, and run that as this user, outside any container");
	if (!qemu->booted)
		return error__set(
			err, -ESRCH,
			"QEMU did not emulate the start of %s; it must boot that kernel, with -accel tcg, and stay in the foreground",
			qemu->code.path);
	if (!qemu->sampled)
		return error__set(
			err, -ESRCH,
			"the guest did not call %s, or ended right after; see that it boots and that this function is not inlined, or name another with --guest-start",
			qemu->trigger);
	return error__set(err, -ESRCH, "the guest ended during --delay, so nothing was recorded");
}

/* The guests run on. Their plugins, and those that come later, find the sockets shut. */
static int qemu__stop(struct source *source, struct error *err)
{
	struct qemu_source *qemu = to_qemu(source);
	int ret;

	shutdown(qemu->listener, SHUT_RDWR);
	ret = qemu__drain(source, err);
	vec__for_each(&qemu->guests, guest)
		guest__exit(guest);
	qemu->guests.nr = 0;
	if (ret)
		return ret;
	return qemu->rec->samples ? 0 : qemu__explain_no_samples(qemu, err);
}

static void qemu__delete(struct source *source)
{
	struct qemu_source *qemu = to_qemu(source);

	if (qemu->listener >= 0)
		close(qemu->listener);
	vec__exit(&qemu->guests);
	vec__exit(&source->fds);
	guest_code__exit(&qemu->code);
	plan__exit(&qemu->plan);
	free(qemu);
}

static void qemu__plan(struct qemu_source *qemu)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		.sample_period = qemu->settings.period,
		.sample_type = PLAN_SAMPLE_TYPE | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_KERNEL,
		.exclude_user = 1,
		.sample_id_all = 1,
	};
	struct plan_event *event = plan__add(&qemu->plan, "branches:k", &attr, NULL);

	vec__push(&event->ids, EVENT_ID);
	qemu->plan.method = METHOD_QEMU;
	qemu->plan.guest_arch = qemu->code.arch;
}

/* A socket that is bound to no name gets an unused abstract one. */
static int qemu__listen(struct qemu_source *qemu, struct error *err)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t size = sizeof(sa_family_t) + sizeof(qemu->settings.socket_name);

	qemu->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (qemu->listener < 0 ||
	    bind(qemu->listener, (struct sockaddr *)&address, sizeof(sa_family_t)) ||
	    listen(qemu->listener, SOMAXCONN) ||
	    getsockname(qemu->listener, (struct sockaddr *)&address, &size))
		return error__errno(err, "cannot open a socket for QEMU's plugin: %m");
	qemu->settings.socket_name_size = size - sizeof(sa_family_t);
	memcpy(qemu->settings.socket_name, address.sun_path, sizeof(qemu->settings.socket_name));
	return 0;
}

/* The plugin's file is in memory, so nothing is left behind. It stays open until we exit. */
static int qemu__offer_plugin(const struct qemu_source *qemu, struct texts *env, struct error *err)
{
	const char *preloaded = getenv("LD_PRELOAD");
	ssize_t size = qemu_plugin_end - qemu_plugin_start;
	int fd = memfd_create("perf-autofdo-qemu", MFD_CLOEXEC);
	struct strbuf hex = {};

	if (fd < 0 || write(fd, qemu_plugin_start, size) != size)
		return error__errno(err, "cannot make the file of QEMU's plugin: %m");
	texts__add(env, "LD_PRELOAD=%s%s/proc/%d/fd/%d", preloaded ?: "", preloaded ? ":" : "",
		   getpid(), fd);
	for (size_t i = 0; i < sizeof(qemu->settings); i++)
		strbuf__addf(&hex, "%02x", ((const u8 *)&qemu->settings)[i]);
	texts__add(env, QEMU_SETTINGS_VARIABLE "=%s", strbuf__str(&hex));
	strbuf__exit(&hex);
	return 0;
}

int qemu__open(struct source **out, const struct qemu_request *request, struct texts *env,
	       struct error *err)
{
	static const struct source_ops ops = { qemu__start, qemu__drain, qemu__stop, qemu__delete };
	struct qemu_source *qemu;
	int ret;

	if (request->period && (request->period < QEMU_STACK_DEPTH || request->period > INT32_MAX))
		return error__set(err, -EINVAL, "with --method qemu, -c takes %d to %d branches",
				  QEMU_STACK_DEPTH, INT32_MAX);
	qemu = xcalloc(1, sizeof(*qemu));
	qemu->source = (struct source){ .ops = &ops, .plan = &qemu->plan, .waiting = true };
	qemu->listener = -1;
	qemu->trigger = request->trigger ?: END_OF_BOOT;
	qemu->delay = request->delay * NSEC_PER_MSEC;
	qemu->settings.period = request->period ?: DEFAULT_PERIOD;
	ret = guest_code__init(&qemu->code, request->binaries, request->nr_binaries, qemu->trigger,
			       &qemu->settings, err);
	if (!ret)
		ret = qemu__listen(qemu, err);
	if (!ret)
		ret = qemu__offer_plugin(qemu, env, err);
	if (ret) {
		qemu__delete(&qemu->source);
		return ret;
	}
	qemu__plan(qemu);
	*out = &qemu->source;
	return 0;
}
