# SPDX-License-Identifier: GPL-2.0
"""Which members an access is charged to, and what a layout calls a hole."""

import random

from harness import Elf, cases, column
from perfdata import Capture, Event
from stepping import FIELDS, KnownAnswers

MAIN = """
int main(void)
{
    SET_UP;
    asm volatile("int3" ::: "memory");
    RUN;
    asm volatile("int3" ::: "memory");
}
"""
QUOTES = """
struct quote { long bid, ask; int size; long time; } latest;
OPAQUE void copy(struct quote *to, const struct quote *from) { *to = *from; }
"""
NODES = """
union value { void *pointer; long integer; };
union node {
    struct { union value value; char tag, key_tag; int next; union value key; } keyed;
    struct { union value value; char tag; } plain;
};
OPAQUE int tag(union node *node) { return node->plain.tag; }
OPAQUE int next(union node *node) { return node->keyed.next; }
"""
TWINS = """
struct cat { long age, weight; struct cat *next; } tom;
struct car { long wheels, price; struct car *next; };
OPAQUE long size(struct cat *cat) { return cat->age; }
static KEEP long weigh(struct cat *c)
{ long n = 0; for (; c; c = c->next) n += c->weight; return n; }
static KEEP long value(struct car *c)
{ long n = 0; for (; c; c = c->next) n += c->price; return n; }
struct cat *volatile cat, *volatile global = &tom;
struct car *volatile car;
volatile long sink;
"""
BASE = "struct Base { virtual ~Base(); long id, hits; };\n"
DERIVED = BASE + """
struct Mine : Base { int own; Base inner; };
OPAQUE long use(Mine *mine) { return mine->hits + mine->own + mine->inner.id; }
"""
ROWS = """#include <vector>
struct Row { long id, gen; };
struct Table { long size; Row *rows; };
OPAQUE long in_table(Table *table, long i) { return table->rows[i].gen; }
OPAQUE long in_vector(std::vector<Row> &rows, long i) { return rows[i].id; }
OPAQUE long count(std::vector<Row> &rows) { return rows.size(); }
"""


def program(text, set_up, run):
    return '#include <stdlib.h>\n#include "truth.h"\n' + text + MAIN.replace(
        "SET_UP", set_up).replace("RUN", run)


def hierarchy(rng, count):
    """Random classes, an object of each, and a main() that prints where their members are."""
    text, ancestors = "#include <stdio.h>\n", []
    for n in range(count):
        bases = []
        for base in rng.sample(range(n), min(n, rng.randrange(4))):
            if len(ancestors[base]) < 5 and not any(
                    base in ancestors[other] or other in ancestors[base] for other in bases):
                bases.append(base)
        ancestors.append({*bases}.union(*(ancestors[base] for base in bases)))
        members = [(rng.choice(["char", "int", "long", "long", "long double"]), f"m{n}_{i}")
                   for i in range(rng.randrange(3))]
        inherited = ", ".join(rng.choice(["", "virtual "]) + f"C{base}" for base in bases)
        text += f"struct C{n} {':' * bool(bases)} {inherited} {{\n"
        text += rng.choice(["", f"virtual void f{n}() {{}}", f"C{n}() {{}}"])
        text += "".join(f"{kind} {name};" for kind, name in members)
        text += "void tell(int n, char *top) {"
        text += "".join(f'printf("%d {name} %td %zu\\n", n, (char *)&{name} - top, sizeof({name}));'
                        for _, name in members)
        text += "".join(f"C{base}::tell(n, top);" for base in bases) + f"}} }} c{n};\n"
    calls = "".join(f"c{n}.tell({n}, (char *)&c{n});" for n in range(count))
    return text + f"int main() {{ {calls} }}"


class Members(KnownAnswers):
    def found(self, trace, **more):
        rows = self.dump("-F", "type,member", self.write(trace.capture(**more)))
        return [f"{row['type']} {row['member']}" for row in rows if "member" in row]

    def samples(self, name, trace):
        rows = self.report(f"--type={name}", self.write(trace.capture()))["layout"]
        return column(rows, "member", "member_offset", "samples")

    def test_a_wide_access_counts_for_every_member_that_it_covers(self):
        source = program(QUOTES, "struct quote *quote = calloc(2, sizeof(*quote))",
                         "copy(quote, quote + 1); copy(&latest, quote)")
        for compiler in "gcc", "clang":
            with self.subTest(compiler):
                trace = self.trace("a.c", source, compiler, "-O2")
                self.assertCountEqual(self.found(trace), ["quote bid+ask", "quote size+time"] * 4)
                self.assertEqual(self.samples("quote", trace), [
                    ("bid", 0, 4), ("ask", 8, 4), ("size", 16, 4), (None, 20, 0), ("time", 24, 4)])

    def test_a_wide_access_runs_on_into_the_next_element(self):
        source = program("""#include <emmintrin.h>
            struct point { long x, y, z; };
            OPAQUE __m128i load(struct point *points, long i)
            { return _mm_loadu_si128((void *)&points[i].z); }
            """, "struct point *points = calloc(3, sizeof(*points))", "load(points, 1)")
        trace = self.trace("a.c", source, "gcc", "-O2")
        self.assertEqual(self.samples("point", trace), [("x", 0, 1), ("y", 8, 0), ("z", 16, 1)])

    def test_the_members_of_a_union_have_their_own_offsets(self):
        trace = self.trace("a.c", program(NODES, "union node *node = calloc(1, sizeof(*node))",
                                          "tag(node); next(node)"), "gcc", "-O2")
        rows = self.dump("-F", "member,member_offset", self.write(trace.capture()))
        self.assertEqual(column([row for row in rows if row], "member", "member_offset"),
                         [("keyed.tag|plain.tag", 8), ("keyed.next", 12)])
        self.assertEqual(self.samples("node", trace), [
            ("keyed.value|plain.value", 0, 0), ("keyed.tag|plain.tag", 8, 1),
            ("keyed.key_tag", 9, 0), (None, 10, 0), ("keyed.next", 12, 1), ("keyed.key", 16, 0)])

    def test_merged_code_has_no_type_unless_a_variable_settles_it(self):
        source = program(TWINS, "cat = calloc(1, sizeof(*cat)); car = calloc(1, sizeof(*car))",
                         "sink = weigh(cat) + value(car) + weigh(global) + size(cat)")
        for build in ["gcc -Os -flto -fno-strict-aliasing",
                      "gcc -O2 -ffunction-sections -fuse-ld=gold -Wl,--icf=all",
                      "clang -O2 -ffunction-sections -fuse-ld=lld -Wl,--icf=all"]:
            with self.subTest(build):
                trace = self.trace("a.c", source, *build.split(), "-DKEEP=__attribute((noinline))")
                symbols = Elf(self.dir / "program").symbols
                self.assertEqual(len({symbols.get("weigh"), symbols.get("value")} - {None}), 1)
                self.assertCountEqual(self.found(trace), ["cat weight", "cat next", "cat age"])

    def test_the_forms_of_a_constructor_are_not_merged_code(self):
        trace = self.trace("a.cc", program("""struct Box { long fill; Box(); };
            __attribute((noinline)) Box::Box() : fill(1) {}
            #include <new>
            """, "void *box = malloc(8)", "new (box) Box"), "g++", "-O2")
        symbols = Elf(self.dir / "program").symbols
        self.assertEqual(symbols["_ZN3BoxC1Ev"], symbols["_ZN3BoxC2Ev"])
        self.assertEqual(self.found(trace), ["Box fill"])

    def test_a_base_that_another_file_describes(self):
        source = program(DERIVED, "Mine *mine = new Mine()", "use(mine)")
        for compiler in "g++", "clang++":
            library = self.library("libbase.so", BASE + "Base::~Base() {}", language="cc")
            trace = self.trace("a.cc", source, compiler, "-O2", "-Wl,--no-as-needed", library.path)
            with self.subTest(compiler):
                self.assertCountEqual(self.found(trace), ["Mine hits", "Mine own", "Mine inner.id"])
                self.assertEqual(self.layout("Mine", trace.capture())[1:4],
                                 [("id", 8, 8), ("hits", 16, 8), ("own", 24, 4)])
            self.execute("strip", "libbase.so")
            with self.subTest(compiler, stripped=True):
                self.assertCountEqual(self.found(trace), ["Mine (Base)", "Mine own", "Mine inner"])
                self.assertEqual(self.layout("Mine", trace.capture()), [
                    ("(Base)", 0, 24), ("own", 24, 4), (None, 28, 4), ("inner", 32, 24)])

    def test_a_virtual_base_is_named_only_in_a_complete_object(self):
        """In a Stream, the bytes after Reader's own are Writer's, and not Counted's."""
        trace = self.trace("a.cc", program("""struct Counted { long refs, gen; };
            struct Reader : virtual Counted { long in; };
            struct Writer : virtual Counted { long out; };
            struct Stream : Reader, Writer { long flags; } stream;
            OPAQUE long gen() { return stream.gen; }
            OPAQUE long out(Reader *reader) { return static_cast<Stream *>(reader)->out; }
            """, "Stream *other = new Stream()", "gen(); out(other)"), "g++", "-O2")
        self.assertEqual(self.found(trace), ["Stream gen"])
        self.assertEqual(self.layout("Stream", trace.capture())[-3:],
                         [("flags", 32, 8), ("refs", 40, 8), ("gen", 48, 8)])

    def test_random_hierarchies_are_laid_out_as_the_compiler_has_them(self):
        placed = unknown = 0
        # Seed 10 has a table pointer that two bases share, and 14 an alignment that is inherited.
        for seed in {*range(cases(2)), 10, 14}:
            compiler = ["g++", "clang++"][seed % 2]
            self.write(hierarchy(random.Random(seed), 40), "a.cc")
            self.execute(compiler, "-g", "-w", "-no-pie", "-o", "a", "a.cc")
            elf, truth, capture = Elf(self.dir / "a"), {}, Capture(Event(fields=FIELDS))
            elf.load(capture, 0)
            for n, name, offset, size in map(str.split, self.execute("./a").splitlines()):
                truth.setdefault(n, set()).add((name, int(offset), int(size)))
                for byte in 0, int(offset):
                    capture.sample(ip=0, addr=elf.symbols[f"c{n}"] + byte, time=1)
            for n, members in truth.items():
                with self.subTest(seed=seed, n=n):
                    layout = self.layout(f"C{n}", capture)
                    shown = {row for row in layout if (row[0] or "").startswith("m")}
                    self.assertLessEqual(shown, members)
                    for _, offset, size in members - shown:
                        self.assertTrue(any(name == "(unknown)" and at <= offset <= at + room - size
                                            for name, at, room in layout), layout)
                    placed += len(shown)
                    unknown += len(members - shown)
        self.assertGreater(placed, 5 * unknown)

    def test_registers_settle_each_sample_of_one_instruction_anew(self):
        source = program("""struct quote { long bid, ask, size; };
            OPAQUE long peek(struct quote *quote, long at)
            { long n = *(long *)((char *)quote + at); asm("" :: "D"(quote)); return n; }
            """, "struct quote *quote = calloc(1, sizeof(*quote))",
                         "for (int i = 0; i < 6; i++) peek(quote, i % 3 * 8)")
        self.assertEqual(self.found(self.trace("a.c", source, "gcc", "-O2")),
                         ["quote bid", "quote ask", "quote size"] * 2)

    def test_more_instructions_than_there_is_room_to_remember(self):
        count = 70000
        elf = self.library("a.so", f"""struct {{ int low, high; }} pair;
            asm(".text; loads: .rept {count // 2}; mov (%rdi),%rax; mov 0x0(%rbp),%eax; .endr");""")
        capture = Capture(Event(fields=FIELDS))
        elf.load(capture, 1 << 32)
        # These stay in the cache of places while their plans are given to others.
        order = [n for first in range(0, count, 1000)
                 for n in (*range(first, first + 1000), *range(200))]
        for n in order:
            capture.sample(ip=(1 << 32) + elf.symbols["loads"] + 3 * n, time=1,
                           addr=(1 << 32) + elf.symbols["pair"])
        found = self.pebsdump("dump", "-F", "member", self.write(capture)).split()
        self.assertEqual(len(found), len(order))
        self.assertEqual({(n % 2, name) for n, name in zip(order, found)},
                         {(0, "member=low+high"), (1, "member=low")})

    def test_a_pointer_that_is_added_from_memory(self):
        trace = self.trace("a.cc", program(
            ROWS, "std::vector<Row> rows(4); Table table = { 4, rows.data() }",
            "in_table(&table, 2); in_vector(rows, 3)"), "g++", "-O2")
        self.assertRegex(self.execute("objdump", "-d", "program"), r"add +0x8\(%rdi\),%r")
        self.assertEqual(self.found(trace, regs=False), ["Table rows", "Row gen", "Row id"])

    def test_the_result_of_a_call_through_the_plt_or_the_got(self):
        source = program("long in_vector(std::vector<Row> &rows, long i);",
                         "std::vector<Row> rows(4)", "in_vector(rows, 3)")
        for flag in "-fplt", "-fno-plt", "-Wl,-z,ibtplt":
            with self.subTest(flag):
                library = self.library("librows.so", "#define OPAQUE\n" + ROWS, "-O0", flag,
                                       "-Wl,-z,now", language="cc")
                trace = self.trace("a.cc", "#include <vector>\nstruct Row { long id, gen; };\n" +
                                   source, "g++", "-Wl,-z,now,--no-as-needed", library.path)
                self.assertEqual(self.found(trace, regs=False), ["Row id"])

    def test_inlined_library_code_counts_for_the_line_that_called_it(self):
        source = program(ROWS, "std::vector<Row> rows(4)", "count(rows)")
        path = self.write(self.trace("a.cc", source, "g++", "-O2").capture())
        self.assertIn("stl_vector.h", self.pebsdump("dump", "-F", "file", path))
        line = 1 + source[:source.index("long count")].count("\n")
        self.assertEqual([(row["file"], row["line"], row["samples"])
                          for row in self.report(path)["lines"] if row["symbol"] == "count"],
                         [(str(self.dir / "a.cc"), line, 2)])

    def test_a_type_can_be_asked_for_by_a_typedef(self):
        source = program("""namespace app { struct node_s { long key; }; typedef node_s node_t;
            using Node = const node_t; typedef node_s *link_t; }
            OPAQUE long key(app::Node *node, app::link_t other) { return node->key; }
            """, "app::link_t node = new app::node_s()", "key(node, node)")
        capture = self.trace("a.cc", source, "g++", "-O2").capture()
        for name in "node_s", "node_t", "Node", "app::Node":
            self.assertEqual(self.layout(name, capture), [("key", 0, 8)])
        for name in "link_t", "other::Node", "ode":
            self.refused("no sample", "report", f"--type={name}")

    def test_split_dwarf_that_cannot_be_read_is_reported(self):
        trace = self.trace("a.c", program(NODES, "union node *node = calloc(1, sizeof(*node))",
                                          "next(node)"), "gcc", "-O2", "-gsplit-dwarf")
        self.assertEqual((self.found(trace), self.errors), (["node keyed.next"], ""))
        next(self.dir.glob("*.dwo")).unlink()
        self.assertEqual(self.found(trace), [])
        self.assertRegex(self.errors, r"^[^\n]*cannot read \S*\.dwo, the split DWARF of [^\n]*\n$")
