# SPDX-License-Identifier: GPL-2.0
"""Types and members, against what the programs themselves say is at each address."""

import json
import os
import shutil
from pathlib import Path

from harness import column
from perfdata import USER
from stepping import KnownAnswers, Trace

C_MEMBERS = {
    "conn id", "conn stats.rx", "conn stats.tx", "conn table", "conn *", "point *", "table size",
    "table slots[].key", "table slots[].hits", "table slots[].value", "point x", "point y",
    "point z", "text bytes", "text length", "base kind", "stats rx", "stats tx", "flags low|high",
    "flags word", "flags small",
}
CXX_MEMBERS = {"shop::Item id", "shop::Item price", "shop::Item stock", "shop::Item sold",
               "Cart favourite", "Cart items"}
CXX_BUILDS = "g++ -O0", "g++ -O2", "clang++ -O0", "clang++ -O2"
RUST_MEMBERS = {f"owners::{name}" for name in (
    "Body mass", "Body speed", "Body age", "Node value", "Pair 0", "World ticks", "World pairs",
    "Shape (tag)")}


class Types(KnownAnswers):
    def test_c(self):
        for build in ["gcc -O0", "gcc -O2", "gcc -O3 -no-pie -fno-pie -gdwarf-4",
                      "gcc -Os -fno-omit-frame-pointer -gsplit-dwarf", "clang -O0", "clang -O2"]:
            trace = Trace(self, "shapes.c", *build.split())
            for regs in True, False:
                with self.subTest(build, regs=regs):
                    self.judge(trace, C_MEMBERS, regs=regs)

    def test_arrays_of_structs_of_any_size(self):
        for build in "gcc -O0", "gcc -O2", "clang -O2":
            for words in 3, 7, 11, 13, 14, 17, 19, 22, 31, 41, 65, 73:
                with self.subTest(build, words=words):
                    self.judge(Trace(self, "arrays.c", *build.split(), f"-DWORDS={words}"),
                               {"element hot"})

    def test_cxx(self):
        for build in *CXX_BUILDS, "g++ -O2 -flto":
            with self.subTest(build):
                # Unoptimised, only the library's own functions touch a container.
                expected = CXX_MEMBERS - ({"Cart favourite", "Cart items", "shop::Item sold"}
                                          if "O0" in build else set())
                self.judge(Trace(self, "classes.cc", *build.split()), expected, share=.9)

    def test_cxx_containers(self):
        for build in CXX_BUILDS:
            trace = Trace(self, "containers.cc", *build.split(), "-std=c++17", "-Wl,-z,now")
            for regs in True, False:
                with self.subTest(build, regs=regs):
                    self.judge(trace, {"Body mass", "Body speed", "Body age", "Square side"},
                               share=.85, regs=regs)

    def test_rust(self):
        """With Debian's compiler, and with any other that comes first on the path."""
        for rustc in {"/usr/bin/rustc", shutil.which("rustc")}:
            self.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", Path.home() / ".rustup")
            for level in 0, 3:
                trace = Trace(self, "owners.rs", rustc, "--edition=2021", f"-Copt-level={level}")
                for regs in True, False:
                    with self.subTest(rustc, level=level, regs=regs):
                        self.judge(trace, RUST_MEMBERS, share=.9, regs=regs)
            capture = trace.capture()
            self.assertCountEqual([(name, size) for name, _, size in self.layout("Node", capture)],
                                  [("value", 8), ("next", 8)])
            self.assertEqual(self.layout("Shape", capture), [
                ("(tag)", 0, 8), ("Circle.0|Rect.width", 8, 8), ("Rect.height", 16, 8)])
            self.assertCountEqual([name for name, _, _ in self.layout("World", capture)],
                                  "ticks bodies boxed head shared pairs shapes".split())

    def test_a_sample_that_contradicts_its_instruction_gets_no_type(self):
        trace = Trace(self, "shapes.c", "gcc", "-O2")

        def count(name, **more):
            return self.names(trace.capture(**more)).count(name)

        self.assertGreater(count("conn id"), 0)
        self.assertEqual(count("conn id", shift=64), 0)
        self.assertEqual(count("conn id", shift=4, regs=False), 0)
        self.assertEqual(count("conn id", misc=USER), 0)
        self.assertGreater(count("conn *", misc=USER), 0)

    def test_members_and_layout(self):
        path = self.write(Trace(self, "shapes.c", "gcc", "-O2").capture())
        members = {(row["type"], row.get("member")): row
                   for row in self.report("-n", 0, path)["members"]}
        self.assertHas(members["conn", "stats.tx"], member_offset=16, samples=11,
                       total_latency=110000)
        self.assertHas(members["table", "slots[].value"], member_offset=16, samples=22)

        self.assertEqual(
            column(self.report("--type=struct conn", path)["layout"],
                   "member", "hole", "member_offset", "size"),
            [("id", None, 0, 4), (None, True, 4, 4), ("stats.rx", None, 8, 8),
             ("stats.tx", None, 16, 8), ("link.next", None, 24, 8), ("table", None, 32, 8)])
        self.assertEqual(column(self.report("--type=table", path)["layout"],
                                "member", "cache_line", "last_cache_line", "samples"),
                         [("size", 0, None, 12), ("slots", 0, 3, 44)])
        # It is never reached but as part of a table.
        self.assertEqual(column(self.report("--type=slot", path)["layout"], "member", "samples"),
                         [("key", 11), ("hits", 11), (None, 0), ("value", 22)])
        self.assertIn("low|high", self.pebsdump("report", "--type=flags"))
        self.refused('no sample .* "onn"', "report", "--type=onn")

    def test_diff_follows_members_across_a_rebuild(self):
        old = Trace(self, "shapes.c", "gcc", "-O0")
        (self.dir / "program").rename(self.dir / "before")
        old.maps = [[word.replace("/program", "/before") for word in words] for words in old.maps]
        new = Trace(self, "shapes.c", "gcc", "-O2")
        new.accesses *= 4
        diff = json.loads(self.pebsdump("diff", "--json", "-n", 0, self.write(old.capture(), "old"),
                                        self.write(new.capture(), "new")))
        row, = [row for row in diff["members"] if row.get("member") == "slots[].key"]
        self.assertHas(row, type="table", old_samples=11, new_samples=44, within_noise=False)
