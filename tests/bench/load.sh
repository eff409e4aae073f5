#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The load test at full size: 1,000 threads, 10,000 processes, and ten minutes on a busy server.
LOAD_PROCESSES=10000 LOAD_SECONDS=600 exec "$(dirname "$0")/../shell/record_load.sh"
