// SPDX-License-Identifier: GPL-2.0
/* Write a gcov 3 profile of two static functions of one name, which no text form can hold. */
#include "util/profile/format.h"

static void add_work(struct profile *profile, const char *file, u64 taken)
{
	const u64 counts[] = { [2] = 10000, [3] = taken, [6] = 10000 - taken };
	struct profile_func *func = profile__func(profile, profile__name(profile, "work", file));

	func->head = counts[2];
	func->timestamp = taken;
	for (u32 offset = 0; offset <= 6; offset++)
		if (counts[offset])
			profile__line(profile, func, (struct profile_loc){ .offset = offset })
				->count = counts[offset];
}

int main(int argc, char **argv)
{
	struct profile profile = {};
	int ret;

	add_work(&profile, "a.c", 9000);
	add_work(&profile, "b.c", 2000);
	ret = argc != 2 || profile__write(&profile, argv[1], PROFILE_GCOV3, NULL);
	profile__exit(&profile);
	return ret;
}
