// SPDX-License-Identifier: GPL-2.0
// Functions that the compiler makes. Each stores to its *_rare 10 times and to its *_often 70 times.
#include <coroutine>
#include <signal.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

volatile int calls = 80;
// Their sizes differ, or Clang would make one store of each pair.
volatile char called_rare, inlined_rare, outer_rare, generic_rare, pointer_rare, coroutine_rare;
volatile int called_often, inlined_often, outer_often, generic_often, pointer_often,
	coroutine_often;
volatile char region_rare, inherited_rare, large_rare;
volatile int region_often, inherited_often, large_often;

template <class F> KEPT void each(F f)
{
	for (int i = 0; i < calls; i++)
		f(i);
}

// The lines that follow an inlined lambda are its outer function's again.
KEPT void outer(int i)
{
	int first = i, second = 1;
	auto inlined = [&first, &second] {
		if (first % 8 == 0)
			inlined_rare = first;
		else
			inlined_often = second;
	};

	inlined();
	if (calls == 80 && i % 8 == 1)
		outer_rare = i;
	else
		outer_often = i;
}

struct Task {
	struct promise_type {
		Task get_return_object()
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
		std::suspend_always yield_value(int next)
		{
			value = next;
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
		}

		int value;
	};
	std::coroutine_handle<promise_type> handle;
};

KEPT Task coroutine()
{
	for (int i = 0; i < calls; i++) {
		if (i % 8 == 0)
			coroutine_rare = calls + calls + calls + calls;
		else
			coroutine_often = i;
		co_yield i;
	}
}

KEPT void resume(Task task)
{
	while (!task.handle.done())
		task.handle.resume();
}

struct Base {
	Base(int i)
	{
		if (i % 8 == 0)
			inherited_rare = i;
		else
			inherited_often = i;
	}
};

struct Derived : Base {
	using Base::Base;
};

// This is too large to be inlined early, unless the profile says so.
struct Large {
	Large(int i) : i(i)
	{
	}
	~Large()
	{
		if (i % 8 == 0)
			large_rare = i;
		else
			large_often = calls + calls + calls + calls + calls + calls + calls + calls;
	}

	int i;
};

KEPT void inherit(int i)
{
	Derived derived(i);
	Large large(i);
}

KEPT void region()
{
#pragma omp parallel for num_threads(1)
	for (int i = 0; i < calls; i++) {
		if (i % 8 == 0)
			region_rare = i;
		else
			region_often = i;
	}
}

void (*volatile pointer)(int) = [](int i) {
	if (i % 8 == 0)
		pointer_rare = i;
	else
		pointer_often = i;
};

// These stand in for the OpenMP libraries, with one thread.
extern "C" {
#ifdef __clang__
int __kmpc_global_thread_num(void *)
{
	return 0;
}
void __kmpc_push_num_threads(void *, int, int)
{
}
void __kmpc_for_static_init_4(void *, int, int, int *, int *, int *, int *, int, int)
{
}
void __kmpc_for_static_fini(void *, int)
{
}
KEPT void __kmpc_fork_call(void *, int, void (*body)(int *, int *), ...)
{
	int thread = 0;

	body(&thread, &thread);
}
#else
int omp_get_num_threads() noexcept
{
	return 1;
}
int omp_get_thread_num() noexcept
{
	return 0;
}
KEPT void GOMP_parallel(void (*body)(void *), void *data, unsigned, unsigned)
{
	body(data);
}
#endif
}

int main()
{
	Task task = coroutine();

	raise(SIGURG);
	each([](int i) KEPT {
		if (i % 8 == 0)
			called_rare = i;
		else
			called_often = i;
	});
	each([](auto i) {
		if (i % 8 == 0)
			generic_rare = i;
		else
			generic_often = i;
	});
	each(outer);
	each(pointer);
	each(inherit);
	resume(task);
	region();
	_exit(0);
}
