// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include "util/convert/layout/block-map.h"

#define OLDEST_VERSION 1
#define FIRST_WITH_IDS 2
#define FIRST_WITH_WIDE_FEATURES 5
#define NEWEST_VERSION 5

enum feature {
	HAS_ENTRY_COUNT = 1 << 0,
	HAS_FREQUENCIES = 1 << 1,
	HAS_PROBABILITIES = 1 << 2,
	HAS_RANGES = 1 << 3,
	HAS_NO_BLOCKS = 1 << 4,
	HAS_CALLS = 1 << 5,
	HAS_HASHES = 1 << 6,
	HAS_SAMPLED_COUNTS = 1 << 7,
	KNOWN_FEATURES = 0xff,
};

#define BLOCK_RETURNS 1
#define BLOCK_FALLS_THROUGH 8

/* After the first failure, reading gives 0, so only loops need to look at @ret. */
struct parser {
	struct block_map *map;
	struct cursor cur;
	u8 version;
	u16 features;
	int ret;
	struct error *err;
};

#define parser__read(parser, verb, ...)   \
	((parser)->ret = (parser)->ret ?: \
					 cursor__##verb(&(parser)->cur, __VA_ARGS__, (parser)->err))

static u64 read_number(struct parser *parser)
{
	u64 number = 0;

	parser__read(parser, uleb, &number);
	return number;
}

static void skip_numbers(struct parser *parser, u64 nr)
{
	for (; nr && !parser->ret; nr--)
		read_number(parser);
}

/* Returns the end of the block, which starts a gap after @address. */
static u64 read_block(struct parser *parser, u64 address, u64 index)
{
	u64 id = parser->version >= FIRST_WITH_IDS ? read_number(parser) : index, size = 0, flags;

	address += read_number(parser);
	/* The size that follows counts from the last call. */
	for (u64 nr = parser->features & HAS_CALLS ? read_number(parser) : 0; nr && !parser->ret;
	     nr--)
		size += read_number(parser);
	size += read_number(parser);
	flags = read_number(parser);
	if (parser->features & HAS_HASHES)
		parser__read(parser, skip, sizeof(u64));
	if (parser->ret)
		return 0;
	if (id > UINT32_MAX || size > UINT32_MAX || parser->map->blocks.nr == BLOCK_MAP_MAX_BLOCKS)
		parser->ret =
			cursor__fail(&parser->cur, parser->err,
				     "the map of basic blocks is damaged, or past the limit of %d",
				     BLOCK_MAP_MAX_BLOCKS);
	else
		vec__push(&parser->map->blocks, { address, size, id, flags & BLOCK_RETURNS,
						  flags & BLOCK_FALLS_THROUGH });
	return address + size;
}

/* These are the compiler's own counts for @nr blocks. */
static void skip_counts(struct parser *parser, u64 nr)
{
	int extra = !!(parser->features & HAS_SAMPLED_COUNTS);

	skip_numbers(parser, parser->features & HAS_ENTRY_COUNT);
	for (; nr && !parser->ret && parser->features & (HAS_FREQUENCIES | HAS_PROBABILITIES);
	     nr--) {
		if (parser->features & HAS_FREQUENCIES)
			skip_numbers(parser, 1 + extra);
		if (parser->features & HAS_PROBABILITIES)
			skip_numbers(parser, read_number(parser) * (2 + extra));
	}
}

static void read_header(struct parser *parser)
{
	u8 features = 0;

	parser__read(parser, u8, &parser->version);
	if (parser->version < FIRST_WITH_WIDE_FEATURES) {
		parser__read(parser, u8, &features);
		parser->features = features;
	} else {
		parser__read(parser, u16, &parser->features);
	}
	if (!parser->ret && (parser->version < OLDEST_VERSION || parser->version > NEWEST_VERSION ||
			     parser->features & ~KNOWN_FEATURES))
		parser->ret = cursor__fail(
			&parser->cur, parser->err,
			"the map of basic blocks is of version %d with features %#x, which this program does not know",
			parser->version, parser->features);
}

static void read_function(struct parser *parser)
{
	struct block_map *map = parser->map;
	size_t first = map->blocks.nr;
	u64 nr_blocks = 0;

	read_header(parser);
	for (u64 ranges = parser->features & HAS_RANGES ? read_number(parser) : 1;
	     ranges && !parser->ret; ranges--) {
		u64 address = 0, nr;

		parser__read(parser, u64, &address);
		nr = read_number(parser);
		nr_blocks += nr;
		for (u64 i = 0; i < nr && !parser->ret && !(parser->features & HAS_NO_BLOCKS); i++)
			address = read_block(parser, address, i);
	}
	skip_counts(parser, nr_blocks);
	if (!parser->ret && map->blocks.nr > first)
		vec__push(&map->functions,
			  { map->blocks.v[first].address, first, map->blocks.nr - first });
}

static int compare_functions(const void *left, const void *right)
{
	const struct mapped_function *a = left, *b = right;

	return compare(a->address, b->address) ?: compare(a->first, b->first);
}

int block_map__parse(struct block_map *map, struct cursor section, struct error *err)
{
	struct parser parser = { .map = map, .cur = section, .err = err };

	while (!parser.ret && cursor__left(&parser.cur))
		read_function(&parser);
	if (parser.ret)
		block_map__exit(map);
	vec__sort(&map->functions, compare_functions);
	return parser.ret;
}

const struct mapped_function *block_map__find(const struct block_map *map, u64 address)
{
	size_t i = vec__count_below(&map->functions, address, address);

	return i < map->functions.nr && map->functions.v[i].address == address ?
		       &map->functions.v[i] :
		       NULL;
}

void block_map__exit(struct block_map *map)
{
	vec__exit(&map->functions);
	vec__exit(&map->blocks);
}
