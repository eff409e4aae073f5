// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <linux/kernel.h>
#include "util/convert/bolt/bolt-map.h"

#define HASH_SIZE 8

/* After the first failure, reading gives 0, so only loops need to look at @ret. */
struct parser {
	struct bolt_map *map;
	struct cursor cur;
	bool cold_has_skew; /* From LLVM 20, a split-off part is encoded as a hot one is. */
	u64 address; /* Each address is stored as the step from the one before. */
	int ret;
};

static u64 read_number(struct parser *parser)
{
	u64 number = 0;

	parser->ret = parser->ret ?: cursor__uleb(&parser->cur, &number, NULL);
	return number;
}

static const u8 *read_bytes(struct parser *parser, u64 size)
{
	const void *bytes = NULL;

	parser->ret = parser->ret ?: cursor__take(&parser->cur, size, 1, &bytes, NULL);
	return bytes;
}

static void require(struct parser *parser, bool condition)
{
	parser->ret = parser->ret ?: condition ? 0 : -EBADMSG;
}

/*
 * An input offset is stored doubled, plus 1 for a branch. The first @nr_unmoved entries have none:
 * they are at their output offset plus @skew, and a bitmap says which are branches.
 */
static void read_entries(struct parser *parser, struct bolt_fragment *fragment, u64 nr_unmoved,
			 u64 skew)
{
	const u8 *branches = read_bytes(parser, nr_unmoved / 8 + !!(nr_unmoved % 8));
	u64 input = 0, previous = 0;

	for (u64 i = 0; i < fragment->nr && !parser->ret; i++) {
		u64 output = (parser->address += read_number(parser)) - fragment->address;
		s64 step = 0;

		if (i < nr_unmoved)
			input = (output + skew) << 1 | (branches[i / 8] >> i % 8 & 1);
		else
			parser->ret = parser->ret ?: cursor__sleb(&parser->cur, &step, NULL);
		input += step;
		/* A block also has a hash and its number. */
		if (!(input & 1)) {
			read_bytes(parser, HASH_SIZE);
			read_number(parser);
		}
		require(parser, output >= previous && output <= UINT32_MAX && input <= UINT32_MAX);
		previous = output;
		if (!parser->ret)
			vec__push(&parser->map->entries, { output, input >> 1, input & 1 });
	}
}

static struct bolt_fragment start_fragment(struct parser *parser)
{
	parser->address += read_number(parser);
	return (struct bolt_fragment){ parser->address, parser->address, parser->map->entries.nr,
				       0 };
}

static void finish_fragment(struct parser *parser, struct bolt_fragment *fragment, bool has_unmoved,
			    u64 skew)
{
	fragment->nr = read_number(parser);
	require(parser, fragment->nr <= BOLT_MAP_MAX_ENTRIES - fragment->first);
	read_entries(parser, fragment, has_unmoved ? read_number(parser) : 0, skew);
	if (!parser->ret)
		vec__push(&parser->map->fragments, *fragment);
}

static void read_hot_part(struct parser *parser)
{
	struct bolt_fragment fragment = start_fragment(parser);
	u64 nr_entry_points;

	read_bytes(parser, HASH_SIZE);
	read_number(parser); /* Skip the number of blocks. */
	nr_entry_points = read_number(parser);
	finish_fragment(parser, &fragment, true, 0);
	for (; nr_entry_points && !parser->ret; nr_entry_points--)
		read_number(parser);
}

static void read_tables(struct parser *parser)
{
	struct bolt_map *map = parser->map;
	u64 nr_hot = read_number(parser), hot = 0;

	for (u64 i = 0; i < nr_hot && !parser->ret; i++)
		read_hot_part(parser);
	for (u64 nr = read_number(parser); nr && !parser->ret; nr--) {
		struct bolt_fragment fragment = start_fragment(parser);

		hot += read_number(parser);
		require(parser, hot < nr_hot);
		if (parser->ret)
			break;
		fragment.function = map->fragments.v[hot].address;
		finish_fragment(parser, &fragment, parser->cold_has_skew,
				parser->cold_has_skew ? read_number(parser) : 0);
	}
	require(parser, !cursor__left(&parser->cur));
}

static int compare_fragments(const void *left, const void *right)
{
	const struct bolt_fragment *a = left, *b = right;

	return compare(a->address, b->address) ?: compare(a->first, b->first);
}

/* Narrow @cur from an ELF note to its contents. */
static int open_note(struct cursor *cur)
{
	u32 name_size, size, type;

	if (cursor__u32(cur, &name_size, NULL) || cursor__u32(cur, &size, NULL) ||
	    cursor__u32(cur, &type, NULL) || cursor__skip(cur, (name_size + 3ULL) & ~3ULL, NULL))
		return -EBADMSG;
	return cursor__slice(cur, cur->pos, size, cur, NULL);
}

int bolt_map__parse(struct bolt_map *map, struct cursor section, struct error *err)
{
	bool is_note = !open_note(&section);

	/* The section has no version, so take the encoding that accounts for all of its bytes. */
	for (int newer = 0; is_note && newer < 2; newer++) {
		struct parser parser = { map, section, .cold_has_skew = newer };

		read_tables(&parser);
		if (!parser.ret) {
			vec__sort(&map->fragments, compare_fragments);
			return 0;
		}
		bolt_map__exit(map);
	}
	return error__set(
		err, -EBADMSG,
		"%s: BOLT's address translation is damaged, past the limit of %d entries, or of an unknown release; give the recording to that release's perf2bolt",
		section.path, BOLT_MAP_MAX_ENTRIES);
}

const struct bolt_fragment *bolt_map__find(const struct bolt_map *map, u64 address)
{
	size_t i = vec__count_below(&map->fragments, address, address);

	return i < map->fragments.nr && map->fragments.v[i].address == address ?
		       &map->fragments.v[i] :
		       NULL;
}

void bolt_map__exit(struct bolt_map *map)
{
	vec__exit(&map->fragments);
	vec__exit(&map->entries);
}
