// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <stdio.h>
#include "util/symbol/lines.h"

#define DWARF64_ESCAPE 0xffffffff

struct header {
	struct cursor cur;
	const struct dwarf_file *dwarf;
	size_t offset_size;
};

static int read_number(struct cursor *cur, size_t size, u64 *out, struct error *err)
{
	u32 word = 0;
	u16 half = 0;
	u8 byte = 0;
	int ret;

	if (size == 8)
		return cursor__u64(cur, out, err);
	ret = size == 4 ? cursor__u32(cur, &word, err) :
	      size == 2 ? cursor__u16(cur, &half, err) :
	      size == 1 ? cursor__u8(cur, &byte, err) :
			  cursor__skip(cur, size, err);
	*out = word | half | byte;
	return ret;
}

static int read_string_at(struct header *header, enum dwarf_section section, const char **text,
			  struct error *err)
{
	struct cursor strings = header->dwarf->sections[section];
	u64 offset;

	if (read_number(&header->cur, header->offset_size, &offset, err) ||
	    cursor__skip(&strings, offset, err))
		return -EBADMSG;
	return cursor__string(&strings, text, err);
}

/* Sets one of *@text and *@number, by the kind of @form. */
static int read_field(struct header *header, u64 form, const char **text, u64 *number,
		      struct error *err)
{
	struct cursor *cur = &header->cur;

	switch (form) {
	case DW_FORM_string:
		return cursor__string(cur, text, err);
	case DW_FORM_strp:
		return read_string_at(header, DWARF_STR, text, err);
	case DW_FORM_line_strp:
		return read_string_at(header, DWARF_LINE_STR, text, err);
	case DW_FORM_udata:
		return cursor__uleb(cur, number, err);
	case DW_FORM_data1:
		return read_number(cur, 1, number, err);
	case DW_FORM_data2:
		return read_number(cur, 2, number, err);
	case DW_FORM_data4:
		return read_number(cur, 4, number, err);
	case DW_FORM_data8:
		return read_number(cur, 8, number, err);
	case DW_FORM_data16:
		return cursor__skip(cur, 16, err);
	case DW_FORM_block:
		return cursor__uleb(cur, number, err) ?: cursor__skip(cur, *number, err);
	default:
		return cursor__fail(cur, err, "a line table has the unknown form %#llx",
				    (unsigned long long)form);
	}
}

static void add_entry(struct line_table *table, bool folder, struct line_file entry)
{
	if (folder)
		vec__push(&table->folders, entry.name);
	else
		vec__push(&table->files, entry);
}

/* DWARF 5: a list of folders or files, after a description of its fields. */
static int read_described_list(struct line_table *table, struct header *header, bool folders,
			       struct error *err)
{
	struct cursor *cur = &header->cur;
	u64 kinds[UINT8_MAX], forms[UINT8_MAX], nr = 0;
	u8 fields = 0;
	int ret = cursor__u8(cur, &fields, err);

	for (int i = 0; !ret && i < fields; i++)
		ret = cursor__uleb(cur, &kinds[i], err) ?: cursor__uleb(cur, &forms[i], err);
	ret = ret ?: cursor__uleb(cur, &nr, err);
	while (!ret && fields && nr--) {
		struct line_file entry = { "", 0 };

		for (int i = 0; !ret && i < fields; i++) {
			const char *text = "";
			u64 number = 0;

			ret = read_field(header, forms[i], &text, &number, err);
			if (kinds[i] == DW_LNCT_path)
				entry.name = text;
			else if (kinds[i] == DW_LNCT_directory_index)
				entry.folder = number;
		}

		if (!ret)
			add_entry(table, folders, entry);
	}
	return ret;
}

/* Before DWARF 5 the lists count from 1, and end with an empty name. */
static int read_plain_list(struct line_table *table, struct cursor *cur, bool folders,
			   struct error *err)
{
	struct line_file entry = { "", 0 };
	u64 unused;
	int ret;

	for (;;) {
		add_entry(table, folders, entry);
		ret = cursor__string(cur, &entry.name, err);
		if (ret || !*entry.name)
			break;
		if (!folders &&
		    (cursor__uleb(cur, &entry.folder, err) || cursor__uleb(cur, &unused, err) ||
		     cursor__uleb(cur, &unused, err)))
			return -EBADMSG;
	}
	return ret;
}

int line_table__init(struct line_table *table, const struct dwarf_file *dwarf, u64 offset,
		     struct error *err)
{
	struct header header = { dwarf->sections[DWARF_LINE], dwarf, 4 };
	struct cursor *cur = &header.cur;
	const u8 *fixed = NULL;
	u64 length = 0;
	u16 version = 0;
	int ret;

	if (cursor__skip(cur, offset, err) || read_number(cur, 4, &length, err))
		return -EBADMSG;
	if (length == DWARF64_ESCAPE && read_number(cur, header.offset_size = 8, &length, err))
		return -EBADMSG;
	if (cursor__slice(cur, cur->pos, length, cur, err) || cursor__u16(cur, &version, err))
		return -EBADMSG;
	if (version < 2 || version > 5)
		return cursor__fail(cur, err, "a line table is DWARF %u; build with -gdwarf-5",
				    version);
	if (cursor__skip(cur, version >= 5 ? 2 : 0, err) ||
	    read_number(cur, header.offset_size, &length, err))
		return -EBADMSG;
	table->program = *cur;
	if (cursor__skip(&table->program, length, err) || cursor__u8(cur, &table->step, err) ||
	    cursor__skip(cur, version >= 4, err) ||
	    cursor__take(cur, 4, 1, (const void **)&fixed, err))
		return -EBADMSG;
	table->statement = fixed[0];
	table->line_base = (s8)fixed[1];
	table->line_range = fixed[2];
	table->opcodes = fixed[3];
	if (!table->line_range || !table->opcodes)
		return cursor__fail(cur, err, "a line table's header is damaged");
	ret = cursor__take(cur, table->opcodes - 1, 1, (const void **)&table->operands, err);
	for (int folders = 1; !ret && folders >= 0; folders--)
		ret = version >= 5 ? read_described_list(table, &header, folders, err) :
				     read_plain_list(table, cur, folders, err);
	return ret;
}

/* The state machine that a line program drives. */
struct line_state {
	struct line_table *table;
	struct line_row row;
	size_t first; /* The current sequence starts at this row. */
};

static void line_state__reset(struct line_state *machine)
{
	const struct line_table *table = machine->table;

	machine->row = (struct line_row){ .line = 1, .file = 1, .statement = table->statement };
	machine->first = table->rows.nr;
}

static void line_state__emit(struct line_state *machine)
{
	struct line_table *table = machine->table;

	/* Even without marks, a row that only changes the discriminator is not a statement. */
	if (!machine->row.statement && table->rows.nr &&
	    table->rows.v[table->rows.nr - 1].line != machine->row.line)
		table->marks = true;
	vec__push(&table->rows, machine->row);
	machine->row.discriminator = 0;
}

static void line_state__end_sequence(struct line_state *machine)
{
	struct line_table *table = machine->table;
	struct line_sequence sequence = { 0, machine->row.address, machine->first,
					  table->rows.nr - machine->first };

	line_state__reset(machine);
	if (!sequence.nr)
		return;
	sequence.start = table->rows.v[sequence.first].address;
	if (sequence.start < sequence.end)
		vec__push(&table->sequences, sequence);
}

static int line_state__extended(struct line_state *machine, struct cursor *cur, struct error *err)
{
	struct cursor operands;
	u64 length, value = 0;
	u8 opcode = 0;
	int ret = cursor__uleb(cur, &length, err);

	ret = ret ?: cursor__slice(cur, cur->pos, length, &operands, err);
	ret = ret ?: cursor__skip(cur, length, err);
	if (ret || !length || cursor__u8(&operands, &opcode, err))
		return ret;
	switch (opcode) {
	case DW_LNE_end_sequence:
		line_state__end_sequence(machine);
		return 0;
	case DW_LNE_set_address:
		return read_number(&operands, length - 1, &machine->row.address, err);
	case DW_LNE_set_discriminator:
		ret = cursor__uleb(&operands, &value, err);
		machine->row.discriminator = value;
		return ret;
	default:
		return 0;
	}
}

static int line_state__standard(struct line_state *machine, u8 opcode, struct cursor *cur,
				struct error *err)
{
	const struct line_table *table = machine->table;
	struct line_row *row = &machine->row;
	u64 value = 0;
	int ret = 0;

	if (opcode == DW_LNS_advance_line)
		ret = cursor__sleb(cur, (s64 *)&value, err);
	else if (opcode == DW_LNS_fixed_advance_pc)
		ret = read_number(cur, 2, &value, err);
	else
		for (int i = 0; !ret && i < table->operands[opcode - 1]; i++)
			ret = cursor__uleb(cur, &value, err);

	switch (opcode) {
	case DW_LNS_copy:
		if (!ret)
			line_state__emit(machine);
		return ret;
	case DW_LNS_advance_pc:
		row->address += value * table->step;
		break;
	case DW_LNS_advance_line:
		row->line += value;
		break;
	case DW_LNS_set_file:
		row->file = value;
		break;
	case DW_LNS_set_column:
		row->column = value;
		break;
	case DW_LNS_negate_stmt:
		row->statement = !row->statement;
		break;
	case DW_LNS_const_add_pc:
		row->address += (UINT8_MAX - table->opcodes) / table->line_range * table->step;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += value;
		break;
	}
	return ret;
}

static int compare_sequences(const void *a, const void *b)
{
	const struct line_sequence *x = a, *y = b;

	return compare(x->start, y->start) ?: compare(x->first, y->first);
}

int line_table__run(struct line_table *table, struct error *err)
{
	struct line_state machine = { .table = table };
	struct cursor *cur = &table->program;
	int ret = 0;

	if (!cursor__left(cur))
		return 0;
	line_state__reset(&machine);
	while (!ret && cursor__left(cur)) {
		u8 opcode = cur->data[cur->pos++];

		if (opcode >= table->opcodes) {
			opcode -= table->opcodes;
			machine.row.address += opcode / table->line_range * table->step;
			machine.row.line += table->line_base + opcode % table->line_range;
			line_state__emit(&machine);
		} else if (opcode) {
			ret = line_state__standard(&machine, opcode, cur, err);
		} else {
			ret = line_state__extended(&machine, cur, err);
		}
	}
	vec__sort(&table->sequences, compare_sequences);
	return ret;
}

void line_table__exit(struct line_table *table)
{
	vec__exit(&table->folders);
	vec__exit(&table->files);
	vec__exit(&table->rows);
	vec__exit(&table->sequences);
}

char *line_table__path(const struct line_table *table, u64 file, const char *base)
{
	const char *folder = "", *name;

	if (file >= table->files.nr || !*table->files.v[file].name)
		return NULL;
	name = table->files.v[file].name;
	if (*name != '/' && table->files.v[file].folder < table->folders.nr)
		folder = table->folders.v[table->files.v[file].folder];
	if (!base || *name == '/' || *folder == '/' || !strcmp(base, folder))
		base = "";
	return xasprintf("%s%s%s%s%s", base, *base ? "/" : "", folder, *folder ? "/" : "", name);
}
