// SPDX-License-Identifier: GPL-2.0
// coroutine ROUNDS: a program whose time goes to a C++ coroutine.
#include <coroutine>
#include <cstdio>
#include <cstdlib>

struct task {
	struct promise_type {
		task get_return_object()
		{
			return { std::coroutine_handle<promise_type>::from_promise(*this) };
		}
		std::suspend_always initial_suspend()
		{
			return {};
		}
		std::suspend_always final_suspend() noexcept
		{
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
		}
	};
	std::coroutine_handle<promise_type> handle;
};

__attribute__((noinline)) task collatz(unsigned long *steps)
{
	for (unsigned long start = 1;; start++) {
		for (unsigned long n = start; n != 1; ++*steps)
			n = n & 1 ? 3 * n + 1 : n / 2;
		co_await std::suspend_always{};
	}
}

int main(int argc, char **argv)
{
	unsigned long steps = 0;
	task work = collatz(&steps);

	for (long i = argc > 1 ? strtol(argv[1], nullptr, 10) * 1000 : 0; i > 0; i--)
		work.handle.resume();
	work.handle.destroy();
	printf("%lu\n", steps);
}
