// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include "util/record/qemu/plugin/plugin.h"

#define NEWEST_VERSION_TEXT "supports only up to version "

typedef int (*main_fn)(int argc, char **argv, char **envp);
typedef int (*start_fn)(main_fn main, int argc, char **argv, void *init, void *fini,
			void *loader_fini, void *stack_end);

struct qemu_settings settings;
int qemu_plugin_version;
static int recorder = -1;
static main_fn qemu_main;

bool recorder__send(const struct qemu_packet *packet, size_t size)
{
	return TEMP_FAILURE_RETRY(send(recorder, packet, QEMU_PACKET_HEAD + size, MSG_NOSIGNAL)) >
	       0;
}

static bool read_settings(void)
{
	const char *hex = getenv(QEMU_SETTINGS_VARIABLE);

	if (!hex || strlen(hex) != 2 * sizeof(settings))
		return false;
	for (size_t i = 0; i < sizeof(settings); i++)
		((uint8_t *)&settings)[i] = strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL,
						    16);
	return settings.socket_name_size <= sizeof(settings.socket_name) &&
	       settings.build_id_size <= sizeof(settings.build_id) &&
	       settings.period >= QEMU_STACK_DEPTH;
}

/* After the recording, another user's socket may have the name. */
static bool recorder__connect(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct ucred peer;
	socklen_t size = sizeof(peer);

	memcpy(address.sun_path, settings.socket_name, settings.socket_name_size);
	recorder = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (!connect(recorder, (struct sockaddr *)&address,
		     sizeof(sa_family_t) + settings.socket_name_size) &&
	    !getsockopt(recorder, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == geteuid())
		return true;
	close(recorder);
	return false;
}

static int refuse(const char *program, const char *reason)
{
	struct qemu_packet packet = { .type = QEMU_REFUSED };

	snprintf(packet.text, sizeof(packet.text), "%.200s %s", program, reason);
	recorder__send(&packet, sizeof(packet.text));
	return 1;
}

/* Return the first accelerator that the option at @arg asks for, or NULL. */
static const char *accelerator_of(char **arg)
{
	const char *option = *arg + (strncmp(*arg, "--", 2) ? 0 : 1), *list;

	if (!strcmp(option, "-enable-kvm"))
		return "kvm";
	if (!arg[1])
		return NULL;
	list = strstr(arg[1], "accel=");
	list = list ? list + strlen("accel=") : NULL;
	if (!strcmp(option, "-accel"))
		return list ?: arg[1];
	return !strcmp(option, "-machine") || !strcmp(option, "-M") ? list : NULL;
}

/* QEMU takes the first accelerator that works. With KVM it loads a plugin, but never calls it. */
static bool will_use_kvm(char **argv)
{
	bool asks_kvm = false, falls_back = false;

	for (char **arg = argv + 1; *arg; arg++) {
		const char *list = accelerator_of(arg);

		if (!list)
			continue;
		if (!asks_kvm && strncmp(list, "kvm", 3) != 0)
			return false;
		asks_kvm = true;
		falls_back |= !!strstr(list, "tcg");
	}
	return asks_kvm && (!falls_back || !access("/dev/kvm", R_OK | W_OK));
}

/*
 * A plugin must state a version of the interface that QEMU supports, and only the message that
 * refuses a newer one tells which that is. So a copy of this process asks for one that is too new.
 */
static int newest_api_version(char *program, char *plugin, char **envp)
{
	char *argv[] = { program, "-plugin",  plugin, "-machine",    "none", "-accel",
			 "tcg",	  "-display", "none", "-nodefaults", NULL };
	char answer[4096] = "", *found;
	size_t size = 0;
	ssize_t got;
	int link[2];
	pid_t pid;

	if (pipe2(link, O_CLOEXEC))
		return 0;
	pid = fork();
	if (!pid) {
		dup2(link[1], STDERR_FILENO);
		qemu_plugin_version = INT_MAX;
		_exit(qemu_main(sizeof(argv) / sizeof(*argv) - 1, argv, envp));
	}
	close(link[1]);
	while ((got = TEMP_FAILURE_RETRY(read(link[0], answer + size, sizeof(answer) - 1 - size))) >
	       0)
		size += got;
	close(link[0]);
	if (pid > 0)
		waitpid(pid, NULL, 0);
	found = strstr(answer, NEWEST_VERSION_TEXT);
	return found ? atoi(found + strlen(NEWEST_VERSION_TEXT)) : 0;
}

static int main_with_plugin(int argc, char **argv, char **envp)
{
	char **words;
	Dl_info self;

	if (!read_settings() || !dladdr(&settings, &self) || !recorder__connect())
		return qemu_main(argc, argv, envp);
	if (will_use_kvm(argv))
		return refuse(
			argv[0],
			"would use KVM, under which it does not see the guest's branches; give it -accel tcg instead (virtme-ng: --disable-kvm)");
	if (qemu_plugin_register_vcpu_tb_trans_cb)
		qemu_plugin_version = newest_api_version(argv[0], (char *)self.dli_fname, envp);
	if (!qemu_plugin_version)
		return refuse(
			argv[0],
			"cannot load plugins; use a QEMU that was configured with --enable-plugins, as Debian's is");
	if (qemu_plugin_version > QEMU_API_NEWEST)
		qemu_plugin_version = QEMU_API_NEWEST;

	words = calloc(argc + 3, sizeof(*words));
	if (!words)
		return refuse(argv[0], "is out of memory");
	words[0] = argv[0];
	words[1] = "-plugin";
	words[2] = (char *)self.dli_fname;
	memcpy(words + 3, argv + 1, (argc - 1) * sizeof(*words));
	exit(qemu_main(argc + 2, words, envp));
}

static bool is_qemu(const char *name)
{
	return !strncmp(name, "qemu-system-", strlen("qemu-system-")) ||
	       !strcmp(name, "qemu-kvm") || !strcmp(name, "kvm");
}

/* Every dynamically linked program calls its main() through this. */
__attribute__((visibility("default"))) int __libc_start_main(main_fn main, int argc, char **argv,
							     void *init, void *fini,
							     void *loader_fini, void *stack_end);

int __libc_start_main(main_fn main, int argc, char **argv, void *init, void *fini,
		      void *loader_fini, void *stack_end)
{
	start_fn start = (start_fn)dlsym(RTLD_NEXT, "__libc_start_main");

	qemu_main = main;
	return start(argc && is_qemu(basename(argv[0])) ? main_with_plugin : main, argc, argv, init,
		     fini, loader_fini, stack_end);
}
