/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AUTOFDO_UTIL_CONVERT_LAYOUT_FUNCTION_ORDER_H
#define AUTOFDO_UTIL_CONVERT_LAYOUT_FUNCTION_ORDER_H

#include "util/convert/count/counts.h"
#include "util/symbol/binary.h"

/*
 * This orders the functions that ran by call-chain clustering (C3): each function follows its most
 * frequent caller, and the chains with the most counts for their size come first.
 */

/* Where several symbols share an address, this lists only the first. */
typedef VEC(const struct elf_symbol *) function_order;

/* Fill the empty @order from the loaded @binary. */
void function_order__build(function_order *order, const struct binary *binary,
			   const struct counts *counts);

/* Declares @alias: @symbol, and the other symbols of @binary at its address. */
#define elf_symbol__for_each_alias(binary, symbol, alias)          \
	for (const struct elf_symbol *alias = (symbol);            \
	     alias < (binary)->symbols.v + (binary)->symbols.nr && \
	     alias->address == (symbol)->address;                  \
	     alias++)

#endif
