#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""usage: big-profile.py FUNCTIONS SEED >profile.txt

Write an LLVM text profile like that of a large C++ program: long names, a few hot functions, and
inlined copies and calls in each. Profiles of one size have the same code, and counts by their seed.
"""

import random
import sys

NR_FUNCTIONS = int(sys.argv[1])
code, counts = random.Random(0), random.Random(sys.argv[2])


def name(number: int) -> str:
    words = ("project", f"module{number % 97}", f"Widget{number // 7}", f"method{number}")
    return "_ZN" + "".join(f"{len(word)}{word}" for word in words) + "ERKSt6vectorIiSaIiEEPKc"


def body(depth: int, heat: int) -> tuple[list[str], int]:
    """The lines of a function or an inlined copy, and the sum of their counts."""
    lines, total, indent = [], 0, " " * depth
    for offset in range(1, code.randint(3, 32 // depth)):
        count = counts.randint(heat // 2, heat)
        place = f"{offset}.2" if code.random() < 0.2 else str(offset)
        call = f" {name(code.randrange(NR_FUNCTIONS))}:{count}" if code.random() < 0.15 else ""
        lines.append(f"{indent}{place}: {count}{call}\n")
        total += count
    for offset in range(1, code.randint(1, max(5 - depth, 1))):
        inner, inner_total = body(depth + 1, heat)
        lines += [f"{indent}{offset}: {name(code.randrange(NR_FUNCTIONS))}:{inner_total}\n", *inner]
        total += inner_total
    return lines, total


for function in range(NR_FUNCTIONS):
    function_heat = 2 + 10**7 // (function + 1)
    text, function_total = body(1, function_heat)
    sys.stdout.writelines([f"{name(function)}:{function_total}:{function_heat}\n", *text])
