// SPDX-License-Identifier: GPL-2.0
#include "util/base/md5.h"
#include "util/symbol/elf-file.h"
#include "util/symbol/probes.h"

/* The byte that follows a probe's id. */
#define PROBE_TYPE 0x0f /* 0 for a block, else a kind of call */
#define PROBE_SENTINEL 0x20 /* not a probe: it names the symbol that the next ones count from */
#define PROBE_HAS_DISCRIMINATOR 0x40
#define PROBE_RELATIVE 0x80

#define NOWHERE UINT64_MAX

struct parser {
	struct pseudo_probes *probes;
	struct cursor *cur;
	struct hashmap functions; /* GUID -> index */
	struct hashmap starts; /* (GUID of a symbol, rank among those of its name) -> address */
	/* This maps a GUID to the number of its symbols that already have a record. */
	struct hashmap claimed;
	/* This is the last probe's address, or NOWHERE in a function that the linker dropped. */
	u64 address;
	u64 owner; /* the GUID of the record's function, until its address has been looked up */
	bool absolute; /* before LLVM 16, addresses did not count from symbols */
	struct error *err;
};

static void add_start(struct parser *parser, u64 guid, u64 address)
{
	struct hashmap_entry *count = hashmap__get(&parser->starts, guid, NOWHERE);

	hashmap__add(&parser->starts, guid, count->val++, address);
}

static void index_symbols(struct parser *parser, const struct elf_symbol *symbols, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		const char *name = symbols[i].name;

		add_start(parser, md5__low64(name, strlen(name)), symbols[i].address);
	}
}

/* Static functions of one name share a GUID; their records and their code are in link order. */
static u64 claim_start(struct parser *parser, u64 guid)
{
	const struct hashmap_entry *count = hashmap__find(&parser->starts, guid, NOWHERE), *start;
	struct hashmap_entry *claimed = count ? hashmap__get(&parser->claimed, guid, 0) : NULL;

	if (!claimed)
		return NOWHERE;
	start = hashmap__find(&parser->starts, guid, claimed->val++ % count->val);
	return start ? start->val : NOWHERE;
}

static int parse_descriptions(struct parser *parser, struct cursor *cur)
{
	struct pseudo_probes *probes = parser->probes;
	struct error *err = parser->err;

	while (cursor__left(cur)) {
		struct probe_function function;
		struct hashmap_entry *entry;
		const void *name;
		u64 guid, len = 0;

		if (cursor__u64(cur, &guid, err) || cursor__u64(cur, &function.checksum, err) ||
		    cursor__uleb(cur, &len, err))
			return -EBADMSG;
		if (len > PROBE_MAX_NAME)
			return cursor__fail(cur, err, "a name is over the limit of %d bytes",
					    PROBE_MAX_NAME);
		if (cursor__take(cur, len, 1, &name, err))
			return -EBADMSG;
		function.name = strtab__intern_len(&probes->names, name, strnlen(name, len));
		entry = hashmap__get(&parser->functions, guid, 0);
		entry->val = probes->functions.nr;
		vec__push(&probes->functions, function);
	}
	return 0;
}

static int parse_address(struct parser *parser, u8 flags)
{
	u64 value;
	int ret = flags & PROBE_RELATIVE ? cursor__sleb(parser->cur, (s64 *)&value, parser->err) :
					   cursor__u64(parser->cur, &value, parser->err);

	if (ret)
		return ret;
	if (flags & PROBE_RELATIVE) {
		if (parser->owner && !parser->absolute)
			parser->address = claim_start(parser, parser->owner);
		if (parser->address != NOWHERE)
			parser->address += value;
	} else if (flags & PROBE_SENTINEL) {
		parser->address = claim_start(parser, value);
	} else {
		parser->address = value ?: NOWHERE;
		parser->absolute = true;
	}
	parser->owner = 0;
	return 0;
}

static int parse_probe(struct parser *parser, u32 scope)
{
	struct pseudo_probes *probes = parser->probes;
	struct cursor *cur = parser->cur;
	u64 id, discriminator = 0;
	u8 flags = 0;
	int ret = cursor__uleb(cur, &id, parser->err);

	ret = ret ?: cursor__u8(cur, &flags, parser->err);
	ret = ret ?: parse_address(parser, flags);
	if (!ret && flags & PROBE_HAS_DISCRIMINATOR)
		ret = cursor__uleb(cur, &discriminator, parser->err);
	if (ret || flags & PROBE_SENTINEL || parser->address == NOWHERE || scope == PROBE_NO_PARENT)
		return ret;
	if (probes->list.nr == PROBE_MAX_PROBES)
		return cursor__fail(cur, parser->err, "over the limit of %d probes",
				    PROBE_MAX_PROBES);
	vec__push(&probes->list, { parser->address, scope, id, discriminator, flags & PROBE_TYPE });
	return 0;
}

/* A function that has no description is stepped over, with all that is inlined into it. */
static int parse_record(struct parser *parser, u32 parent, u64 call, int depth)
{
	struct pseudo_probes *probes = parser->probes;
	const struct hashmap_entry *function;
	u64 guid, nr_probes, nr_inlined;
	struct cursor *cur = parser->cur;
	struct error *err = parser->err;
	u32 scope = PROBE_NO_PARENT;
	int ret;

	if (depth > PROBE_MAX_DEPTH)
		return cursor__fail(cur, err, "inlining is over the limit of %d levels",
				    PROBE_MAX_DEPTH);
	ret = cursor__u64(cur, &guid, err);
	ret = ret ?: cursor__uleb(cur, &nr_probes, err);
	ret = ret ?: cursor__uleb(cur, &nr_inlined, err);
	if (ret)
		return ret;
	if (!depth)
		parser->owner = guid;
	function = hashmap__find(&parser->functions, guid, 0);
	if (function && (!depth || parent != PROBE_NO_PARENT)) {
		if (probes->scopes.nr == PROBE_MAX_PROBES)
			return cursor__fail(cur, err, "over the limit of %d records",
					    PROBE_MAX_PROBES);
		scope = probes->scopes.nr;
		vec__push(&probes->scopes, { function->val, parent,
					     depth ? probes->scopes.v[parent].root : scope, call });
	}
	while (!ret && nr_probes--)
		ret = parse_probe(parser, scope);
	while (!ret && nr_inlined--)
		ret = cursor__uleb(cur, &call, err) ?: parse_record(parser, scope, call, depth + 1);
	return ret;
}

static int compare_probes(const void *a, const void *b)
{
	const struct pseudo_probe *x = a, *y = b;

	return compare(x->address, y->address)	   ?:
		       compare(x->scope, y->scope) ?:
						     compare(x->id, y->id);
}

int pseudo_probes__parse(struct pseudo_probes *probes, struct cursor *descriptions,
			 struct cursor *records, const struct elf_symbol *symbols, size_t nr,
			 struct error *err)
{
	struct parser parser = { .probes = probes, .cur = records, .address = NOWHERE, .err = err };
	int ret = parse_descriptions(&parser, descriptions);

	if (!ret)
		index_symbols(&parser, symbols, nr);

	while (!ret && cursor__left(records))
		ret = parse_record(&parser, PROBE_NO_PARENT, 0, 0);
	if (ret == -EBADMSG)
		error__append(err, ", in its pseudo probes; build it and record again");
	vec__sort(&probes->list, compare_probes);
	hashmap__exit(&parser.functions);
	hashmap__exit(&parser.starts);
	hashmap__exit(&parser.claimed);
	return ret;
}

static struct elf_file *probe_file(const struct binary *binary)
{
	return binary__file_with(binary, ".pseudo_probe");
}

bool binary__has_probes(const struct binary *binary)
{
	return probe_file(binary);
}

int pseudo_probes__read(struct pseudo_probes *probes, const struct binary *binary,
			struct error *err)
{
	static const char *const names[] = { ".pseudo_probe_desc", ".pseudo_probe" };
	struct elf_file *file = probe_file(binary);
	struct cursor sections[2];
	int ret;

	if (!file)
		return 0;
	ret = elf_file__read(file, names, sections, 2, err);
	if (ret)
		return ret;
	return pseudo_probes__parse(probes, &sections[0], &sections[1], binary->symbols.v,
				    binary->symbols.nr, err);
}

void pseudo_probes__exit(struct pseudo_probes *probes)
{
	vec__exit(&probes->functions);
	vec__exit(&probes->scopes);
	vec__exit(&probes->list);
	strtab__exit(&probes->names);
}
