# SPDX-License-Identifier: GPL-2.0
"""annotate: the figures against sums worked out here, and finding and reading the source."""

import json
import os
import random
import re
import shutil

from harness import Case, Elf, cases, column
from perfdata import USER, Capture, Event
from test_culprits import BASE, L2, LOAD, MEMORY, RAM, STORE, TLB_HIT, TLB_MISS

HEAP = 1 << 40
HEADER = """struct order { long id, price, qty, fee, sum; };

static inline long fee_of(volatile struct order *o)
{
\treturn o->fee >> 2;
}
"""
SOURCE = """#include "order.h"
long other(volatile struct order *o) { return o->id; }

long
cost(volatile struct order *o)
{
\tlong n = o->id;

\t/* The costly one. */
\tn += o->price;
\tn += o->qty;
\tn += fee_of(o);
\to->sum = n;
\treturn n;
}

long after(volatile struct order *o) { return o->qty; }
"""
OFFSETS = {"id": 0, "price": 8, "qty": 16, "fee": 24, "sum": 32}


def disassembly(elf, function):
    text = elf.tool("objdump", "--no-show-raw-insn", f"--disassemble={function}")
    return {int(at, 16): code for at, code in re.findall(r"(?m)^ +(\w+):\t(.*)", text)}


class Annotated(Case):
    def annotate(self, *arguments, **more):
        return json.loads(self.pebsdump("annotate", "--json", *arguments, **more))["functions"]

    def start(self, elf):
        self.elf, self.events = elf, [Event("loads", MEMORY), Event("stores", MEMORY)]
        self.capture = Capture(*self.events)
        elf.load(self.capture, BASE, build_id=elf.build_id)

    def sample(self, vaddr, count=10, latency=10, level=L2, event=0, **more):
        for _ in range(count):
            self.capture.sample(self.events[event], ip=BASE + vaddr, time=1, weight=latency,
                                data_src=(STORE if event else LOAD) | level, **more)

    def at(self, function, member):
        operand = f"{OFFSETS[member]:#x}(%rdi)" if OFFSETS[member] else " (%rdi)"
        vaddr, = (at for at, code in disassembly(self.elf, function).items() if operand in code)
        return vaddr

    def access(self, function, member, *arguments, **more):
        self.sample(self.at(function, member), *arguments, addr=HEAP + OFFSETS[member], **more)

    def build(self, source=SOURCE, compiler="gcc", *flags):
        """Four loads with the same number of samples, of which one has 68% of the cycles."""
        self.write(HEADER, "app/inc/order.h")
        self.source = self.write(source, "app/lib/cost.c")
        self.execute(compiler, "-g", "-O2", "-shared", "-fPIC", "-Iapp/inc", "-o", "cost.so",
                     "app/lib/cost.c", *flags)
        self.start(Elf(self.dir / "cost.so"))
        self.access("cost", "id", 20, 8)
        self.access("cost", "price", 15, 20 * 4, RAM | TLB_MISS)
        self.access("cost", "price", 5, 32, L2 | TLB_HIT)
        self.access("cost", "qty", 20, 9)
        self.access("cost", "fee", 20, 10, pid=1, tid=2)
        self.access("other", "id", 100, 1)
        self.write(self.capture)

    def texts(self, *arguments):
        """Of the lines that are in the function's own file."""
        return {row["line"]: row.get("source") for row in self.annotate(*arguments)[0]["lines"]
                if "depth" not in row}

    def statuses(self, *arguments):
        return column(self.annotate(*arguments)[0]["files"], "status")


class Figures(Annotated):
    def test_lines_are_weighed_by_cycles(self):
        for compiler, *flags in ["gcc"], ["clang"], ["gcc", "-flto"], ["gcc", "-gdwarf-4"]:
            self.build(SOURCE, compiler, *flags)
            cost, = self.annotate()
            self.assertHas(cost, symbol="cost", event="loads", file=str(self.source), line=5,
                           samples=80, latency_percent=95, notes=None, instructions=None)
            self.assertEqual(column(cost["lines"], "line", "depth", "samples", "latency_percent"), [
                (5, None, 0, None), (6, None, 0, None), (7, None, 20, 8), (8, None, 0, None),
                (9, None, 0, None), (10, None, 20, 68), (11, None, 20, 9), (12, None, 0, None),
                (5, 1, 20, 10), (13, None, 0, None), (14, None, 0, None), (15, None, 0, None)])
            price, fee = cost["lines"][5], cost["lines"][8]
            self.assertHas(price, source="\tn += o->price;", percent=11.11, mean_latency=68,
                           tlb_miss_percent=75)
            self.assertEqual(column(price["levels"], "level", "percent"), [("L2", 25), ("RAM", 75)])
            self.assertEqual(column(price["members"], "type", "member", "member_offset", "samples"),
                             [("order", "price", 8, 20)])
            self.assertHas(fee, inlined="fee_of", source="\treturn o->fee >> 2;",
                           file=str(self.dir / "app/inc/order.h"))

    def test_text(self):
        self.build()
        self.assertEqual(self.pebsdump("annotate").replace(str(self.dir), ""), """cost: loads
  95% of the sampled cycles, in 80 samples; from /app/lib/cost.c:5; in /cost.so

  Cycles  Samples  Latency  Line  Source                         Served by        TLB           \
Members
                               5  cost(volatile struct order *o)
                               6  {
   8.00%       20        8     7          long n = o->id;        L2 100%                        \
order.id
                               8
                               9          /* The costly one. */
  68.00%       20       68    10          n += o->price;         L2 25%, RAM 75%  TLB miss 75%  \
order.price
   9.00%       20        9    11          n += o->qty;           L2 100%                        \
order.qty
                              12          n += fee_of(o);
                                  | fee_of, inlined from order.h:
  10.00%       20       10     5  |         return o->fee >> 2;  L2 100%                        \
order.fee
                              13          o->sum = n;
                              14          return n;
                              15  }
""")
        self.assertRegex(self.pebsdump("annotate", "--color"), r"\033\[1;31m +68.00%.*\033\[0m\n")

    def test_a_narrow_terminal_has_the_remarks_below(self):
        self.build()
        self.env.update(COLUMNS="80", NO_COLOR="1", PAGER="sed s/^/paged/")
        screen = self.execute("script", "-qec", f"{self.program} annotate", "/dev/null", input=b"")
        self.assertRegex(screen, r"o->price;\r\npaged +\^ L2 25%, RAM 75%; TLB miss 75%; order.pri")

    def test_instructions(self):
        self.build()
        cost, = self.annotate("--asm")
        rows = {int(row["address"], 16): row for row in cost["instructions"]}
        self.assertEqual({at: row["instruction"].replace(" ", "") for at, row in rows.items()},
                         {at: code.replace(" ", "")
                          for at, code in disassembly(self.elf, "cost").items()})
        self.assertEqual([(row["line"], row.get("latency_percent"),
                           *column(row["members"], "member", "samples"))
                          for row in rows.values() if "members" in row],
                         [(7, 8, ("id", 20)), (10, 68, ("price", 20)), (11, 9, ("qty", 20)),
                          (5, 10, ("fee", 20)), (13, None, ("sum", 0))])
        self.assertRegex(self.pebsdump("annotate", "--asm"),
                         r"\n +cost.c:10  n \+= o->price;\n +68.00% +20 +68 +0x\w+ +mov 0x8\(%rdi\)"
                         r".*RAM 75%.* order.price\n")

    def test_the_code_is_not_believed_against_a_sample(self):
        self.build()
        self.sample(self.at("cost", "sum"), addr=HEAP + 3)
        self.write(self.capture)
        rows = self.annotate("--asm")[0]["instructions"]
        self.assertEqual([row.get("members") for row in rows if row["line"] == 13], [None])

    def test_choosing_functions(self):
        self.build()
        for arguments, expected in [
            ("--sort=events", ["other"]), ("other", ["other"]), ("-n2", ["cost", "other"]),
            ("*", ["cost", "other"]), ("* -n1", ["cost"]), ("fee_of", ["cost"]),
            ("--data-type=order --where=member=id --where=latency=1", ["other"]),
        ]:
            self.assertEqual(column(self.annotate(*arguments.split()), "symbol"), expected)
        self.assertHas(self.annotate("other")[0], latency_percent=5)
        self.assertHas(self.annotate("--function=other")[0], latency_percent=100)
        self.assertEqual([row["line"] for row in self.annotate("--tid=2")[0]["lines"]
                          if row["samples"]], [5])
        self.refused('no sample is in a function called "after"', "annotate", "after")

    def test_a_name_covers_the_compilers_copies(self):
        self.start(self.library("a.so", 'int f(void) asm("walk.isra.0"); int f(void) { return 1; }'
                                "int walker(void) { return 2; }"))
        self.sample(self.elf.symbols["walk.isra.0"])
        self.sample(self.elf.symbols["walker"])
        self.assertEqual(column(self.annotate("walk", self.write(self.capture)), "symbol"),
                         ["walk.isra.0"])

    def test_a_single_operand(self):
        self.build()
        self.write("", "other").chmod(0o755)
        (self.dir / "cost").mkdir()
        self.assertEqual(column(self.annotate("other") + self.annotate("cost"), "symbol"),
                         ["other", "cost"])
        os.rename(self.dir / "perf.data", self.dir / "run")
        self.assertHas(self.annotate("run")[0], symbol="cost")
        self.assertHas(self.annotate("-", input=self.capture.pipe())[0], symbol="cost")
        self.refused("typo.data: .*No such file", "annotate", "typo.data")
        self.refused("unexpected", "annotate", "cost", "run", "run")

    def test_each_event_has_its_own_function(self):
        self.build()
        self.events.reverse()
        self.access("cost", "sum", 500, 0)
        self.access("after", "qty", 501, 0)
        self.write(self.capture)
        self.assertEqual(column(self.annotate(), "event", "symbol", "percent"),
                         [("loads", "cost", 44.44), ("stores", "after", 50.05)])
        self.assertRegex(self.pebsdump("annotate", "cost", "-e", "stores"),
                         r"(?s)^cost: stores\n.* Share .*49.95% +500 +13 ")

    def test_context(self):
        self.build()
        self.assertEqual(list(self.texts("--context=0")), [7, 10, 11, 12])
        self.assertEqual(list(self.texts("--context=1")), list(range(6, 14)))
        self.assertRegex(self.pebsdump("annotate", "--context=0"), r"o->id;.*\n +\.\.\.\n +68")
        self.assertEqual(column(self.annotate("--context=0", "--asm")[0]["instructions"],
                                "samples"), [20] * 4)

    def test_rows_add_up_and_agree_with_the_report(self):
        """The program has a standard library's code inlined in it, and its own in that."""
        source = self.write("""#include <algorithm>
            #include <map>
            #include <vector>
            struct Item { long key, size; long twice() const { return 2 * size; } };
            static long sum(const std::vector<Item> &v) {
                long n = 0;
                std::for_each(v.begin(), v.end(), [&](const Item &i) { n += i.twice(); });
                return n;
            }
            extern "C" long run(std::vector<Item> &a, std::vector<Item> &b, std::map<int, int> &m) {
                long n = sum(a);
                n += m.count(n) + sum(b);
                return n;
            }""", "run.cc")
        rng = random.Random(1)
        for compiler in ("g++", "clang++") * cases(1):
            self.execute(compiler, "-g", "-O2", "-shared", "-fPIC", "-o", "run.so", source)
            self.start(Elf(self.dir / "run.so"))
            for vaddr in disassembly(self.elf, "run"):
                self.sample(vaddr, rng.randrange(1, 3), rng.randrange(1, 500),
                            period=rng.randrange(1, 99))
            run, = self.annotate("--asm", self.write(self.capture))
            for rows in run["lines"], run["instructions"]:
                by_line = {}
                for row in filter(lambda row: row["samples"], rows):
                    place = row.get("file"), row.get("line")
                    by_line[place] = by_line.get(place, 0) + row["total_latency"]
                self.assertEqual(sum(by_line.values()), run["total_latency"])
                by_line.pop((None, None), None)
                self.assertEqual(by_line, {(row["file"], row["line"]): row["total_latency"]
                                           for row in self.report("-n0")["lines"]})
            self.assertEqual(column(run["files"], "file"), [str(source)])
            self.assertEqual([row["line"] for row in run["lines"]
                              if row.get("inlined") == "Item::twice"], [4, 4])

    def test_code_from_an_included_file_and_long_gaps(self):
        self.write("\n\nn += p[1];\n", "body.h")
        self.start(self.library("a.so", 'long f(volatile long *p) {\nlong n = p[0];\n'
                                '#include "body.h"\n' + "\n" * 99 + "return n + p[2];\n}\n"))
        for vaddr in disassembly(self.elf, "f"):
            self.sample(vaddr)
        f, = self.annotate(self.write(self.capture))
        self.assertEqual([(os.path.basename(row["file"]), row["line"]) for row in f["lines"]],
                         [("a.so.c", n) for n in (1, 2, 103, 104)] + [("body.h", 3)])


class WithoutLines(Annotated):
    def test_a_program_without_debug_information_has_instructions(self):
        self.start(self.library("a.so", ".globl f\n.type f,@function\nf: call *8(%rax)\n.byte 6\n"
                                "lock incl v(%rip)\ncall g\nret\n.size f,.-f\ng: ret\n"
                                ".data\nv: .quad 0\n.type v,@object\n.size v,8\n", "-g0",
                                language="s"))
        # The second is past the prefix, as when code jumps over it.
        self.sample(self.elf.symbols["f"] + 4)
        self.sample(self.elf.symbols["f"] + 5, misc=USER)
        f, = self.annotate(self.write(self.capture))
        self.assertRegex("\n".join(f"{row['samples']} {row['instruction']}"
                                   for row in f["instructions"]),
                         r"^0 call \*0x8\(%rax\)\n0 \(bad\)\n10 lock inc.* <v>\n10 inc.* <v>\n"
                         r"0 call 0x\w+ <g>\n0 ret$")
        self.assertRegex(" ".join(column(f["notes"], "text")), "build with -g.*not marked as exact")

    def test_code_that_is_gone_or_unknown_has_its_addresses(self):
        self.build()
        os.unlink(self.elf.path)
        self.sample(1 << 30)
        gone, unknown = self.annotate("-n0", self.write(self.capture))
        self.assertHas(gone, symbol=None, dso=self.elf.path, samples=180)
        self.assertEqual(column(gone["instructions"], "instruction"), [None] * 5)
        self.assertEqual(column(unknown["instructions"], "address"), [hex(BASE + (1 << 30))])
        self.assertRegex(self.pebsdump("annotate"), r"(?s)^\(no name, in cost.so\).*is not here")

    def test_nothing_to_annotate(self):
        capture = Capture()
        capture.comm("idle")
        self.assertEqual(self.annotate(self.write(capture)), [])
        self.assertIn("no samples", self.errors)
        capture = Capture(Event(fields=MEMORY & ~1))
        capture.sample()
        self.refused("no instruction addresses", "annotate", self.write(capture))


class Sources(Annotated):
    def setUp(self):
        super().setUp()
        self.build()
        self.original = dict(list(enumerate(SOURCE.splitlines(), 1))[4:15])

    def rewrite(self, data, is_newer=False):
        self.write(data, self.source)
        when = os.stat(self.elf.path).st_mtime_ns + (10**9 if is_newer else -1)
        os.utime(self.source, ns=(when, when))

    def test_a_missing_file_leaves_the_figures(self):
        self.source.unlink()
        self.assertEqual(self.statuses(), ["missing", "found"])
        self.assertEqual(self.texts(), {7: None, 10: None, 11: None, 12: None})
        self.assertRegex(self.pebsdump("annotate"),
                         r"(?s)cost.c is missing.*--source=DIR.* 68.00% +20 +68 +10 .*order.price")

    def test_a_newer_file_is_said_to_be_so(self):
        self.rewrite(SOURCE, is_newer=True)
        self.assertEqual((self.statuses(), self.texts()), (["newer", "found"], self.original))
        for options in [], ["--asm"]:
            self.assertIn("cost.c is newer than the program", self.pebsdump("annotate", *options))
        # A copy of the program has a later date, but the capture does not.
        for name, seconds in ("perf.data", 0), ("cost.so", 5):
            when = os.stat(self.elf.path).st_mtime + seconds
            os.utime(self.dir / name, (when, when))
        self.assertEqual(self.statuses(), ["newer", "found"])

    def test_a_file_that_is_too_short_is_not_shown(self):
        self.rewrite("wrong\n" * 12)
        self.assertEqual(self.statuses(), ["different", "found"])
        self.assertNotIn("wrong", self.pebsdump("annotate"))

    def test_a_moved_tree(self):
        shutil.move(self.dir / "app", self.dir / "moved")
        self.write("namesake\n" * 99, "moved/cost.c")
        (self.dir / "empty").mkdir()
        options = "--source=empty", "--source=moved"
        self.assertEqual((self.statuses(*options), self.texts(*options)),
                         (["found", "found"], self.original))
        self.assertIn("cost.c is read from moved/lib/cost.c", self.pebsdump("annotate", *options))
        os.unlink(self.dir / "moved/lib/cost.c")
        self.assertEqual(self.statuses(*options), ["missing", "found"])
        self.refused("--source: absent: No such", "annotate", "--source=absent")

    def test_a_tree_comes_before_the_recorded_path(self):
        shutil.copytree(self.dir / "app", self.dir / "old")
        self.rewrite("edited\n" * 99)
        self.assertEqual(self.texts("--source=old"), self.original)

    def test_under_a_sysroot(self):
        root = self.dir / "root" / self.dir.relative_to("/")
        root.mkdir(parents=True)
        for name in "cost.so", "app/lib":
            os.renames(self.dir / name, root / name)
        self.assertEqual(column(self.annotate("--sysroot=root")[0]["files"], "path"),
                         [f"root{self.source}", str(self.dir / "app/inc/order.h")])

    def test_debuginfod_has_what_is_missing_or_newer(self):
        url = f"/buildid/{self.elf.build_id.hex()}/source{self.source}"
        asked = self.serve({url: SOURCE.encode()})
        self.assertEqual((self.texts(), asked), (self.original, []))
        self.rewrite("edited\n" * 99, is_newer=True)
        self.assertEqual((self.texts(), self.statuses()), (self.original, ["found", "found"]))
        shutil.rmtree(self.dir / "app")
        self.assertEqual((self.texts(), self.statuses()), (self.original, ["found", "missing"]))
        self.assertEqual(asked.count(url), 1)

    def test_line_ends_are_counted_as_the_compiler_does(self):
        for end in "\r\n", "\r":
            self.build(SOURCE.replace("\n", end))
            self.assertEqual(self.texts(), self.original)
        self.build(SOURCE.replace("long\ncost", "\f\nlong cost").split("\n\nlong after")[0])
        self.assertEqual(self.texts(), self.original | {5: "long " + self.original[5]})
        self.start(self.library("a.so", "\ufeffint f(void) { return 1; }"))
        self.sample(self.elf.symbols["f"])
        self.assertEqual(self.texts(self.write(self.capture)), {1: "int f(void) { return 1; }"})

    def test_odd_bytes_reach_neither_the_terminal_nor_json(self):
        odd = "é\tx\033[2J\0\u202e".encode() + b"caf\xe9"
        self.rewrite(SOURCE.encode().replace(b"\t/* The costly one. */", odd)
                     .replace(b"\treturn n;", b"y" * 100000))
        text = self.pebsdump("annotate")
        self.assertIn("9  é       x\\x1b[2J \\xe2\\x80\\xaecaf\\xe9\n", text)
        self.assertIn("14  " + "y" * 4096 + " [cut]\n", text)
        self.assertEqual(self.texts(), self.original |
                         {9: "é\tx\033[2J \u202ecaf\ufffd", 14: "y" * 4096})

    def test_what_is_no_regular_file_is_not_opened(self):
        for make in os.mkfifo, lambda path: os.symlink("/dev/zero", path), os.mkdir:
            self.source.unlink()
            make(self.source)
            self.assertEqual(self.statuses(), ["unreadable", "found"])
            self.assertIn("cannot be read: not a regular file", self.pebsdump("annotate"))

    def test_a_huge_file_is_not_read(self):
        os.truncate(self.source, 5 << 30)
        self.assertIn("cannot be read: File too large", self.pebsdump("annotate"))

    def test_a_page_has_source_only_if_asked(self):
        asked = self.serve({})
        (self.dir / "app/inc/order.h").unlink()
        page = self.pebsdump("report", "--html")
        self.assertEqual((re.findall("The costly one|%rdi", page), asked), ([], []))
        page = self.pebsdump("report", "--html", "--with-source")
        self.assertRegex(page, "(?s)order.h is missing.*The costly one.*%rdi")
        self.refused("needs --html", "report", "--with-source")
        self.refused("without --type", "report", "--with-source", "--html", "--type=order")
        self.refused("needs --html --with-source", "report", "--html", "--source=app")

    def test_a_page_stays_small(self):
        self.start(self.library("a.so", "void f(volatile long *p) {\n" +
                                f"*p = 1; /* {'<' * 999} */\n" * 500 + "}\nvoid g(void) {}\n"))
        for vaddr in [*disassembly(self.elf, "f"), self.elf.symbols["g"]]:
            self.sample(vaddr, 1)
        self.write(self.capture)
        page = self.pebsdump("report", "--html", "--with-source")
        self.assertLess(len(page), 1 << 20)
        self.assertRegex(page, r"(?s)void g\(void\).*it lacks 2 of the listings")
        self.assertNotIn("it lacks", self.pebsdump("report", "--html", "--with-source", "-n0"))
