// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <linux/kernel.h>
#include "util/record/lookahead/engine/cache.h"

#define MAX_CODE_SIZE (32 << 20)
#define MIN_CODE_SIZE (128 << 10)
/* With less than one part in this left, all translations are dropped before a run. */
#define CODE_RESERVE 4

static struct code_cache *code_cache_of(struct model_cache *view)
{
	return container_of(view, struct code_cache, view);
}

static bool code_cache__write(struct model_cache *view, u8 *at, const void *bytes, size_t size)
{
	return pwrite(code_cache_of(view)->fd, bytes, size, at - view->start) == (ssize_t)size;
}

static u8 *code_cache__find(struct model_cache *view, u64 key, u64 addr)
{
	const struct hashmap_entry *entry = hashmap__find(&code_cache_of(view)->index, key, addr);

	return entry ? entry->ptr : NULL;
}

static void code_cache__add(struct model_cache *view, u64 key, u64 addr, u8 *translation)
{
	hashmap__get(&code_cache_of(view)->index, key, addr)->ptr = translation;
}

int code_cache__init(struct code_cache *cache, struct error *err)
{
	size_t size = MAX_CODE_SIZE;
	struct rlimit limit;
	u8 *code;

	*cache = (struct code_cache){ .fd = -1 };
	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < size)
		size = model__page_of(limit.rlim_cur);
	if (size < MIN_CODE_SIZE)
		return error__set(
			err, -EFBIG,
			"the limit on file size (ulimit -f) leaves no room for generated code");
	cache->fd = memfd_create("lookahead-code", MFD_CLOEXEC);
	if (cache->fd < 0 || ftruncate(cache->fd, size))
		return error__errno(err, "cannot make memory for generated code: %m");
	code = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_SHARED, cache->fd, 0);
	if (code == MAP_FAILED)
		return error__errno(err, "cannot map memory for generated code: %m");
	cache->view = (struct model_cache){ .start = code,
					    .next = code,
					    .end = code + size,
					    .write = code_cache__write,
					    .find = code_cache__find,
					    .add = code_cache__add };
	return 0;
}

void code_cache__exit(struct code_cache *cache)
{
	if (cache->view.start)
		munmap(cache->view.start, cache->view.end - cache->view.start);
	if (cache->fd >= 0)
		close(cache->fd);
	hashmap__exit(&cache->index);
}

bool code_cache__make_room(struct code_cache *cache)
{
	const struct model_cache *view = &cache->view;

	if ((view->end - view->next) * CODE_RESERVE >= view->end - view->start)
		return false;
	hashmap__clear(&cache->index);
	return true;
}
