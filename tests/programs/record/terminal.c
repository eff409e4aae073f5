// SPDX-License-Identifier: GPL-2.0
/* terminal CMD...: run CMD on a terminal, press Ctrl-C once ./ready exists, and copy the screen. */
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int terminal, status;
	char text[4096];
	ssize_t got;
	pid_t shell = forkpty(&terminal, NULL, NULL, NULL);

	if (shell < 0 || argc < 2)
		return 99;
	/* Like a shell, the session's leader outlives the command and all that writes for it. */
	if (!shell) {
		int alive[2];

		if (pipe(alive))
			_exit(99);
		if (!fork()) {
			signal(SIGINT, SIG_DFL);
			execvp(argv[1], argv + 1);
			_exit(99);
		}
		signal(SIGINT, SIG_IGN);
		close(alive[1]);
		wait(&status);
		_exit(read(alive[0], text, 1) || !WIFEXITED(status) ? 97 : WEXITSTATUS(status));
	}

	while (access("ready", F_OK) && !waitpid(shell, NULL, WNOHANG))
		usleep(10000);
	if (write(terminal, "\003", 1) != 1)
		return 99;
	while ((got = read(terminal, text, sizeof(text))) > 0)
		fwrite(text, got, 1, stdout);
	return waitpid(shell, &status, 0) == shell ? WEXITSTATUS(status) : 99;
}
