#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""forge-pprof.py TYPE/UNIT...: write a pprof file, as Go's runtime does, but not gzipped.

Each line of the input is a sample: its values, then its locations, the innermost first. A location is
FUNCTION:LINE, with a + between inlined calls, or else an address. All functions start at main.go:1.
"""

import sys

strings = [""]
functions: list[str] = []
locations: list[str] = []


def varint(value: int) -> bytes:
    value %= 1 << 64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*values: int) -> bytes:
    return b"".join(field(number, value) for number, value in enumerate(values, 1))


def position(items: list[str], item: str) -> int:
    if item not in items:
        items.append(item)
    return items.index(item)


def location(text: str) -> bytes:
    if ":" not in text:
        return field(3, int(text, 0))
    frames = [frame.split(":") for frame in text.split("+")]
    return b"".join(field(4, message(position(functions, name) + 1, int(line))) for name, line in frames)


def main() -> None:
    columns = sys.argv[1:]
    out = b"".join(field(1, message(*(position(strings, part) for part in column.split("/")))) for column in columns)
    for line in sys.stdin:
        words = line.split()
        stack = b"".join(varint(position(locations, word) + 1) for word in words[len(columns) :])
        values = b"".join(varint(int(word)) for word in words[: len(columns)])
        out += field(2, field(1, stack) + field(2, values))
    for number, text in enumerate(locations, 1):
        out += field(4, field(1, number) + location(text))
    for number, name in enumerate(functions, 1):
        out += field(5, message(number, position(strings, name), 0, position(strings, "main.go"), 1))
    sys.stdout.buffer.write(out + b"".join(field(6, text.encode()) for text in strings))


main()
