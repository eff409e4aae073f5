#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""draw-speed-ups.py <DATA >SVG: a bar chart of what tests/bench/optimize-speedup.sh prints."""
import sys
from html import escape

# The builds that get a bar, with their labels and colours. Grey is for what is not ours.
BUILDS = {
    "instrumented": ("instrumented PGO", "#b8bec6"),
    "optimize": ("optimize --test", "#6cb0f5"),
    "by-hand": ("instrumented PGO, LTO and BOLT", "#7b848f"),
    "full": ("optimize --test --effort full", "#0b62c4"),
}
WIDTH, LEFT, LONGEST, ROW = 720, 250, 400, 20


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def draw(groups: dict[str, dict[str, float]]) -> str:
    scale = LONGEST / max(gain for gains in groups.values() for gain in gains.values())
    parts = [text(12, 24, "Gain in speed over plain -O2, on an input that the training never saw")]
    y = 32
    for title, gains in groups.items():
        y += ROW + 4
        parts.append(text(12, y, title, 'font-weight="bold"'))
        for build, (label, colour) in BUILDS.items():
            if build not in gains:
                continue
            y += ROW
            length = max(gains[build] * scale, 1)
            parts += [
                text(LEFT - 8, y, label, 'text-anchor="end"'),
                f'<rect x="{LEFT}" y="{y - 13}" width="{length:.0f}" height="16" fill="{colour}"/>',
                text(LEFT + length + 6, y, f"{gains[build]:+.1%}"),
            ]
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 16}" '
        'font-family="sans-serif" font-size="13">\n<rect width="100%" height="100%" fill="white"/>'
    )
    return "\n".join([head, *parts, "</svg>"])


def main() -> None:
    groups: dict[str, dict[str, float]] = {}
    for line in sys.stdin:
        program, compiler, build, speedup, _, _ = line.split()
        groups.setdefault(f"{program}, {compiler}", {})[build] = float(speedup) - 1
    print(draw(groups))


if __name__ == "__main__":
    main()
