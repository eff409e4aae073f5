// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/convert/samples/addr-space.h"
#include "util/convert/samples/runs.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define DELETED " (deleted)"
#define HUGE_PAGE (2 << 20)
#define LARGE_LIBRARY (256 << 10) /* bytes of code */

/* Threads may outlive what their records say, so a space is kept for this many more exits. */
#define GRACE_EXITS 4096
/* A mapping is compared with this many of the files that have had its path. */
#define REMEMBERED_FILES 64

/* The position of the first map that ends after @addr. */
static size_t addr_space__from(const struct addr_space *space, u64 addr)
{
	size_t low = 0, high = space->maps.nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (space->maps.v[middle].start + space->maps.v[middle].size <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct map *addr_space__find(const struct addr_space *space, u64 addr)
{
	size_t i = space ? addr_space__from(space, addr) : 0;

	return space && i < space->maps.nr && space->maps.v[i].start <= addr ? &space->maps.v[i] :
									       NULL;
}

/* Put @map in, cutting away what it covers. */
static void addr_space__insert(struct addr_space *space, struct map map)
{
	size_t first = addr_space__from(space, map.start), last = first, nr = 0;
	u64 end = map.start + map.size;
	struct map parts[3], *maps;

	vec__reserve(&space->maps, 2);
	maps = space->maps.v;
	while (last < space->maps.nr && maps[last].start < end)
		last++;
	if (first < last && maps[first].start < map.start)
		parts[nr++] = (struct map){ maps[first].start, map.start - maps[first].start,
					    maps[first].shift };
	parts[nr++] = map;
	if (first < last && maps[last - 1].start + maps[last - 1].size > end)
		parts[nr++] = (struct map){ end, maps[last - 1].start + maps[last - 1].size - end,
					    maps[last - 1].shift };

	memmove(maps + first + nr, maps + last, (space->maps.nr - last) * sizeof(*maps));
	memcpy(maps + first, parts, nr * sizeof(*maps));
	space->maps.nr += nr - (last - first);
}

static void addr_space__delete(struct addr_space *space)
{
	vec__exit(&space->maps);
	free(space);
}

static struct addr_space *addr_spaces__find(struct addr_spaces *spaces, u32 pid)
{
	struct hashmap_entry *entry = hashmap__find(&spaces->processes, pid, 0);
	struct addr_space *space = entry ? entry->ptr : NULL;

	if (space)
		space->last_used = spaces->exits;
	return space;
}

const struct addr_space *addr_spaces__process(struct addr_spaces *spaces, u32 pid)
{
	return addr_spaces__find(spaces, pid);
}

static struct addr_space *addr_spaces__get(struct addr_spaces *spaces, u32 pid)
{
	struct hashmap_entry *entry = hashmap__get(&spaces->processes, pid, 0);

	if (!entry->ptr)
		entry->ptr = xcalloc(1, sizeof(struct addr_space));
	return addr_spaces__find(spaces, pid);
}

static enum image_kind kind_of(const struct mapping *mapping)
{
	static const char *const memory[] = { "//", "/anon_hugepage", "/dev/zero", "/SYSV",
					      "/memfd:" };
	const char *path = mapping->path;

	if (mapping->kernel)
		return strstarts(path, KERNEL_NAME) || strstr(path, "vmlinux") ? IMAGE_KERNEL :
										 IMAGE_MODULE;
	/* A program run from a memfd is still a binary. */
	if (mapping->id.size)
		return path[0] == '[' ? IMAGE_MEMORY : IMAGE_FILE;
	for (size_t i = 0; i < ARRAY_SIZE(memory); i++)
		if (strstarts(path, memory[i]))
			return IMAGE_MEMORY;
	return !path[0] || path[0] == '[' || strstr(path, "/libhugetlbfs.tmp.") ? IMAGE_MEMORY :
										  IMAGE_FILE;
}

static bool known_to_differ(u64 a, u64 b)
{
	return a && b && a != b;
}

/* A linker removes the old file first, so the new one often gets the same number. */
static bool image__take_inode(struct image *image, struct recorded_inode inode)
{
	if (known_to_differ(image->inode.number, inode.number) ||
	    known_to_differ(image->inode.generation, inode.generation))
		return false;
	image->inode.number = image->inode.number ?: inode.number;
	image->inode.generation = image->inode.generation ?: inode.generation;
	return true;
}

/* Return the binary number of the file with @inode, of those that had the path of @newest, or 0. */
static u32 addr_spaces__find_file(struct addr_spaces *spaces, u32 newest,
				  struct recorded_inode inode)
{
	u32 binary = newest;

	for (int i = 0; binary && i < REMEMBERED_FILES; i++) {
		struct image *image = &spaces->images.v[binary - 1];

		if (image->kind != IMAGE_FILE || image->id.size || image__take_inode(image, inode))
			return binary;
		binary = image->earlier;
	}
	return 0;
}

/* The binary number of what @mapping maps, or 0 if there are too many binaries. */
static u32 addr_spaces__image(struct addr_spaces *spaces, const struct mapping *mapping)
{
	struct image image = { .kind = kind_of(mapping),
			       .id = mapping->id,
			       .inode = mapping->inode };
	size_t length = strlen(mapping->path);
	char id[BUILD_ID_TEXT_SIZE];
	struct hashmap_entry *entry;
	const char *key;
	u32 binary;

	if (length > strlen(DELETED) && !strcmp(mapping->path + length - strlen(DELETED), DELETED))
		length -= strlen(DELETED);
	if (image.kind == IMAGE_KERNEL) {
		bool named = strstarts(mapping->path, KERNEL_NAME) && length > strlen(KERNEL_NAME);

		image.anchor = strtab__intern(
			&spaces->strings, named ? mapping->path + strlen(KERNEL_NAME) : "_text");
		if (named)
			length = strlen(KERNEL_NAME);
	}
	image.path = strtab__intern_len(&spaces->strings, mapping->path, length);
	key = strtab__intern(&spaces->strings, build_id__text(&mapping->id, id));
	if (spaces->images.nr == PLACE_MAX_BINARY)
		return 0;

	entry = hashmap__get(&spaces->image_index, strtab__id(image.path), strtab__id(key));
	binary = addr_spaces__find_file(spaces, entry->val, mapping->inode);
	if (binary)
		return binary;
	image.earlier = entry->val;
	if (image.earlier)
		spaces->images.v[image.earlier - 1].replaced = true;
	vec__push(&spaces->images, image);
	entry->val = spaces->images.nr;
	return entry->val;
}

static bool is_kind(const struct addr_spaces *spaces, const struct map *map, enum image_kind kind)
{
	return map && spaces->images.v[place__binary(map->start + map->shift) - 1].kind == kind;
}

static bool is_huge(const struct map *map)
{
	return map->start % HUGE_PAGE == 0 && map->size % HUGE_PAGE == 0;
}

/* Whether @map can be more of the file that @file maps. If so, it becomes that. */
static bool continue_file(const struct addr_spaces *spaces, struct map *map, const struct map *file)
{
	u32 binary;

	if (!is_kind(spaces, file, IMAGE_FILE))
		return false;
	binary = place__binary(file->start + file->shift);
	if (place__binary(map->start + file->shift) != binary ||
	    place__binary(map->start + map->size - 1 + file->shift) != binary)
		return false;
	map->shift = file->shift;
	return true;
}

/*
 * The mapping that the anonymous @map is a copy of, or NULL. A program is never unmapped, so what
 * replaces its code is a copy. Generated code may come to lie where a library was, but hardly so
 * that it ends where a large library's code did, and covers most of that.
 */
static const struct map *find_original(const struct addr_space *space, const struct map *map)
{
	u64 end = map->start + map->size;
	const struct map *last = addr_space__find(space, end - 1);
	const struct map *file = last ?: addr_space__find(space, map->start);

	if (!file || place__binary(file->start + file->shift) == space->program)
		return file;
	return file->start + file->size == end && file->size >= LARGE_LIBRARY &&
			       map->size > file->size / 2 ?
		       file :
		       NULL;
}

/*
 * Programs copy their code to huge pages and map those over it. The copy then replaces the
 * file's mapping or, where the process was found running, adjoins what is left of it.
 */
static void addr_spaces__insert(struct addr_spaces *spaces, struct addr_space *space,
				struct map map)
{
	const struct map *before = addr_space__find(space, map.start - 1);

	if (!space->maps.nr)
		space->program = place__binary(map.start + map.shift);
	if (is_kind(spaces, &map, IMAGE_MEMORY) && !is_huge(&map)) {
		/* The copy only repeats what the space has already. */
		if (is_kind(spaces, find_original(space, &map), IMAGE_FILE))
			return;
	} else if (is_kind(spaces, &map, IMAGE_MEMORY)) {
		if (!continue_file(spaces, &map, addr_space__find(space, map.start)) &&
		    !continue_file(spaces, &map,
				   addr_space__find(space, map.start + map.size - 1)) &&
		    !continue_file(spaces, &map, before))
			continue_file(spaces, &map, addr_space__find(space, map.start + map.size));
	} else if (is_kind(spaces, before, IMAGE_MEMORY) && is_huge(before)) {
		continue_file(spaces, (struct map *)before, &map);
	}
	addr_space__insert(space, map);
}

/*
 * Since Linux 6.4 a module's size counts its data too, which lies elsewhere. Its code, from @start,
 * ends no later than where the next binary starts.
 */
static u64 module_end(const struct addr_space *kernel, u64 start, u64 end)
{
	for (size_t i = addr_space__from(kernel, start); i < kernel->maps.nr; i++) {
		const struct map *next = &kernel->maps.v[i];

		if (next->start > start && !place__offset(next->start + next->shift))
			return min(end, next->start);
	}
	return end;
}

void addr_spaces__map(struct addr_spaces *spaces, const struct mapping *mapping)
{
	struct addr_space *space = mapping->kernel ? &spaces->kernel :
						     addr_spaces__get(spaces, mapping->pid);
	u64 start = mapping->start, offset = mapping->offset;
	u64 end = start + min(mapping->size, ~start);
	u32 binary = addr_spaces__image(spaces, mapping);
	enum image_kind kind;

	if (!binary)
		return;
	kind = spaces->images.v[binary - 1].kind;
	/* The kernel's "offset" is where its anchor was, which undoes address randomisation. */
	if (kind == IMAGE_KERNEL)
		start = max(start, offset);
	if (kind == IMAGE_MODULE)
		end = module_end(space, start, end);
	if (kind != IMAGE_FILE)
		offset = 0;
	/* Where kptr_restrict hid an address from the recorder, it wrote 0. */
	if ((mapping->kernel && !start) || start >= end || offset != place__offset(offset))
		return;
	addr_spaces__insert(spaces, space,
			    (struct map){ start, min(end - start, place__at(1, 0) - offset),
					  place__at(binary, offset) - start });
}

/* Free the spaces of processes that exited long ago, to bound the memory that is used. */
static void addr_spaces__forget_dead(struct addr_spaces *spaces)
{
	VEC(u32) dead = {};

	hashmap__for_each(&spaces->processes, entry) {
		const struct addr_space *space = entry->ptr;

		if (space->threads < 0 && spaces->exits - space->last_used > GRACE_EXITS)
			vec__push(&dead, entry->a);
	}
	vec__for_each(&dead, pid) {
		addr_space__delete(addr_spaces__find(spaces, *pid));
		hashmap__remove(&spaces->processes, *pid, 0);
	}
	vec__exit(&dead);
}

void addr_spaces__change(struct addr_spaces *spaces, enum task_change change, u32 pid, u32 parent)
{
	struct addr_space *space = addr_spaces__get(spaces, pid);
	const struct addr_space *original;

	if (change == TASK_THREAD) {
		space->threads++;
		return;
	}
	if (change == TASK_EXIT) {
		space->threads--;
		if (++spaces->exits % GRACE_EXITS == 0)
			addr_spaces__forget_dead(spaces);
		return;
	}
	original = change == TASK_FORK ? addr_spaces__find(spaces, parent) : NULL;
	if (original == space)
		return;
	space->threads = 0;
	space->maps.nr = 0;
	space->program = original ? original->program : 0;
	if (original)
		vec__append(&space->maps, original->maps.v, original->maps.nr);
}

void addr_spaces__exit(struct addr_spaces *spaces)
{
	hashmap__for_each(&spaces->processes, entry)
		addr_space__delete(entry->ptr);
	hashmap__exit(&spaces->processes);
	hashmap__exit(&spaces->image_index);
	vec__exit(&spaces->kernel.maps);
	vec__exit(&spaces->images);
	strtab__exit(&spaces->strings);
}
