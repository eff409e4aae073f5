// SPDX-License-Identifier: GPL-2.0
/* Lambdas that are too large for GCC's early inliner, so that only the profile has them inlined. */
extern volatile int sink;

template <class Visitor> static void visit(int count, const Visitor &visitor)
{
	for (int i = 0; i < count; i++)
		visitor(i);
}

void visit_all(int count)
{
	visit(count, [&](int i) {
		for (int k = 0; k < i % 5; k++) {
			if (i % 13 == k)
				sink = sink * 3 - count;
			if (i % 17 == k)
				sink = sink / 7 + sink % count;
		}
	});
	visit(count / 2, [&](int i) {
		for (int k = 0; k < i % 3; k++) {
			if (i % 11 == k)
				sink = sink * 5 + count;
			if (i % 19 == k)
				sink = sink / 9 - sink % count;
		}
	});
}
