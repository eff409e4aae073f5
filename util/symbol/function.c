// SPDX-License-Identifier: GPL-2.0
/* Joins a function's tree of inlined calls with its rows of the line table. */
#include <dwarf.h>
#include <linux/kernel.h>
#include "util/symbol/unit.h"

/* <dwarf.h> lacks it. */
#define AT_GNU_DISCRIMINATOR 0x2136

struct reader {
	struct debuginfo *info;
	struct unit *unit;
	struct source_function *function;
	/* Callers come first, and each extent's ->order is the number of its scope. */
	struct extents inlined;
	/* These are the sorted starts and ends of those extents. */
	VEC(struct edge { u64 address; }) edges;
	struct line_table *table;
	u64 file; /* This is the file number of the last row. */
	const char *path; /* This is the path of that file. */
	struct error *err;
};

static int add_scope(struct reader *reader, Dwarf_Die *die, u32 parent)
{
	struct source_function *function = reader->function;
	size_t first = reader->inlined.nr;
	struct source_scope scope = {
		.parent = parent,
		.call_line = die__number(die, DW_AT_call_line),
		.call_discriminator = die__number(die, AT_GNU_DISCRIMINATOR),
	};
	Dwarf_Attribute attr;
	Dwarf_Addr entry;
	int ret = debuginfo__decl(reader->info, reader->unit, die, &scope.decl, reader->err);

	if (ret)
		return ret;
	if (!dwarf_formaddr(dwarf_attr(die, DW_AT_entry_pc, &attr), &entry))
		scope.entry = entry;
	extents__add(&reader->inlined, reader->info, reader->unit, die, NULL);
	for (size_t i = first; i < reader->inlined.nr; i++) {
		struct extent *extent = &reader->inlined.v[i];

		extent->order = function->scopes.nr;
		vec__push(&reader->edges, { extent->start });
		vec__push(&reader->edges, { extent->end });
	}
	vec__push(&function->scopes, scope);
	return 0;
}

static int read_scopes(struct reader *reader, Dwarf_Die *parent, u32 scope, int depth)
{
	Dwarf_Die die;
	int ret = 0;

	if (depth >= SOURCE_MAX_DEPTH || dwarf_child(parent, &die))
		return 0;
	do {
		u32 inner = reader->function->scopes.nr;

		switch (dwarf_tag(&die)) {
		case DW_TAG_inlined_subroutine:
			ret = add_scope(reader, &die, scope) ?:
				      read_scopes(reader, &die, inner, depth + 1);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
			ret = read_scopes(reader, &die, scope, depth + 1);
			break;
		}
	} while (!ret && !dwarf_siblingof(&die, &die));
	return ret;
}

/* Add [@start, @end) as @line's, cut where an inlined call starts or ends. */
static void add_rows(struct reader *reader, const struct line_row *line, u64 start, u64 end)
{
	size_t next = vec__count_below(&reader->edges, address, start + 1);

	if (line->file != reader->file)
		debuginfo__path(reader->info, reader->table, line->file, reader->unit->folder,
				&reader->path);
	reader->file = line->file;
	do {
		u64 cut = end;

		while (next < reader->edges.nr && reader->edges.v[next].address <= start)
			next++;
		if (next < reader->edges.nr && reader->edges.v[next].address < end)
			cut = reader->edges.v[next].address;
		vec__push(&reader->function->rows,
			  { .address = start,
			    .size = cut - start,
			    .line = line->line,
			    .discriminator = line->discriminator,
			    .path = reader->path,
			    .column = line->column,
			    .statement = reader->table->marks && line->statement &&
					 start == line->address });
		start = cut;
	} while (start < end);
}

/* Functions that the linker folded into one each keep a sequence: take that of our function. */
static const struct line_sequence *find_sequence(const struct reader *reader, u64 address)
{
	const struct line_table *table = reader->table;
	const struct line_sequence *best = NULL, *each;
	u32 line = reader->function->decl->line;

	each = vec__last_upto(&table->sequences, start, address);
	for (; each && (!best || each->start == best->start);
	     each = each > table->sequences.v ? each - 1 : NULL) {
		if (address >= each->end || !binary__section_at(reader->info->binary, each->start))
			break;
		if (!best || table->rows.v[each->first].line - line <=
				     table->rows.v[best->first].line - line)
			best = each;
	}
	return best;
}

static void read_rows(struct reader *reader, u64 start, u64 end)
{
	const struct line_table *table = reader->table;

	while (start < end) {
		const struct line_sequence *sequence = find_sequence(reader, start);
		struct {
			const struct line_row *v;
			size_t nr;
		} rows;
		size_t i;

		if (!sequence) {
			i = vec__count_below(&table->sequences, start, start + 1);
			start = i < table->sequences.nr ? table->sequences.v[i].start : end;
			continue;
		}
		rows.v = table->rows.v + sequence->first;
		rows.nr = sequence->nr;
		i = vec__count_below(&rows, address, start);
		if (i && (i == rows.nr || rows.v[i].address > start))
			i--;
		for (; i < rows.nr && rows.v[i].address < end; i++) {
			u64 next = i + 1 < rows.nr ? rows.v[i + 1].address : sequence->end;

			next = next < end ? next : end;
			if (next < start || (next == start && !rows.v[i].statement))
				continue;
			add_rows(reader, &rows.v[i], start, next);
			start = next;
		}
		start = sequence->end;
	}
}

static int compare_edges(const void *a, const void *b)
{
	return compare(((const struct edge *)a)->address, ((const struct edge *)b)->address);
}

static int read_function(struct reader *reader, Dwarf_Die *die, struct extents *code)
{
	struct source_function *function = reader->function;
	int ret;

	vec__push(&function->scopes, { .decl = function->decl });
	extents__add(code, reader->info, reader->unit, die, NULL);
	ret = read_scopes(reader, die, 0, 0);
	if (!ret)
		ret = debuginfo__line_table(reader->info, &reader->unit->top, &reader->table,
					    reader->err);
	ret = ret ?: line_table__run(reader->table, reader->err);
	if (ret)
		return ret;
	vec__sort(&reader->edges, compare_edges);
	extents__sort(code);
	vec__for_each(code, extent)
		read_rows(reader, extent->start, extent->end);
	/* Callees come after their callers, so each row is left with the innermost. */
	vec__for_each(&reader->inlined, extent) {
		for (size_t i = vec__count_below(&function->rows, address, extent->start);
		     i < function->rows.nr && function->rows.v[i].address < extent->end; i++)
			function->rows.v[i].scope = extent->order;
	}
	return 0;
}

int debuginfo__read(struct debuginfo *info, struct source_function *function, struct error *err)
{
	struct function *whole = container_of(function, struct function, source);
	struct reader reader = { .info = info,
				 .unit = whole->unit,
				 .function = function,
				 .file = UINT64_MAX,
				 .err = err };
	struct extents code = {};
	int ret;

	if (function->scopes.nr)
		return 0;
	ret = read_function(&reader, &whole->die, &code);
	if (ret)
		source_function__forget(function);
	vec__exit(&code);
	vec__exit(&reader.inlined);
	vec__exit(&reader.edges);
	return ret;
}

void source_function__forget(struct source_function *function)
{
	vec__exit(&function->scopes);
	vec__exit(&function->rows);
}

const struct source_row *source_function__row_at(const struct source_function *function,
						 u64 address)
{
	const struct source_row *row = vec__last_upto(&function->rows, address, address);

	return row && address - row->address < row->size ? row : NULL;
}
