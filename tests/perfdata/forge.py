#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""usage: forge.py [OPTION]... <SCRIPT >perf.data

Write a recording that no machine at hand would make. Numbers are as in C. A line is one of:

    arch NAME | cpu MODEL | buildid PATH HEX
    event NAME [type=N] [config=N] [period=N] [branches=TYPE] [precise=N] [freq=1] [cpu=1]
    mmap TIME PID START SIZE OFFSET PATH [BUILD_ID | INODE/GENERATION]     a PID of -1 is the kernel
    fork|thread|exec|exit TIME PID [PARENT]
    sample TIME PID IP [event=N] [period=N] [times=N] [FROM/TO[/FLAGS]]...     newest first
    lost TIME COUNT | round | record TYPE SIZE

For an Arm SPE trace, whose event has the type 9 and may have config1=N and config2=N:

    spe VERSION | clock SHIFT MULT ZERO | switch TIME PID CPU | overflow TIME
    op TICKS IP [target=N] [branch=1] [events=N] [context=N]     a record, for the next piece
    bytes HEX                                                    the same, as it stands
    piece CPU TID
"""

import argparse
import os
import shlex
import struct
import subprocess
import sys

IP, TID, TIME, CPU, PERIOD, BRANCH_STACK, IDENTIFIER = 1, 2, 4, 1 << 7, 1 << 8, 1 << 11, 1 << 16
KERNEL, USER = 1, 2
BUILD_ID, ARCH, CPU_DESC, EVENT_DESC = 2, 6, 8, 12
FIRST_ID = 100
SPE_TYPE, RETIRED = 9, 2


def settings(words: list[str]) -> dict[str, int]:
    return {k: int(v, 0) for k, v in (word.split("=") for word in words if "=" in word)}


class Forge:
    def __init__(self, options: argparse.Namespace) -> None:
        self.big: bool = options.big_endian
        self.extra: int = options.newer
        self.events: list[tuple[str, dict[str, int]]] = []
        self.features: dict[int, bytes] = {}
        self.records: list[bytes] = []
        self.trace = bytearray()

    def pack(self, layout: str, *values: int) -> bytes:
        return struct.pack((">" if self.big else "<") + layout, *values)

    def bits(self, *fields: tuple[int, int, int]) -> int:
        """A word of bit fields, each given as (position, width, value)."""
        return sum(value << (64 - at - width if self.big else at) for at, width, value in fields)

    def text(self, text: str, unit: int = 8) -> bytes:
        raw = os.fsencode(text)
        return raw + bytes(unit - len(raw) % unit)

    def string(self, text: str) -> bytes:
        return self.pack("I", len(self.text(text, 64))) + self.text(text, 64)

    def record(self, kind: int, misc: int, body: bytes) -> bytes:
        return self.pack("IHH", kind, misc, len(body) + 8) + body

    def side_band(self, kind: int, misc: int, body: bytes, time: int, pid: int, on: int = 0) -> None:
        cpu = self.pack("II", on, 0) if self.events[0][1].get("cpu") else b""
        trailer = self.pack("iiQ", pid, pid, time) + cpu + self.pack("Q", FIRST_ID)
        self.records.append(self.record(kind, misc, body + trailer))

    def attr(self, event: dict[str, int]) -> bytes:
        fields = IP | TID | TIME | PERIOD | IDENTIFIER
        fields |= (CPU if event.get("cpu") else 0) | (BRANCH_STACK if "branches" in event else 0)
        fields |= 1 << 60 if self.extra else 0
        flags = self.bits(
            (10, 1, event.get("freq", 0)),
            (12, 1, 1 - event.get("cpu", 0)),  # enable_on_exec
            (15, 2, event.get("precise", 0)),
            (18, 1, 1),  # sample_id_all
        )
        attr = self.pack("IIQ", event.get("type", 0), 128 + self.extra, event.get("config", 0))
        attr += self.pack("QQQQ", event.get("period", 1000), fields, 0, flags) + bytes(8)
        attr += self.pack("QQ", event.get("config1", 0), event.get("config2", 0))
        return (attr + self.pack("Q", event.get("branches", 0))).ljust(128, b"\0") + b"\1" * self.extra

    def sample(self, time: int, pid: int, ip: int, words: list[str]) -> None:
        given = settings(words)
        event = self.events[given.get("event", 0)][1]
        body = self.pack("QQiiQ", FIRST_ID + given.get("event", 0), ip, pid, pid, time)
        body += self.pack("Q", 0) if event.get("cpu") else b""
        body += self.pack("Q", given.get("period", event.get("period", 1000)))
        entries = [[int(n, 0) for n in (word + "/0").split("/")] for word in words if "/" in word]
        if "branches" in event:
            body += self.pack("Q", len(entries))
            for source, target, flags, *_ in entries:
                newer = 0xFF if self.extra else 0
                known = (0, 1, flags & 1), (3, 17, flags >> 3 & 0x1FFFF), (24, 2, flags >> 24)
                word = self.bits(*known, (56, 8, newer))
                body += self.pack("QQQ", source, target, word)
        record = self.record(9, KERNEL if ip >> 63 else USER, body + b"\1" * self.extra)
        self.records += [record] * given.get("times", 1)

    def mmap(self, time: int, pid: int, extent: list[int], words: list[str]) -> None:
        misc = KERNEL if pid < 0 else USER
        identity = bytes(24)
        if len(words) > 1 and "/" in words[1]:
            identity = self.pack("IIQQ", 8, 1, *map(int, words[1].split("/")))
        elif len(words) > 1:
            misc |= 1 << 14
            identity = bytes([len(words[1]) // 2, 0, 0, 0]) + bytes.fromhex(words[1]).ljust(20, b"\0")
        body = self.pack("iiQQQ", pid, pid, *extent) + identity + self.pack("II", 5, 2)
        self.side_band(10, misc, body + self.text(words[0]), time, pid)

    def task(self, verb: str, time: int, pid: int, parent: int) -> None:
        if verb == "exec":
            self.side_band(3, 1 << 13, self.pack("ii", pid, pid) + self.text("new"), time, pid)
            return
        body = self.pack("iiiiQ", pid, parent, pid + (verb == "thread"), parent, time)
        self.side_band(4 if verb == "exit" else 7, 0, body, time, pid)

    def operation(self, ticks: int, ip: int, given: dict[str, int]) -> None:
        """An SPE record, with latencies as a Neoverse core gives them. No ticks, no timestamp."""

        def address(header: int, value: int) -> bytes:
            level = 2 if value >> 63 else 0
            return struct.pack("<BQ", header, value & (1 << 56) - 1 | level << 61 | 1 << 63)

        is_branch = "target" in given or "branch" in given
        self.trace += address(0xB0, ip) + struct.pack("<BH", 0x99, 3) + struct.pack("<BH", 0x98, 9)
        if "context" in given:
            self.trace += struct.pack("<BI", 0x65, given["context"])
        self.trace += struct.pack("<BB", 0x4A if is_branch else 0x48, given.get("branch", 0))
        self.trace += struct.pack("<BH", 0x52, given.get("events", RETIRED))
        if "target" in given:
            self.trace += address(0xB1, given["target"])
        self.trace += bytes(3) + (struct.pack("<BQ", 0x71, ticks) if ticks else b"\1")

    def piece(self, cpu: int, tid: int) -> None:
        data = bytes(self.trace) + bytes(-len(self.trace) % 8)
        body = self.pack("QQQIiiI", len(data), 0, 0, max(cpu, 0), tid, cpu, 0)
        self.records.append(self.record(71, 0, body) + data)
        self.trace.clear()

    def take_spe(self, verb: str, words: list[str]) -> None:
        numbers = [int(word, 0) for word in words if "=" not in word and verb != "bytes"]
        if verb == "spe":
            one_cpu = [0x1010101010101010, 0, 3, 0x410FD490, SPE_TYPE, 1024]
            info = [SPE_TYPE, 1] if numbers[0] == 1 else [numbers[0], 4, SPE_TYPE, 1] + one_cpu
            self.records.append(self.record(70, 0, self.pack(f"II{len(info)}Q", 4, 0, *info)))
        elif verb == "clock":
            self.records.append(self.record(79, 0, self.pack("5QBB6x", *numbers, 0, 0, 1, 0)))
        elif verb == "switch":
            self.side_band(14, 0, b"", *numbers)
        elif verb == "overflow":
            self.side_band(11, 0, self.pack("QQQ", 0, 0, 1), numbers[0], 0)
        elif verb == "op":
            self.operation(numbers[0], numbers[1], settings(words))
        elif verb == "bytes":
            self.trace += bytes.fromhex("".join(words))
        else:
            self.piece(*numbers)

    def take(self, verb: str, words: list[str]) -> None:
        def numbers(count: int) -> list[int]:
            return [int(word, 0) for word in words[:count]]

        if verb == "event":
            self.events.append((words[0], settings(words[1:])))
        elif verb == "buildid":
            body = self.pack("i", -1) + bytes.fromhex(words[1]).ljust(24, b"\0") + self.text(words[0], 64)
            self.features[BUILD_ID] = self.features.get(BUILD_ID, b"") + self.record(67, USER, body)
        elif verb in ("arch", "cpu"):
            self.features[ARCH if verb == "arch" else CPU_DESC] = self.string(words[0])
        elif verb == "sample":
            time, pid, ip = numbers(3)
            self.sample(time, pid, ip, words[3:])
        elif verb == "mmap":
            time, pid, *extent = numbers(5)
            self.mmap(time, pid, extent, words[5:])
        elif verb == "lost":
            self.side_band(2, 0, self.pack("QQ", FIRST_ID, numbers(2)[1]), numbers(1)[0], 0)
        elif verb in ("spe", "clock", "switch", "overflow", "op", "bytes", "piece"):
            self.take_spe(verb, words)
        elif verb == "round":
            self.records.append(self.record(68, 0, b""))
        elif verb == "record":
            self.records.append(self.record(numbers(2)[0], 0, b"\1" * (numbers(2)[1] - 8)))
        else:
            time, pid, *parent = numbers(3)
            self.task(verb, time, pid, (parent + [pid])[0])

    def compress(self, kind: int) -> None:
        """One zstd stream, cut into records with no regard for those inside."""
        packed = subprocess.run(["zstd", "-c"], input=b"".join(self.records), stdout=subprocess.PIPE, check=True).stdout
        pieces = [packed[at : at + 61] for at in range(0, len(packed), 61)]
        if kind == 83:
            pieces = [self.pack("Q", len(p)) + p + bytes(-len(p) % 8) for p in pieces]
        self.records = [self.record(kind, 0, piece) for piece in pieces]

    def write(self, pipe: bool) -> bytes:
        attrs = [self.attr(event) for _, event in self.events]
        ids = [self.pack("Q", FIRST_ID + i) for i in range(len(attrs))]
        names = [self.pack("I", 1) + self.string(name) for name, _ in self.events]
        self.features[EVENT_DESC] = self.pack("II", len(attrs), len(attrs[0]))
        self.features[EVENT_DESC] += b"".join(map(b"".join, zip(attrs, names, ids)))
        magic, data = self.pack("Q", 0x32454C4946524550), b"".join(self.records)
        if pipe:
            head = [self.record(64, 0, attr + one) for attr, one in zip(attrs, ids)]
            head += [self.record(80, 0, self.pack("Q", k) + v) for k, v in self.features.items()]
            return magic + self.pack("Q", 16) + b"".join(head) + data

        table = b"".join(attr + self.pack("QQ", 104 + 8 * i, 8) for i, attr in enumerate(attrs))
        start = 104 + 8 * len(ids) + len(table)
        out = magic + self.pack("6Q", 104, len(attrs[0]) + 16, start - len(table), len(table), start, len(data))
        out += bytes(16) + self.pack("4Q", sum(1 << bit for bit in self.features), 0, 0, 0)
        out += b"".join(ids) + table + data
        sections = [self.features[bit] for bit in sorted(self.features)]
        at = len(out) + 16 * len(sections)
        for section in sections:
            out += self.pack("QQ", at, len(section))
            at += len(section)
        return out + b"".join(sections)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--big-endian", action="store_true")
    parser.add_argument("--pipe", action="store_true")
    parser.add_argument("--newer", type=int, default=0, help="bytes added to attributes and samples")
    parser.add_argument("--zstd", type=int, choices=(81, 83), help="the compressed records' type")
    options = parser.parse_args()
    forge = Forge(options)
    for words in filter(None, (shlex.split(os.fsdecode(line)) for line in sys.stdin.buffer)):
        forge.take(words[0], words[1:])
    if options.zstd:
        forge.compress(options.zstd)
    sys.stdout.buffer.write(forge.write(options.pipe))


if __name__ == "__main__":
    main()
