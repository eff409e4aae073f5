/* SPDX-License-Identifier: GPL-2.0 */
/* A small project: a program, a shared library and a plug-in, which share the time equally. */

#ifdef __cplusplus
extern "C" {
#endif
unsigned int library_work(unsigned int state);
unsigned int plugin_work(unsigned int state);
#ifdef __cplusplus
}
#endif

/* Each part has a copy, which it inlines. */
static inline unsigned int churn(unsigned int state, unsigned int rarity)
{
	for (int i = 0; i < 2000; i++) {
		state = state * 1664525 + 1013904223;
		if (state >> 24 < rarity)
			state ^= state / (rarity + i);
	}
	return state;
}
