// SPDX-License-Identifier: GPL-2.0
/*
 * races KIND: two threads keep an invariant, under that kind of lock, whose two halves lie on
 * different pages. broken() is never called. Prints "ok" if so.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define OWN_PAGE __attribute__((aligned(4096)))
#define RING_SIZE 65536

static volatile long credit OWN_PAGE, debit OWN_PAGE;
static pthread_mutex_t mutex OWN_PAGE = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spinlock;
static atomic_long flag, sequence;

static APART void broken(void)
{
	puts("broken");
	exit(1);
}

static APART void check(void)
{
	if (credit + debit)
		broken();
}

static APART void move(long amount)
{
	credit += amount;
	debit -= amount;
}

static void by_mutex(int writer, long amount)
{
	pthread_mutex_lock(&mutex);
	check();
	move(writer ? amount : -amount);
	pthread_mutex_unlock(&mutex);
}

static void by_rwlock(int writer, long amount)
{
	(writer ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&rwlock);
	check();
	if (writer)
		move(amount);
	pthread_rwlock_unlock(&rwlock);
}

static void by_spinlock(int writer, long amount)
{
	pthread_spin_lock(&spinlock);
	check();
	move(writer ? amount : -amount);
	pthread_spin_unlock(&spinlock);
}

/* The data only go back and forth, so two readings of them can be wrong in the same way. */
static void by_atomic(int writer, long amount)
{
	if (atomic_exchange(&flag, 1))
		return;
	check();
	credit = 1 + writer;
	for (volatile long i = amount % 32; i; i--)
		;
	credit = 0;
	atomic_store(&flag, 0);
}

static void by_sequence(int writer, long amount)
{
	long before = sequence, sum;

	if (writer) {
		sequence++;
		move(amount);
		sequence++;
		return;
	}
	sum = credit + debit;
	if (before % 2 == 0 && before == sequence && sum)
		broken();
}

/* No lock, and one thread: a ring buffer that is mapped twice in a row. */
static void by_alias(int writer, long amount)
{
	static volatile long *ring;
	static size_t at;

	if (!writer)
		return;
	if (!ring) {
		int fd = memfd_create("ring", 0), prot = PROT_READ | PROT_WRITE;

		ring = mmap(NULL, 2 * RING_SIZE, prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (ftruncate(fd, RING_SIZE))
			exit(1);
		for (char *half = (char *)ring; half < (char *)ring + 2 * RING_SIZE;
		     half += RING_SIZE)
			if (mmap(half, RING_SIZE, prot, MAP_SHARED | MAP_FIXED, fd, 0) != half)
				exit(1);
	}
	for (size_t i = 0; i < 5; i++)
		ring[at + i] = amount;
	for (size_t i = 0; i < 5; i++, at = (at + 1) % (RING_SIZE / sizeof(*ring)))
		if (ring[at] != amount)
			broken();
}

static void (*operation)(int writer, long amount);
static int seconds;

/* Under some locks most of the CPU time is the kernel's, which gives no samples. */
static int has_run_enough(void)
{
	struct tms used;

	times(&used);
	return clock() >= seconds * CLOCKS_PER_SEC &&
	       used.tms_utime >= seconds * sysconf(_SC_CLK_TCK) / 4;
}

static void *work(void *writer)
{
	unsigned long x = 1 + !!writer;

	while (!has_run_enough()) {
		for (int round = 0; round < 20000; round++) {
			for (int i = 0; i < 20; i++)
				x = x * 6364136223846793005UL + 1;
			operation(!!writer, x >> 50);
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*operation)(int writer, long amount);
	} kinds[] = { { "mutex", by_mutex },	   { "rwlock", by_rwlock },
		      { "spinlock", by_spinlock }, { "atomic", by_atomic },
		      { "sequence", by_sequence }, { "alias", by_alias } };
	pthread_t other;

	seconds = atoi(getenv("TIMES_AS_LONG") ?: "1");
	for (size_t i = 0; argc == 2 && i < sizeof(kinds) / sizeof(*kinds); i++)
		if (!strcmp(argv[1], kinds[i].name))
			operation = kinds[i].operation;
	if (!operation || pthread_spin_init(&spinlock, 0) ||
	    pthread_create(&other, NULL, work, NULL))
		return 129;
	work(&other);
	pthread_join(other, NULL);
	puts("ok");
	return 0;
}
