// SPDX-License-Identifier: GPL-2.0
// Functions whose symbols differ from their names in the source. main() makes 60 rounds.
#include <csignal>
#include <cstdio>

#define NOINLINE __attribute__((noinline))

volatile int rounds = 60, sink;

struct C4Shape {
	int size;
	NOINLINE explicit C4Shape(int n);
	NOINLINE ~C4Shape();
};

C4Shape::C4Shape(int n) : size(n)
{
	sink = n;
}

C4Shape::~C4Shape()
{
	sink = size;
}

struct Small {
	explicit Small(int n)
	{
		sink = n;
	}
};

template <typename T> NOINLINE T scale(T value)
{
	return value * (T)sink;
}

namespace
{
NOINLINE int hidden(int value)
{
	return value + sink;
}
} // namespace

// GCC clones it for the constant argument.
static NOINLINE int with_constant(int value, int constant)
{
	return value * constant + sink;
}

NOINLINE __attribute__((cold)) void complain(int value)
{
	sink = -value;
}

// GCC moves the call into a cold part.
NOINLINE int with_cold(int value)
{
	if (value % 30 == 0) {
		complain(value);
		sink = 7;
	}
	return sink;
}

// GCC splits off the body, and inlines the test.
int with_part(int value)
{
	if (__builtin_expect(value % 3, 1))
		return 0;
	sink = sink * 3 + value, sink = sink * 5 + value, sink = sink * 7 + value;
	sink = sink * 9 + value, sink = sink * 11 + value, sink = sink * 13 + value;
	sink = sink * 15 + value, sink = sink * 17 + value, sink = sink * 19 + value;
	sink = sink * 21 + value, sink = sink * 23 + value, sink = sink * 25 + value;
	return hidden(0);
}

// Identical, so that a linker can fold them.
NOINLINE int twin_a(int value)
{
	return value ^ (sink + 99);
}

NOINLINE int twin_b(int value)
{
	return value ^ (sink + 99);
}

int main()
{
	struct Local {
		static NOINLINE int member(int value)
		{
			return value - sink;
		}
	};

	std::raise(SIGURG);
	for (int i = 0; i < rounds; i++) {
		C4Shape shape(i);
		Small small(i);

		sink = scale(i) + (int)scale(1.5) + hidden(i) + with_constant(i, 12) + with_cold(i);
		sink = with_part(i) + twin_a(i) + twin_b(i) + Local::member(i);
	}
	return 0;
}
