// SPDX-License-Identifier: GPL-2.0
/* app MILLISECONDS [PLUGIN]: works for that much CPU time, so on any machine for as many samples. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include "work.h"

__attribute__((noinline)) unsigned int main_work(unsigned int state)
{
	return churn(state, 32);
}

int main(int argc, char **argv)
{
	clock_t end = argc > 1 ? atol(argv[1]) * (CLOCKS_PER_SEC / 1000) : 0;
	unsigned int (*plugin)(unsigned int) = NULL;
	unsigned int state = 1;

	if (argc > 2) {
		void *handle = dlopen(argv[2], RTLD_NOW);

		if (!handle)
			return 1;
		plugin = dlsym(handle, "plugin_work");
	}
	printf("%u\n", library_work(main_work(state)));
	while (clock() < end) {
		for (int i = 0; i < 200; i++) {
			state = library_work(main_work(state));
			state = plugin ? plugin(state) : state;
		}
	}
	return !state;
}
