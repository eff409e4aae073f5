#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""usage: replay-spe.py [--period N] [--all] [--counts FILE] PROGRAM [ARGUMENT]... >perf.data

Run a static arm64 program in QEMU, one instruction at a time, and write the recording that perf
would have made of it with Arm SPE. binutils says which instructions are branches.
"""

import argparse
import collections
import os
import random
import re
import subprocess
import sys
from typing import Iterator

sys.dont_write_bytecode = True
import forge  # noqa: E402

PID, FIRST_TICK, PIECE_SIZE = 7, 1000, 1 << 16
CONDITIONAL, INDIRECT, NOT_TAKEN, MISPREDICTED = 1, 2, 1 << 6, 1 << 7


def tool(*words: str) -> str:
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout


def find_branches(program: str) -> dict[int, int]:
    """The address of each branch, with the bits that SPE gives for its kind."""
    listing = tool("aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", program)
    kinds = ((r"bc?\.\w+|[ct]bn?z", CONDITIONAL), ("bl?", 0), (r"(?:bl?r|ret)(?:a[ab]z?)?", INDIRECT))
    return {
        int(address, 16): bits
        for names, bits in kinds
        for address in re.findall(rf"^ +([0-9a-f]+):\t(?:{names})(?:\t|$)", listing, re.M)
    }


def run(command: list[str]) -> Iterator[int]:
    """The address of each instruction that the command runs. QEMU 8.1 renamed the setting."""
    log, write_end = os.pipe()
    qemu = subprocess.Popen(
        ["qemu-aarch64", "-d", "exec,nochain", "-D", f"/dev/fd/{write_end}", *command],
        env={"PATH": os.environ["PATH"], "QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"},
        stdout=subprocess.DEVNULL,
        pass_fds=[write_end],
    )
    os.close(write_end)
    with open(log, "rb") as lines:
        yield from (int(line.split(b"/", 2)[1], 16) for line in lines if line.startswith(b"Trace"))
    if qemu.wait():
        sys.exit(f"{command[0]} failed")


def start_recording(program: str, options: argparse.Namespace) -> forge.Forge:
    segment = re.search(r"LOAD +(\S+) (\S+) \S+ (\S+) \S+ R E", tool("readelf", "-lW", program))
    build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", program))
    assert segment and build_id
    offset, address, size = segment.groups()
    config = 1 if options.all else 1 | 1 << 32
    recording = forge.Forge(argparse.Namespace(big_endian=False, newer=0))
    for line in (
        "arch aarch64",
        f"event arm_spe_0// type={forge.SPE_TYPE} config={config} period={options.period} cpu=1",
        "clock 0 1 0",
        "spe 1",
        f"exec 1 {PID}",
        f"switch 2 {PID} 0",
    ):
        recording.take(line.split()[0], line.split()[1:])
    recording.take("mmap", ["3", str(PID), address, size, offset, program, build_id[1]])
    return recording


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--period", type=int, default=1, help="instructions between samples, on average")
    parser.add_argument("--all", action="store_true", help="keep the samples that are not branches")
    parser.add_argument("--counts", help="write how often each instruction followed each other")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    program = os.path.realpath(options.command[0])
    branches, recording = find_branches(program), start_recording(program, options)
    steps: collections.Counter[tuple[int, int]] = collections.Counter()
    jitter, due, ip = random.Random(1), FIRST_TICK + 1, 0

    for tick, after in enumerate(run(options.command), FIRST_TICK):
        steps[ip, after] += 1
        if tick == due:
            due += options.period + jitter.randint(-(options.period // 4), options.period // 4)
            events = forge.RETIRED | (MISPREDICTED if tick % 16 == 0 else 0)
            if ip not in branches:
                if options.all:
                    recording.operation(tick, ip, {})
            elif branches[ip] == CONDITIONAL and after == ip + 4:
                recording.operation(tick, ip, {"branch": CONDITIONAL, "events": events | NOT_TAKEN})
            else:
                recording.operation(tick, ip, {"branch": branches[ip], "events": events, "target": after})
            if len(recording.trace) > PIECE_SIZE:
                recording.piece(0, PID)
        ip = after
    recording.piece(0, PID)
    recording.take("exit", [str(due), str(PID)])
    sys.stdout.buffer.write(recording.write(pipe=False))

    if options.counts:
        with open(options.counts, "w") as out:
            for (source, target), count in sorted(steps.items()):
                taken = source in branches and (branches[source] != CONDITIONAL or target != source + 4)
                print(f"{source:x} {target:x} {count} {'taken' if taken else 'straight'}", file=out)


main()
