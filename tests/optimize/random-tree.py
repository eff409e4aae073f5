#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""random-tree.py SEED STEPS: put a random small project through random steps, in this folder.

The steps are edits, plain builds, `build`, `optimize`, and kills of those two. After each, the tree
is compared with what the rules in optimize.txt demand. A seed always gives the same steps.
"""
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

WORK = """unsigned NAME(unsigned x)
{
	for (int i = 0; i < 2000; i++)
		x = x >> 24 < 9 ? x / (i + 3) + 77 : x * 1664525 + 1013904223;
	return x;
}
const int NAME_value = VALUE;
"""

# The compiler's wrapper kills perf-autofdo and the whole build at the call that the test has chosen.
COMPILER = """#!/bin/sh
if [ -n "$KILL_AT" ]; then
	echo >>"$KILL_LOG"
	[ "$(wc -l <"$KILL_LOG")" -lt "$KILL_AT" ] || { kill -9 "$(cat "$KILL_LOG.pid")"; exit 1; }
fi
exec gcc "$@"
"""


def run(*command: str, cwd: Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, env=env, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, check=False)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}"
    return done.stdout


def describe(path: Path) -> object:
    status = path.lstat()
    content = os.readlink(path) if path.is_symlink() else path.read_bytes()
    return content, status.st_mtime_ns, status.st_ino, status.st_mode, status.st_uid, status.st_nlink


class Project:
    def __init__(self, rng: random.Random, home: Path) -> None:
        self.rng, self.home, self.root = rng, home, home / "project"
        self.tool = rng.choice(["make", "make", "ninja"])
        self.out = rng.choice([".", "out", "../out"])
        self.dependencies = rng.choice(["none", "-MMD", "rules"])
        self.archives = rng.random() < 0.5
        self.parts = [f"part{i}" for i in range(rng.randint(1, 3))]
        self.values = {name: 1 for name in [*self.parts, "table", "vendor"]}
        self.own: dict[Path, object] = {}
        self.command = f"echo >>{home}/runs; {self.tool}"

        (self.root / "real").mkdir(parents=True)
        (self.root / self.out).mkdir(exist_ok=True)
        (self.root / "src").symlink_to("real")
        (home / "cc").write_text(COMPILER)
        (home / "cc").chmod(0o755)
        self.write("real/main.c", self.main())
        self.write("vendor.asm", "Only the vendor can assemble this.\n")
        os.utime(self.root / "vendor.asm", (1e9, 1e9))
        for name in self.values:
            self.edit(name)
        shutil.copy("/bin/true", self.root / "users-tool")
        os.link(self.root / "users-tool", self.root / "users-link")
        self.write("Makefile" if self.tool == "make" else "build.ninja", self.rules())
        for name in ["src", "vendor.asm", "users-tool", "users-link"]:
            self.remember(name)

    def remember(self, name: str) -> None:
        self.own[self.root / name] = describe(self.root / name)

    def write(self, name: str, text: str) -> None:
        (self.root / name).write_text(text)
        self.remember(name)

    def main(self) -> str:
        calls = " ".join(f"x = {name}(x);" for name in [*self.parts, "table"])
        return ("#include <stdio.h>\n#include <time.h>\n"
                + "".join(f"unsigned {name}(unsigned);\nextern const int {name}_value;\n" for name in self.values)
                + "int main(int argc, char **argv)\n{\n\tunsigned x = 1;\n"
                + f"\twhile (argc > 1 && clock() < 400000)\n\t\tfor (int i = 0; i < 100; i++) {{ {calls} }}\n"
                + "".join(f'\tprintf("%d ", {name}_value);\n' for name in self.values)
                + "\treturn !x;\n}\n")

    def edit(self, name: str) -> None:
        """A part is a source, table.c is generated, and vendor.o comes built."""
        self.values[name] += 1
        text = WORK.replace("NAME", name).replace("VALUE", str(self.values[name]))
        if name == "vendor":
            (self.home / "vendor.c").write_text(text)
            run("gcc", "-O2", "-c", str(self.home / "vendor.c"), cwd=self.root)
            self.remember("vendor.o")
        else:
            self.write("table.in" if name == "table" else f"real/{name}.c", text)

    def objects(self) -> dict[str, str]:
        sources = {f"{self.out}/{name}.o": f"src/{name}.c" for name in ["main", *self.parts]}
        return sources | {f"{self.out}/table.o": f"{self.out}/table.c"}

    def rules(self) -> str:
        out, compiler = self.out, f"{self.home}/cc -O2"
        main, *rest = self.objects()
        linked = f"{main} {out}/libparts.a vendor.o" if self.archives else " ".join([main, *rest, "vendor.o"])
        flag = " -MMD" if self.dependencies == "-MMD" else ""
        rules = [(f"{out}/installed", f"{out}/app", f"rm -f {out}/installed && ln {out}/app {out}/installed"),
                 (f"{out}/app", linked, f"{compiler} -o {out}/app {linked}"),
                 (f"{out}/table.c", "table.in", f"cp table.in {out}/table.c")]
        rules += [(target, source, f"{compiler}{flag} -c -o {target} {source}")
                  for target, source in self.objects().items()]
        if self.archives:
            rules.append((f"{out}/libparts.a", " ".join(rest),
                          f"rm -f {out}/libparts.a && ar rcD {out}/libparts.a {' '.join(rest)}"))
        if self.tool == "ninja":
            return "rule run\n command = $c\n" + "".join(f"build {t}: run {p}\n c = {c}\n" for t, p, c in rules)
        # A rule that must never fire: it would destroy the object.
        rules.append(("vendor.o", "vendor.asm", "./vendor-as vendor.asm >vendor.o"))
        lists = [f"{out}/{name}.d" for name in self.parts]
        if self.dependencies == "rules":
            rules += [(path, f"src/{name}.c", f"gcc -MM -MT {out}/{name}.o src/{name}.c >{path}")
                      for name, path in zip(self.parts, lists)]
        return "".join(f"{t}: {p}\n\t{c}\n" for t, p, c in rules) + f"-include {' '.join(lists)}\n"

    def products(self) -> list[str]:
        return [*self.objects(), f"{self.out}/app", f"{self.out}/installed"]

    def runs(self) -> int:
        return len((self.home / "runs").read_text()) if (self.home / "runs").exists() else 0

    def check_own_files(self) -> None:
        for path, state in self.own.items():
            assert describe(path) == state, f"{path} has changed"
        made = {Path(name).stem for name in self.products()} | {"libparts", ".ninja_log", ".ninja_lock"}
        for folder in {self.root, self.root / "real", self.root / self.out}:
            for path in folder.iterdir():
                assert path in self.own or path.is_dir() or path.stem in made, f"{path} was left"

    def check_output(self) -> None:
        printed = run(f"{self.out}/installed", cwd=self.root)
        assert printed.split() == [str(value) for value in self.values.values()], f"it prints {printed}"
        assert (self.root / self.out / "app").stat().st_nlink == 2, "the hard link is broken"

    def check_as_clean_build(self) -> None:
        self.check_output()
        clean = self.home / "clean" / self.home.name / "project"
        shutil.rmtree(clean.parent, ignore_errors=True)
        shutil.copytree(self.root, clean, symlinks=True)
        (clean / self.out).mkdir(exist_ok=True)
        for name in [*self.products(), f"{self.out}/table.c", f"{self.out}/libparts.a"]:
            (clean / name).unlink(missing_ok=True)
        run("perf-autofdo", "build", self.tool, cwd=clean)
        for name in self.products():
            assert (clean / name).read_bytes() == (self.root / name).read_bytes(), f"{name} is stale"
        symbols = run("objdump", "-t", *self.objects(), cwd=self.root)
        assert ".text.hot" in symbols, "no object has a profile"

    def optimize_command(self) -> list[str]:
        # Each program that has not been seen before scores more than all before it.
        bench = (f"sum=$(cksum <{self.out}/installed); grep -qsx \"$sum\" ../seen || echo \"$sum\" >>../seen; "
                 "grep -nx \"$sum\" ../seen | cut -d: -f1")
        (self.home / "seen").unlink(missing_ok=True)
        return ["perf-autofdo", "optimize", "--build", self.command, "--train", f"{self.out}/app work",
                "--bench", bench, "--metric", "higher", "--train-time", "0.1", "--race-time", "0.1"]

    def build_command(self) -> list[str]:
        return ["perf-autofdo", "build", "sh", "-c", self.command]

    def step_optimize(self) -> None:
        before, had_result = self.runs(), (self.root / "autofdo").exists()
        said = run(*self.optimize_command(), cwd=self.root)
        wanted = 3 + had_result + ("is unchanged" in said)
        assert self.runs() - before == wanted, f"{self.runs() - before} builds:\n{said}"
        self.check_as_clean_build()

    def step_build(self) -> None:
        before = self.runs()
        said = run(*self.build_command(), cwd=self.root)
        assert self.runs() == before + 1, "the command did not run once"
        assert "without rebuilding" not in said, said
        self.check_as_clean_build()
        states = [describe(self.root / name) for name in self.products()]
        run(*self.build_command(), cwd=self.root)
        assert states == [describe(self.root / name) for name in self.products()], "it is never up to date"

    def step_plain(self) -> None:
        run(self.tool, cwd=self.root)
        self.check_output()

    def step_kill(self) -> None:
        is_build = self.rng.random() < 0.5
        log = self.home / "calls"
        log.write_text("")
        env = os.environ | {"KILL_LOG": str(log), "KILL_AT": str(self.rng.randint(1, 4 if is_build else 20))}
        command = self.build_command() if is_build else self.optimize_command()
        # Reading to the end of the pipes also waits for the orphans of a `build`.
        subprocess.run(["sh", "-c", 'echo $$ >"$KILL_LOG.pid"; exec 9>&1 "$@"', "sh", *command],
                       cwd=self.root, env=env, capture_output=True, check=False)

    def step_edit(self) -> None:
        self.edit(self.rng.choice(list(self.values)))

    def step_remove(self) -> None:
        (self.root / self.rng.choice(self.products())).unlink(missing_ok=True)

    def step_forget(self) -> None:
        for path in Path(os.environ["XDG_CACHE_HOME"]).glob("perf-autofdo/*/ledger*"):
            path.unlink()

    def step_clean_plain(self) -> None:
        for name in self.products():
            (self.root / name).unlink(missing_ok=True)
        self.step_plain()


def main() -> None:
    rng = random.Random(int(sys.argv[1]))
    project = Project(rng, Path.cwd())
    print(project.tool, project.out, project.dependencies, "archive" if project.archives else "")
    weights = {project.step_edit: 8, project.step_build: 6, project.step_plain: 4, project.step_kill: 2,
               project.step_remove: 1, project.step_forget: 2, project.step_clean_plain: 2,
               project.step_optimize: 0.5}
    steps = [project.step_plain] * rng.randint(0, 1) + [project.step_optimize]
    steps += rng.choices(list(weights), list(weights.values()), k=int(sys.argv[2]))
    for step in [*steps, project.step_build]:
        print(step.__name__, flush=True)
        step()
        project.check_own_files()


if __name__ == "__main__":
    main()
