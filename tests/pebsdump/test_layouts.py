# SPDX-License-Identifier: GPL-2.0
"""What each linker and compiler makes: segments, PLTs, and source."""

import random
import re

from harness import Case, Elf, column
from perfdata import BASIC, S, Capture, Event

BASE = 0x7f0000000000
LINKERS = "bfd", "gold", "lld", "mold"
CALLER = """int one(void), two(void), three(void);
void *volatile taken;
long table[100], seeded[8] = { 1 };
int main(void) { taken = two; return one() + two() + three(); }
"""
INLINED = """volatile int sink;
static inline __attribute__((always_inline)) void leaf(void) { sink = 0x1234; }
static inline __attribute__((always_inline)) void middle(void)
{
    leaf();
}
void outer(void)
{
    middle();
}
"""


class Layouts(Case):
    def setUp(self):
        super().setUp()
        self.capture = Capture(Event(fields=BASIC | S.ADDR))

    def names(self, elf, addresses, *arguments, base=BASE):
        """Every executable segment is mapped."""
        self.capture.frames = []
        for found in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", elf.tool("readelf", "-lW")):
            elf.offset, elf.vaddr, elf.size = (int(n, 16) for n in found)
            elf.load(self.capture, base)
        for address in addresses:
            self.capture.sample(ip=base + address, addr=base + address, time=1)
        return self.dump(self.write(self.capture), *arguments)

    def test_every_linkers_segments_and_plt(self):
        self.library("libl.so", "".join(f"int {n}(void) {{ return 1; }}"
                                        for n in ("one", "two", "three")))
        variants = [[], ["-Wl,-z,now"], ["-no-pie"]]
        special = [("bfd", ["-fcf-protection", "-Wl,-z,ibtplt"]), ("lld", ["-Wl,-z,force-ibt"]),
                   ("lld", ["-Wl,-z,retpolineplt"]), ("bfd", ["-Wl,-z,noseparate-code"])]
        for linker, flags in [(n, v) for n in LINKERS for v in variants] + special:
            with self.subTest(linker=linker, flags=flags):
                elf = self.compile("app", CALLER, f"-fuse-ld={linker}", *flags, "-L.", "-ll")
                main = elf.tool("objdump", "-d", "--disassemble=main")
                stubs = [int(n, 16) for n in re.findall(r"call +(\w+)", main)]
                base = 0 if "-no-pie" in flags else BASE
                rows = self.names(elf, [elf.symbols[n] for n in ("main", "table", "seeded")],
                                  base=base)
                self.assertEqual([rows[0]["symbol"], *column(rows[1:], "data_symbol")],
                                 ["main", "table", "seeded"])
                for _ in "before", "after":
                    rows = self.names(elf, [n + 5 * i for n in stubs for i in (0, 1)], base=base)
                    self.assertEqual(column(rows, "symbol"), [
                        f"{n}@plt" for n in ("one", "two", "three") for _ in (0, 1)])
                    self.execute("strip", "app")

    def test_a_static_programs_stub_is_named_after_its_ifunc(self):
        elf = self.compile("app", """static int real(void) { return 1; }
            static void *pick(void) { return real; }
            int chosen(void) __attribute__((ifunc("pick")));
            int main(void) { return chosen(); }""", "-static")
        stub = re.search(r"call +(\w+)", elf.tool("objdump", "-d", "--disassemble=main"))[1]
        self.assertEqual(column(self.names(elf, [int(stub, 16)], base=0), "symbol"), ["chosen@plt"])

    def test_a_label_ends_with_its_section(self):
        elf = self.library("a.so", "int puts(const char *); int f(void) { return puts(0) + 1; }")
        plt = int(re.search(r"\.plt +PROGBITS +(\w+)", elf.tool("readelf", "-SW"))[1], 16)
        self.assertEqual(column(self.names(elf, [elf.symbols["_init"] + 4, plt]), "symbol"),
                         ["_init", None])

    def test_a_symbol_inside_another_is_found_after_its_neighbours(self):
        elf = self.library("a.so", r"""asm(".text; .type big, @function; big: .skip 3;"
            ".type small, @function; small: .skip 2; .size small, 2; .skip 3; .size big, 8");""")
        rows = self.names(elf, [elf.symbols["big"] + n for n in (0, 3, 5, 4, 2, 4)])
        self.assertEqual(column(rows, "symbol"), ["big", "small"] * 3)

    def test_a_variable_in_a_unit_with_no_samples(self):
        """Other units mention its address too, as a pointer's target or an argument."""
        self.write("extern struct late { long a, b; } late; void take(void *);"
                   "void give(void) { take(&late); take(0); }", "first.c")
        self.write("struct late { long a, b; } late = { 1 }; void take(void *p) {}"
                   "int main(void) { static struct late own; asm(\"\" :: \"r\"(&own)); }", "last.c")
        for build in "gcc -O2", "gcc -O2 -gdwarf-4 -gz", "clang -O2", "gcc -O2 -gsplit-dwarf":
            with self.subTest(build):
                self.execute(*build.split(), "-g", "-no-pie", "-fno-pie", "-o", "a", "first.c",
                             "last.c")
                elf = Elf(self.dir / "a")
                places = [elf.symbols["late"] + 8,
                          elf.symbols.get("own.0") or elf.symbols["main.own"]]
                self.assertEqual(self.names(elf, places, "-F", "member", base=0),
                                 [{"member": "b"}, {"member": "a"}])

    def test_a_large_debug_file_is_unpacked_whole(self):
        """This is enough for a second thread, which takes all but .debug_info."""
        rng = random.Random(1)
        names = [f"v{rng.getrandbits(256):x}" for _ in range(3000)]
        elf = self.library("a.so", f"struct s {{ char {','.join(names)}; }} all;",
                           "-Wl,--compress-debug-sections=zstd")
        self.assertEqual(self.names(elf, [elf.symbols["all"] + 2999], "-F", "member"),
                         [{"member": names[2999]}])

    def test_code_segments_that_share_a_page_of_the_file(self):
        source = """int near(void) { return 1; }
            __attribute__((section(".far"))) int far(void) { return 2; }"""
        self.write("PHDRS { a PT_LOAD FLAGS(5); b PT_LOAD FLAGS(5); } SECTIONS { "
                   ". = 0x10000; .text : { *(.text) } :a . += 0x20000; .far : { *(.far) } :b "
                   "/DISCARD/ : { *(.eh_frame .note*) } }", "script")
        elf = self.compile("app", source, "-nostdlib", "-static", "-Wl,-T,script,-e,near",
                           "-Wl,--build-id=none")
        rows = self.names(elf, [elf.symbols["near"], elf.symbols["far"]], base=0)
        self.assertEqual(column(rows, "symbol"), ["near", "far"])

    def test_files_with_no_program_headers_or_no_section_headers(self):
        for start, end in (56, 58), (40, 48):
            elf = self.library("a.so", "int made(void) { return 1; }")
            self.capture.frames = []
            elf.load(self.capture, BASE)
            self.capture.sample(ip=BASE + elf.symbols["made"], time=1)
            image = bytearray((self.dir / "a.so").read_bytes())
            image[start:end] = bytes(end - start)
            if start == 40:
                image[60:64] = bytes(4)
            self.write(bytes(image), "a.so")
            self.assertEqual(column(self.dump(self.write(self.capture)), "symbol"), ["made"])

    def store(self, elf):
        return int(re.search(r"(\w+):.*\$0x1234", elf.tool("objdump", "-d"))[1], 16)

    def test_inlined_functions(self):
        for flags in ["-gdwarf-4"], ["-gdwarf-5"], ["-flto"], ["-gz=zlib"], ["-gsplit-dwarf"]:
            with self.subTest(flags):
                elf, path = self.library("a.so", INLINED, *flags), str(self.dir / "a.so.c")
                inside, outside = self.names(elf, [self.store(elf), elf.symbols["_init"]],
                                             "-F", "symbol,line,inlined")
                self.assertEqual(inside, {"symbol": "outer", "line": 2, "inlined": [
                    {"symbol": "leaf", "call_file": path, "call_line": 5},
                    {"symbol": "middle", "call_file": path, "call_line": 9}]})
                self.assertNotIn("inlined", outside)

    def test_an_inlined_method_has_its_class(self):
        elf = self.library("a.so", """namespace app { struct Box { volatile int n;
            void fill() { n = 0x1234; } }; void outer(Box *box) { box->fill(); } }""",
                           language="cc")
        row, = self.names(elf, [self.store(elf)], "-F", "symbol,inlined")
        self.assertEqual([row["symbol"], *column(row["inlined"], "symbol")],
                         ["app::outer", "app::Box::fill"])

    def test_a_relative_path_is_joined_to_the_build_directory(self):
        self.write(INLINED, "src/a.c")
        (self.dir / "build").mkdir()
        for version in 4, 5:
            self.execute("sh", "-c", f"cd build && gcc -gdwarf-{version} -O1 -shared -fPIC "
                         "-o ../a.so ../src/a.c")
            elf = Elf(self.dir / "a.so")
            self.assertEqual(self.names(elf, [self.store(elf)], "-F", "file"),
                             [{"file": f"{self.dir}/build/../src/a.c"}])

    def test_zstd_sections(self):
        elf = self.library("a.so", INLINED, "-Wl,--compress-debug-sections=zstd")
        row, = self.names(elf, [self.store(elf)], "-F", "line")
        self.assertEqual(row, {"line": 2})

    def test_a_compressed_section_that_is_damaged(self):
        for method in "zlib", "zstd":
            # The size that it claims, and then the stream itself.
            for place in 8, 14, 30:
                elf = self.library("a.so", INLINED, "-fno-eliminate-unused-debug-types",
                                   "-include", "stdio.h",
                                   f"-Wl,--compress-debug-sections={method}")
                offset = int(re.search(r"\.debug_info +\w+ +\w+ (\w+) \w+ \w+ +C",
                                       elf.tool("readelf", "-SW"))[1], 16)
                image = bytearray((self.dir / "a.so").read_bytes())
                image[offset + place] ^= 0x55
                address = self.store(elf)
                self.write(image, "a.so")
                self.assertEqual(self.names(elf, [address], "-F", "symbol,line"),
                                 [{"symbol": "outer"}])
                self.assertIn("a.so is damaged", self.errors)

    def test_a_string_that_runs_off_its_section_is_not_read(self):
        elf = self.library("a.so", INLINED)
        offset, size = (int(n, 16) for n in re.search(r"\.debug_str +\w+ +\w+ (\w+) (\w+)",
                                                      elf.tool("readelf", "-SW")).groups())
        image = bytearray((self.dir / "a.so").read_bytes())
        image[offset + size - 1] = ord("x")
        self.write(image, "a.so")
        self.assertEqual(self.names(elf, [self.store(elf)], "-F", "symbol,line,inlined"),
                         [{"symbol": "outer"}])
        self.assertIn("a.so is damaged", self.errors)

    def test_recompiled_code_has_its_last_name(self):
        self.write("1010 40 old\n1000 30 new\n2000 10 first\n2008 10 second\n",
                   "root/tmp/perf-1.map")
        self.capture.mmap("//anon", 0x1000, 0x2000)
        for ip in 0x1020, 0x1040, 0x2000, 0x2008:
            self.capture.sample(ip=ip, time=1)
        self.assertEqual(column(self.dump("--sysroot=root", self.write(self.capture)), "symbol"),
                         ["new", None, None, "second"])
