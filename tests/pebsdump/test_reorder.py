# SPDX-License-Identifier: GPL-2.0
"""The advice to reorder a struct, and to split one."""

import random
import re
import shlex
from pathlib import Path

from harness import TOP, cases, column
from rearranging import COMPILERS, Rearranging, Run, scattered

WIDE = """struct item {
    long key;
    char name[120];
    long price;
    char note[120];
    long count;
    char more[120];
};
"""
WORTH = "OPAQUE long worth(struct item *p) { return p->key + p->price * p->count; }\n"
WORTH_OF_EACH = WORTH + scattered("struct item", "worth(p);")
CHAIN = """
static struct item items[64];
OPAQUE long walk(struct item *p)
{
    long sum = 0;
    for (; p; p = (struct item *)p->key) {
        sum += p->price;
        p->count = sum;
        if (__builtin_expect(sum < 0, 0))
            p->more[0] = p->note[64];
    }
    return sum;
}
static void prepare(void)
{
    for (int i = 0; i < 63; i++)
        items[i * 5 % 64].key = (long)&items[(i + 1) * 5 % 64];
}
static void run(void) { walk(items); }
"""


class Reorder(Rearranging):
    def test_what_a_loop_uses_comes_together_even_if_it_is_only_stored(self):
        for compiler in COMPILERS:
            with self.subTest(compiler):
                run = Run(self, WIDE + CHAIN, *compiler)
                piece = self.cure(run, "reorder")
                self.assertEqual(self.order(piece), "key price count name note more".split())
                self.assertHas(piece, type="item", symbol="walk", size=384, new_size=384,
                               type_file=str(run.source), type_line=3)
                self.assertEqual(column(piece["loops"], "lines", "new_lines"), [(3, 1.25)])
                self.assertGreater(piece["percent"], 90)

    def test_data_that_is_in_l1_gets_no_advice(self):
        run = Run(self, WIDE + WORTH_OF_EACH)
        self.only(run.advice(), "reorder")
        self.assertEqual(run.advice(warm=True), [])

    def test_members_of_different_objects_are_not_used_together(self):
        code = """OPAQUE long mix(struct item *p, struct item *q) { return p->key + q->price; }
            OPAQUE long one(struct item *p) { return p->count; }"""
        for compiler in COMPILERS:
            with self.subTest(compiler):
                run = Run(self, WIDE + code + scattered("struct item", "mix(p, q); one(p);"),
                          *compiler)
                self.assertEqual(run.advice(), [])

    def test_a_branch_that_is_not_taken_does_not_count(self):
        code = "OPAQUE long peek(struct item *p) { return p->key ? p->price + p->count : 0; }"
        self.assertEqual(Run(self, WIDE + code + scattered("struct item", "peek(p);")).advice(), [])

    def test_two_loops_get_a_line_each_and_share_what_lies_between(self):
        names = "a0 b0 both a1 b1 a2 b2".split()
        source = "struct item {" + "".join(f"long {n}; char after_{n}[56];\n" for n in names)
        source += """};
            OPAQUE long one(struct item *p) { return p->a0 + p->a1 + p->a2 + p->both; }
            OPAQUE long two(struct item *p) { return p->b0 + p->b1 + p->b2 + p->both; }"""
        run = Run(self, source + scattered("struct item", "one(p); two(p);"))
        self.assertEqual(self.order(self.cure(run, "reorder"))[:7],
                         "a0 a1 a2 both b0 b1 b2".split())

    def test_large_padding_goes(self):
        source = """struct item { char a; long b; char c; long d; short e; };
            static struct item items[4096];
            OPAQUE long all(struct item *p) { return p->a + p->b + p->c + p->d + p->e; }
            static void prepare(void) {}
            static void run(void) { for (int i = 0; i < 60; i++) all(&items[i * 67]); }"""
        self.assertHas(self.cure(Run(self, source), "reorder"), size=40, new_size=24)

    def test_what_different_threads_write_stays_apart(self):
        source = WIDE.replace("long key;", "long sent;\nchar gap[120];\nlong key;").replace(
            "};", "long received;\n};") + """
            #define SUM (p->key + p->price + p->count)
            OPAQUE long tx_t2(struct item *p) { return p->sent += SUM; }
            OPAQUE long rx_t3(struct item *p) { return p->received += SUM; }
            """ + scattered("struct item", "tx_t2(p); rx_t3(p);")
        at = self.offsets(self.cure(Run(self, source), "reorder"))
        self.assertEqual(len({at[name] // 64 for name in ("key", "price", "count")}), 1)
        self.assertEqual(len({at[name] // 128 for name in ("key", "sent", "received")}), 3)

    def test_a_thread_that_only_stores_is_seen_if_stores_are_sampled(self):
        source = WIDE.replace("char name[120];", "char gap[120]; long seen; char name[120];")
        source += WORTH.replace("worth", "worth_t2") + """
            OPAQUE long mark_t3(struct item *p, struct item *q) { return p->seen = q->key; }
            """ + scattered("struct item", "worth_t2(p); mark_t3(p, q);")
        run = Run(self, source)
        self.assertIn("record sharing", self.only(run.advice(), "reorder")["text"])
        piece = self.cure(run, "reorder", stores=True)
        self.assertNotIn("record sharing", piece["text"])
        self.assertIn({"member": "seen", "align": 128, "offset": 384}, piece["order"])

    def test_a_struct_in_a_mapped_file_gets_no_advice(self):
        run = Run(self, WIDE + WORTH_OF_EACH)
        self.only(run.advice(), "reorder")
        for words in run.trace.maps:
            if not words[5:]:
                words.append("/data/items.db")
        self.assertEqual(run.advice(), [])

    def test_a_struct_that_cannot_be_rearranged_gets_no_advice(self):
        for why, struct in {
            "packed": WIDE.replace("120", "121").replace("};", "} __attribute((packed));"),
            "unnamed bit-field": WIDE.replace("long price;", "long : 64; long price;"),
            "marks": WIDE.replace("long price;", "char start[0]; long price;"),
            "by line": WIDE.replace("long price;", "_Alignas(64) long price;"),
            "installed": f'#line 1 "/usr/include/item.h"\n{WIDE}#line 1 "app.c"\n',
        }.items():
            with self.subTest(why):
                self.assertEqual(Run(self, struct + WORTH_OF_EACH).advice(), [])

    def test_a_header_and_a_flexible_array_stay_in_place(self):
        for head, others, first in (
                ("struct base base;", "struct base { int kind; };", ["base"]),
                ("int kind; int mark;", "struct { int kind, mark; float x; } other;",
                 ["kind", "mark"])):
            struct = WIDE.replace("long key;", head + "long key;").replace("};", "long tail[1]; };")
            run = Run(self, others + struct + WORTH_OF_EACH)
            self.assertEqual(self.order(self.only(run.advice(), "reorder")),
                             first + "key price count name note more tail".split())

    def test_what_is_used_with_a_flexible_array_goes_next_to_it(self):
        source = WIDE.replace("};", "long tail[]; };") + WORTH.replace("key", "key + p->tail[0]")
        run = Run(self, source + """_Alignas(64) char pool[40][512];
            static void prepare(void) {}
            static void run(void) { for (int i = 0; i < 40; i++) worth((void *)pool[i]); }""")
        self.assertEqual(self.order(self.cure(run, "reorder")),
                         "name note more key price count tail".split())

    def test_type_shows_both_layouts_and_a_command_that_works(self):
        self.write(WIDE, "item.h")
        self.write('#include "item.h"\nstruct item given = { 1, "n", 2, "t", 3, "m" };', "given.c")
        code = WORTH_OF_EACH.replace("static void prepare(void) {}", """extern struct item given;
            static void prepare(void) { if (given.price != 2 || *given.note != 't') abort(); }""")
        run = Run(self, '#include "item.h"\n' + code, "gcc", "-O2", "given.c")
        piece = self.only(run.advice("--type=item"), "reorder")
        self.assertEqual(
            column(run.report["proposal"], "member", "member_offset", "new_member",
                   "new_member_offset")[:3],
            [("key", 0, "key", 0), ("name", 8, "price", 8), ("price", 128, "count", 16)])
        text = self.pebsdump("report", "--type=item", "perf.data")
        self.assertIn(f"{self.dir}/item.h:1", text)
        self.assertIn(piece["command"], text)
        self.assertRegex(text, r"\n +2 +128 +8 +price +hot +0 +16 +8 +count +hot\n")

        self.write("\n".join(run.flags[:1]), "compile_flags.txt")
        tool, *arguments = shlex.split(piece["command"])
        self.execute(max(Path("/usr/bin").glob(tool + "*")), *arguments)
        self.assertIn('{ 1, 2, 3, "n", "t", "m" }', (self.dir / "given.c").read_text())
        run.build()
        self.assertTrue(run.trace.accesses)
        self.assertEqual(run.advice("--type=item"), [])
        self.assertNotIn("proposal", run.report)

    def test_no_command_is_given_that_would_fail(self):
        struct = WIDE.replace("char note[120];", "union { char note[120]; int code; };")
        piece = self.only(Run(self, struct + WORTH_OF_EACH).advice("--type=item"), "reorder")
        self.assertEqual(self.order(piece), "key price count name note code more".split())
        self.assertNotIn("command", piece)

    def test_the_script_refuses_what_it_would_break(self):
        run = Run(self, WIDE + WORTH_OF_EACH)
        self.cure(run, "reorder")
        for source, why in ((WIDE + 'struct item x = { 1, "n" };', "by position"),
                            (WIDE.replace("long key;", "long key, other;"), "of its own"),
                            (WIDE.replace("key", "id"), "the advice others"),
                            ("int x;", "no advice")):
            self.assertEqual(self.execute(TOP / "scripts" / "apply-advice", "report.json",
                                          self.write(source, "other.c"), status=1), "")
            self.assertIn(why, self.errors)


TYPES = """#include <stddef.h>
#include <string.h>
typedef float vector __attribute__((vector_size(16)));
typedef short wide_short __attribute__((aligned(8)));
struct pair { int a; char b; };
enum colour { RED };
"""
CLASSES = """struct Plain { long a; char b; };
struct Built { Built() {} long a; char b; };
struct Dynamic { virtual void f() {} int a; };
struct Empty {};
namespace space { template <int N> struct Box { short inside[N]; }; }
"""
HOT = ["char %", "short %", "int %", "long %", "unsigned % : 3", "unsigned long % : 37"]
COLD = HOT + ["char %[{n}]", "const char *%", "char *volatile %[3]", "long double %", "vector %",
              "wide_short %", "struct pair %[2][3]", "int (*%)(const char *, ...)", "short (*%)[5]",
              "enum colour %", "unsigned char % : 7", "short % : 9", "_Alignas(32) int %",
              "union {{ int %; char %_b[{n}]; }}", "struct {{ void (*f)(void); }} %"]


class Packer(Rearranging):
    """Whatever the members are, the compiler must agree with the declaration that is proposed."""

    def struct(self, rng, name, is_cxx):
        cold = COLD + (["space::Box<3> %", "Empty %", "Built %"] if is_cxx else
                       ["_Atomic struct pair %", "float _Complex %"])
        members, hot = [], [f"{name}_hot{i}" for i in range(3)]
        for i, member in enumerate(hot):
            members += [rng.choice(HOT).replace("%", member), f"char {name}_gap{i}[{70 + i}]"]
            members += [rng.choice(cold).format(n=rng.randrange(1, 40))
                        .replace("%", f"{name}_{i}{j}") for j in range(rng.randrange(4))]
        members += [f"int {name}_tail[]"] * (not is_cxx and rng.random() < 0.3)
        base = rng.choice(["", ": Plain", ": Built", ": Dynamic", ": Empty"]) if is_cxx else ""
        return (f"struct {name} {base} {{ {';'.join(members)}; }};\n"
                f"OPAQUE long use_{name}(struct {name} *p) {{ return p->{' + p->'.join(hot)}; }}\n"
                f"_Alignas(1024) char pool_{name}[24][1024];\n")

    def check(self, seed, compiler, suffix):
        rng, names, is_cxx = random.Random(seed), [f"s{n}_" for n in range(10)], suffix == "cc"
        common = TYPES + CLASSES * is_cxx
        structs = {name: self.struct(rng, name, is_cxx) for name in names}
        calls = "".join(f"use_{name}((struct {name} *)pool_{name}[i]);" for name in names)
        run = Run(self, common + "".join(structs.values()) + "static void prepare(void) {}"
                  f"static void run(void) {{ for (int i = 0; i < 24; i++) {{ {calls} }} }}",
                  compiler, "-O1",
                  "-fstandalone-debug" if "clang" in compiler else "-femit-class-debug-always",
                  name=f"app.{suffix}")
        declarations, checks, expected = "", "", []
        for name in names:
            for piece in run.advice(f"--type={name}", only=f"use_{name}"):
                self.assertCountEqual(self.order(piece), set(re.findall(
                    rf"\b{name}_\w+", structs[name].split("\n")[0])))
                self.assertLessEqual(piece["new_size"], piece["size"])
                self.assertLess(piece["loops"][0]["new_lines"], piece["loops"][0]["lines"])
                declaration = re.search(r"struct .*?\n};", "\n".join(piece["listing"]), re.S)[0]
                declarations += declaration + "\n"
                checks += f'printf("%zu\\n", sizeof(struct {name}));'
                expected.append(piece["new_size"])
                for member, offset in self.offsets(piece).items():
                    if offset is not None:
                        is_bits = re.search(rf"{member} :", declaration)
                        checks += f"{'BITS' if is_bits else 'BYTES'}(struct {name}, {member});"
                        expected.append(offset)
        self.assertGreaterEqual(declarations.count("\n};"), 7)
        self.write(common + declarations + r"""#include <stdio.h>
            static char bytes[4096] __attribute__((aligned(64)));
            #define BYTES(type, member) printf("%zu\n", offsetof(type, member))
            #define BITS(type, member) memset(bytes, 0, 4096); ((type *)bytes)->member = 1; \
                for (int i = 0; i < 4096; i++) if (bytes[i]) printf("%d\n", i)
            """ + f"int main(void) {{ {checks} }}", f"check.{suffix}")
        self.execute(compiler, "-w", "-o", "check", f"check.{suffix}")
        self.assertEqual([int(n) for n in self.execute("./check").split()], expected)

    def test_random_structs(self):
        for seed in range(cases(1)):
            for compiler, suffix in ("gcc", "c"), ("clang", "c"), ("g++", "cc"), ("clang++", "cc"):
                with self.subTest(seed=seed, compiler=compiler):
                    self.check(f"{seed + 1}{compiler}", compiler, suffix)


BODIES = """struct body { double x, speed; char name[96]; double mass, charge; };
struct body bodies[%d];
OPAQUE void move(struct body *b, int n) { for (int i = 0; i < n; i++) b[%s].x += b[%s].speed; }
OPAQUE void copy(struct body *to, struct body *b, int n) { while (n--) *to++ = *b++; }
static void prepare(void) {}
/* The two stretches stand for the samples of one sweep over all. */
static void run(void) { move(bodies, 50); move(bodies + sizeof bodies / 256, 50); %s }
"""


class Split(Rearranging):
    def test_a_sweep_that_uses_little_of_each_element(self):
        for compiler in ("gcc", "-O2"), ("clang", "-O2"), ("gcc", "-O3", "-funroll-loops"):
            with self.subTest(compiler):
                run = Run(self, BODIES % (9000, "i", "i", ""), *compiler)
                piece = self.only(run.advice(), "split")
                self.assertEqual(self.order(piece, "hot"), ["x", "speed"])
                self.assertEqual(self.order(piece, "cold"), ["name", "mass", "charge"])
                self.assertHas(piece, type="body", data_symbol="bodies", symbol="move", size=128,
                               new_size=16, bytes_per_line=16)
        self.assertEqual(run.advice("--type=body"), [piece])
        self.library("check", "\n".join(piece["listing"]) + """
            _Static_assert(sizeof(struct body_hot) == 16 && sizeof(struct body_cold) == 112, "");
            """)

    def test_an_array_of_unknown_size_goes_by_the_addresses(self):
        for size, kinds in (8000, ["split"]), (96, []):
            source = (BODIES % (1, "i", "i", "")).replace("name[96]", f"name[{size}]").replace(
                "bodies[1]", "*bodies").replace("(void) {}", "(void) { bodies = malloc(1 << 20); }")
            source = source.replace("bodies = malloc", "free(malloc(1 << 21)); bodies = malloc")
            run = Run(self, source, "gcc", "-O2", "-fno-builtin")
            self.assertEqual(column(run.advice(), "kind"), kinds)

    def test_silence(self):
        sick = BODIES % (9000, "i", "i", "")
        self.assertEqual(Run(self, sick).advice(warm=True), [])
        for why, source in {
            "cured": re.sub("char name.*charge;", "", sick).replace("9000", "90000"),
            "small": BODIES % (100, "i", "i", ""),
            "little of it is in use": sick.replace("sizeof bodies / 256", "50"),
            "in no order": BODIES % (9000, "i * i % 997", "i * i % 997", ""),
            "all is used": BODIES % (9000, "i", "i", "copy(bodies + 999, bodies + 200, 50);"),
        }.items():
            with self.subTest(why):
                self.assertEqual(Run(self, source).advice(), [])
