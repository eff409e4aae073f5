// SPDX-License-Identifier: GPL-2.0
/* DWARF line tables. The input also serves as the sections of strings. */
#include "util/symbol/lines.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct line_table table = {};
	struct dwarf_file dwarf = {};
	struct error err;

	for (int i = 0; i < DWARF_SECTIONS; i++)
		dwarf.sections[i] = cursor__over("input", data, size);
	if (!line_table__init(&table, &dwarf, 0, &err) && !line_table__run(&table, &err)) {
		vec__for_each(&table.sequences, sequence) {
			if (!sequence->nr || sequence->first + sequence->nr > table.rows.nr)
				abort();
			free(line_table__path(&table, table.rows.v[sequence->first].file, "/base"));
		}
	}
	line_table__exit(&table);
	return 0;
}
