# SPDX-License-Identifier: GPL-2.0
# The build is in Makefile.perf. This only forwards to it, with a job for each CPU.

JOBS ?= $(shell nproc)

goals := $(or $(MAKECMDGOALS),all)
.PHONY: $(goals)
.NOTPARALLEL:
$(goals):
	@$(MAKE) --no-print-directory -f Makefile.perf $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS)) $@
