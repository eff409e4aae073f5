// SPDX-License-Identifier: GPL-2.0

// Built together with a program, this runs it under Go's own profiler and writes own.pprof.
package main

import (
	"context"
	"os"
	"runtime/pprof"
)

func init() {
	file, err := os.Create("own.pprof")
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		panic(err)
	}
	pprof.Do(context.Background(), pprof.Labels("job", "all"), func(context.Context) { main() })
	pprof.StopCPUProfile()
	os.Exit(0)
}
