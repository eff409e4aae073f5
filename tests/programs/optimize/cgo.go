// SPDX-License-Identifier: GPL-2.0

// This program spends its time in Go, in the C code of this file, and in library.c.
package main

/*
#include "work.h"

__attribute__((noinline)) static unsigned int preamble_work(unsigned int state)
{
	return churn(state, 32);
}
*/
import "C"

func main() {
	state := C.uint(1)
	for round := 0; round < 50000; round++ {
		state = C.library_work(C.preamble_work(state))
		for i := C.uint(0); i < 3000; i++ {
			state = state*1664525 + i
		}
	}
	println(state)
}
