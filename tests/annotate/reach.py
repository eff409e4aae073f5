#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""reach.py PROFILE STARTS EVIDENCE...: how much of a profile a compiler says that it applied.

PROFILE is in LLVM's text form, and STARTS is what the tool of that name prints for the profiled
binary. EVIDENCE is GCC's dumps (-g -fdump-ipa-afdo-lineno) or LLVM's remarks of the pass
sample-profile-impl (*.yaml) and its code after that pass (*.ll), from the rebuild.

A count has reached its place as far as the compiler gave it to a statement of its source line, in
the function that the profile has it in, or in an inlined function around it that the compiler kept
apart. No statement serves twice. A line that the compiler has no statement for in any of those
functions, such as a closing brace, is no place. Nor is a line and discriminator that only jumps and
intrinsics have, as LLVM reads no count for those.
Prints both shares as JSON, and the largest losses to standard error.
"""
import json
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Iterable, Iterator

Line = tuple[str, int]  # a file's base name, and a line in it
Place = tuple[Line, int]  # and a discriminator
Body = dict[Line, list[int]]  # the counts of each line's statements
Bodies = dict[str, Body]

GCC_LOCATION = re.compile(r"\[([^][ ]*):(\d+):\d+")
GCC_BLOCK = re.compile(r"  <bb \d+>(?: \[count: (\d+)\])?")
GCC16_LARGEST_COUNT = 1 << 50
REMARK = re.compile(r"^Name: +AppliedSamples\n(?:DebugLoc: +\{ File: +'?([^',]*)'?,\s+Line: (\d+),[^}]*}\n)?"
                    r"Function: +'?([^'\n]*)'?\n.*?NumSamples: +'(\d+)'", re.M | re.S)
DEFINITION = re.compile(r'^define [^@]*@"?([^"(]*)(.*?)^}', re.M | re.S)
INSTRUCTION = re.compile(r"^  (br |switch |\] |.*(?:= phi |call .*@llvm\.))?.*!dbg !(\d+)", re.M)
LOCATION = re.compile(r"^!(\d+) = (?:distinct )?!DILocation\(line: (\d+),.*?scope: !(\d+)", re.M)
SCOPE = re.compile(r"^!(\d+) = (?:distinct )?!DI(?:Subprogram|LexicalBlock).*? file: !(\d+)"
                   r"(?:, discriminator: (\d+))?", re.M)
FILE = re.compile(r'^!(\d+) = !DIFile\(filename: "([^"]*)"', re.M)
LOSSES_SHOWN = 10


@dataclass
class Instance:
    """A function of the profile, with the counts of its own lines by offset and discriminator."""
    stack: list[str]  # the outermost name first, and its own last
    counts: list[tuple[int, int, int]] = field(default_factory=list)


def read_profile(path: str) -> list[Instance]:
    instances: list[Instance] = []
    open_instances: list[Instance] = []
    with open(path, encoding="utf-8") as file:
        for text in file:
            del open_instances[len(text) - len(text.lstrip(" ")):]
            if not open_instances:
                stack = [text.rsplit(":", 2)[0]]
            else:
                place, rest = text.strip().split(": ", 1)
                if rest[0].isdigit():
                    offset, _, discriminator = place.partition(".")
                    open_instances[-1].counts.append((int(offset), int(discriminator or 0), int(rest.split()[0])))
                    continue
                stack = open_instances[-1].stack + [rest.rsplit(":", 1)[0]]
            open_instances.append(Instance(stack))
            instances.append(open_instances[-1])
    return instances


def plain_name(name: str) -> str:
    """Without what differs between a function's names: suffixes, and the variant of a constructor."""
    return re.sub(r"([CD]I?)[14]", r"\g<1>2", re.sub(r"(?<=[^.])\.[^.].*", "", name))


def read_starts(path: str) -> dict[str, set[Line]]:
    starts: dict[str, set[Line]] = defaultdict(set)
    with open(path, encoding="utf-8") as file:
        for text in file:
            name, source, line = text.rstrip("\n").split("\t")
            starts[plain_name(name)].add((os.path.basename(source), int(line)))
    return starts


def last_word(name: str) -> str:
    """What a demangled name, a name in DWARF and GCC's title of a function all have in common."""
    name = re.sub(r"operator ?(\(\)|[^\w(]+|\w.*)", "operator", name)
    for _ in range(name.count("<") + name.count("(") + name.count("[")):
        name = re.sub(r"<[^<>]*>|\([^()]*\)|\[[^][]*\]", "", name)
    word: str = (re.findall(r"~?\w+", name.split(".")[0]) or [name])[-1]
    return word


def read_gcc_dump(path: str, scale: int) -> Iterator[tuple[str, Body]]:
    title, count = "", 0
    body: Body | None = None
    with open(path, encoding="utf-8", errors="replace") as file:
        for text in file:
            if text == "{\n":
                body, count = defaultdict(list), 0
            elif body is None:
                title = text.strip()
            elif text == "}\n":
                yield title, body
                body = None
            elif block := GCC_BLOCK.match(text):
                count = round(int(block[1] or 0) / scale)
            elif (at := GCC_LOCATION.search(text)) and not text.lstrip("[").startswith("    "):
                body[os.path.basename(at[1]), int(at[2])].append(count)


def read_remarks(path: str) -> Iterable[tuple[str, Body]]:
    bodies: Bodies = defaultdict(lambda: defaultdict(list))
    with open(path, encoding="utf-8") as file:
        for source, line, function, count in REMARK.findall(file.read()):
            bodies[function][os.path.basename(source), int(line or 0)].append(int(count))
    return bodies.items()


def base_discriminator(packed: int) -> int:
    if packed & 1:
        return 0
    return (packed >> 2 & 0xfe0 if packed & 0x40 else 0) | packed >> 1 & 0x1f


def read_llvm_code(path: str) -> Iterator[tuple[str, Place, bool]]:
    """Each instruction's function and place, and whether LLVM reads a count for it."""
    with open(path, encoding="utf-8", errors="replace") as file:
        text = file.read()
    files = dict(FILE.findall(text))
    scopes = {node: (os.path.basename(files[source]), base_discriminator(int(packed or 0)))
              for node, source, packed in SCOPE.findall(text)}
    places = {node: ((scopes[scope][0], int(line)), scopes[scope][1])
              for node, line, scope in LOCATION.findall(text)}
    for name, code in DEFINITION.findall(text):
        name = plain_name(name)
        for unread, node in set(INSTRUCTION.findall(code)):
            yield name, places[node], not unread


def one_copy_of_each(files: Iterable[Iterable[tuple[str, Body]]]) -> Iterator[tuple[str, Body]]:
    """Several files compile an inline function, of which the linker keeps one."""
    best: dict[str, tuple[int, list[Body]]] = {}
    for functions in files:
        by_title: dict[str, list[Body]] = defaultdict(list)
        for title, body in functions:
            by_title[title].append(body)
        for title, bodies in by_title.items():
            # Static functions may share a title, but not their lines.
            key = f"{title}\t{sorted({source for body in bodies for source, _ in body})}"
            total = sum(sum(counts) for body in bodies for counts in body.values())
            if key not in best or total > best[key][0]:
                best[key] = total, bodies
    return ((key.split("\t")[0], body) for key, (_, bodies) in best.items() for body in bodies)


def demangle(names: list[str]) -> list[str]:
    return subprocess.run(["c++filt", "-p", "--no-recurse-limit"], input="\n".join(names), text=True, check=True,
                          capture_output=True).stdout.split("\n")


class Evidence:
    """The statements that the compiler gave counts to, which the profile's counts then use up."""

    def __init__(self, paths: list[str], instances: list[Instance]) -> None:
        names = sorted({instance.stack[-1] for instance in instances})
        self.bodies: Bodies = defaultdict(lambda: defaultdict(list))
        self.lines: dict[str, set[Line]] = defaultdict(set)
        self.is_read: dict[tuple[str, Place], bool] = {}
        if remarks := [path for path in paths if path.endswith(".yaml")]:
            for path in set(paths) - set(remarks):
                for name, at, read in read_llvm_code(path):
                    self.lines[name].add(at[0])
                    self.is_read[name, at] = read or self.is_read.get((name, at), False)
            self.key_of = {name: plain_name(name) for name in names}
            functions = ((plain_name(title), body)
                         for title, body in one_copy_of_each(map(read_remarks, remarks)))
        else:
            self.key_of = dict(zip(names, map(last_word, demangle(names))))
            with open(paths[0], encoding="utf-8", errors="replace") as file:
                rescales = any("Annotating BB profile" in text or "No afdo profile" in text for text in file)
            largest = max(count for instance in instances for *_, count in instance.counts)
            scale = GCC16_LARGEST_COUNT // largest if rescales else 1
            functions = ((last_word(title), body)
                         for title, body in one_copy_of_each(read_gcc_dump(path, scale) for path in paths))
        for key, body in functions:
            self.lines[key].update(body)
            for line, counts in body.items():
                self.bodies[key][line] += counts

    def has_place(self, instance: Instance, line: Line, discriminator: int) -> bool:
        """A function that the compiler does not know by that name excuses none of its lines."""
        if not self.is_read.get((self.key_of[instance.stack[0]], (line, discriminator)), True):
            return False
        places = [self.lines[self.key_of[name]] for name in instance.stack]
        return not any(places) or (line[1] != 0 and any(line in lines for lines in places))

    def candidates(self, instance: Instance, line: Line) -> Iterator[list[int]]:
        for name in instance.stack:
            if counts := self.bodies[self.key_of[name]].get(line):
                yield counts

    def offers(self, instance: Instance, line: Line, count: int) -> int:
        return min(count, max((max(counts) for counts in self.candidates(instance, line)), default=0))

    def take(self, instance: Instance, line: Line, count: int) -> int:
        """Use up the smallest statement that has enough, or else the largest."""
        most = self.offers(instance, line, count)
        for counts in self.candidates(instance, line):
            if max(counts) >= most:
                counts[counts.index(min(each for each in counts if each >= most))] -= most
                break
        return most


def place(start: Line, offset: int) -> Line:
    return start[0], (start[1] + offset) % 65536


def find_start(instance: Instance, starts: set[Line], evidence: Evidence) -> Line:
    """All of a program's lambdas may be called operator(), so take the one that fits best."""
    return max(sorted(starts), default=("", 0), key=lambda start: sum(
        evidence.offers(instance, place(start, offset), count) + evidence.has_place(instance, place(start, offset), 0)
        for offset, _, count in instance.counts))


def main() -> None:
    instances = read_profile(sys.argv[1])
    starts = read_starts(sys.argv[2])
    evidence = Evidence(sys.argv[3:], instances)
    counts = []
    for instance in instances:
        start = find_start(instance, starts[plain_name(instance.stack[-1])], evidence)
        for offset, discriminator, count in instance.counts:
            line = place(start, offset)
            counts.append((count, line, instance, not evidence.has_place(instance, line, discriminator)))

    reached = no_place = total = 0
    losses: Counter[str] = Counter()
    for count, line, instance, has_no_place in sorted(counts, key=lambda each: -each[0]):
        total += count
        if has_no_place:
            no_place += count
            continue
        taken = evidence.take(instance, line, count)
        reached += taken
        losses[f"{line[0]}:{line[1]} in " + " > ".join(name[:60] for name in instance.stack)] += count - taken
    for where, lost in (+losses).most_common(LOSSES_SHOWN):
        print(f"{100 * lost / total:6.2f}% lost at {where}", file=sys.stderr)
    print(json.dumps({"reached": round(100 * reached / max(total - no_place, 1), 1),
                      "no_place": round(100 * no_place / total, 1)}))


main()
