#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""as-hardware IN OUT: make a look-ahead recording into one that a branch recorder could have made.

The first event becomes a hardware one, and the samples that have no branches are left out.
"""
import struct
import sys

RECORD_SAMPLE = 9
TYPE_HARDWARE = 0
EMPTY_SAMPLE_SIZE = 56


def as_hardware(data: bytes) -> bytes:
    attrs, _, start, size = struct.unpack_from("QQQQ", data, 24)
    out, at = bytearray(data[:start]), start
    struct.pack_into("I", out, attrs, TYPE_HARDWARE)
    while at < start + size:
        kind, _, length = struct.unpack_from("IHH", data, at)
        if kind != RECORD_SAMPLE or length > EMPTY_SAMPLE_SIZE:
            out += data[at:at + length]
        at += length
    end = len(out)
    struct.pack_into("Q", out, 48, end - start)
    out += data[at:]
    sections = bin(int.from_bytes(data[72:104], "little")).count("1")
    for entry in range(end, end + 16 * sections, 16):
        struct.pack_into("Q", out, entry, struct.unpack_from("Q", out, entry)[0] - (at - end))
    return bytes(out)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with open(sys.argv[1], "rb") as source, open(sys.argv[2], "wb") as target:
        target.write(as_hardware(source.read()))
