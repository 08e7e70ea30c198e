# SPDX-License-Identifier: GPL-2.0
"""Names in the kernel, its modules and its generated code."""

import re
import shutil

from harness import Case, Elf, column
from perfdata import BASIC, KERNEL, S, Capture, Event, padded

TEXT, MODULES = 0xffffffff81000000, 0xffffffffc0000000
KALLSYMS = f"""{TEXT:x} T _text
{TEXT + 0x100:x} T last_function
{TEXT + 0x200:x} T _etext
{TEXT + 0x8000:x} D last_variable
{TEXT + 0x8010:x} B _end
{MODULES:x} t low_fn\t[snd_low]
{MODULES + 0x40000:x} t high_fn\t[high]
"""
MODULE = """int v;
__attribute__((section(".init.text"))) int setup(int x) { return x * v; }
int first(int x) { return x * v + 1; }
int second(int x) { return x * v + 2; }
__attribute__((section(".text.rare"), aligned(64))) int rare(int x) { return x * v + 3; }
"""


class Kernel(Case):
    def setUp(self):
        super().setUp()
        self.capture = Capture(Event(fields=BASIC | S.ADDR))
        self.write(KALLSYMS, "kallsyms")

    def map(self, path, start, size=4096, pgoff=0):
        self.capture.mmap(path, start, size, pgoff, pid=-1, misc=KERNEL)

    def boot(self, text=TEXT):
        self.map("[kernel.kallsyms]_text", text, 0x200, text)

    def ksymbol(self, name, addr, size, time, removed=False):
        body = self.capture.pack("QIHH", addr, size, 1, removed) + padded(name)
        self.capture.sideband(17, body, time=time)

    def names(self, addresses, *arguments, key="symbol"):
        for number, address in enumerate(addresses, 1):
            self.capture.sample(ip=address, addr=address, time=10 * number, misc=KERNEL)
        rows = self.dump(self.write(self.capture), *(arguments or ["--kallsyms=kallsyms"]))
        del self.capture.frames[-len(addresses):]
        return column(rows, key)

    def test_a_symbol_ends_where_it_ends(self):
        self.boot()
        self.assertEqual(self.names([TEXT + 0x1ff, TEXT + 0x200, MODULES + 8, MODULES + 0x20000]),
                         ["last_function", None, "low_fn", None])
        names = self.names([TEXT + 0x800f, TEXT + 0x8010, TEXT + 0x100], key="data_symbol")
        self.assertEqual(names, ["last_variable", None, None])

    def test_bpf_programs_come_and_go(self):
        self.boot()
        at = MODULES + 0x100
        self.ksymbol("bpf_prog_1_adder", at + 0x20000, 0x40, time=1)
        self.ksymbol("bpf_prog_1_adder", at + 0x20000, 0x40, time=25, removed=True)
        self.ksymbol("bpf_prog_2_heir", at + 0x20000, 0x40, time=35)
        self.write(KALLSYMS + f"{at + 0x20000:x} t bpf_prog_3_later\t[bpf]\n", "kallsyms")
        self.assertEqual(self.names([at + 0x20000 + n for n in (0x3f, 0x40, 0, 0)]),
                         ["bpf_prog_1_adder", None, None, "bpf_prog_2_heir"])

    def test_kallsyms_names_a_module_only_where_the_capture_has_it(self):
        self.boot()
        self.map("/absent/snd-low.ko.xz", MODULES)
        self.map("[other]", MODULES + 0x40000)
        self.assertEqual(self.names([MODULES + 8, MODULES + 0x40008]), ["low_fn", None])
        self.assertRegex(self.errors, r"^.*module \[other\] has no symbols.*--kallsyms.*\n$")

    def test_kallsyms_of_another_boot_names_no_module(self):
        self.boot(TEXT + 0x200000)
        self.map("[snd_low]", MODULES)
        self.assertEqual(self.names([TEXT + 0x200100, MODULES + 8]), ["last_function", None])

    def test_a_module_is_named_from_its_file(self):
        self.write(MODULE, "m.c")
        self.execute("sh", "-c", "gcc -O1 -c m.c && ld -r --build-id -o m.ko m.o && xz -k m.ko")
        second = int(re.search(r"(\w+) T second", self.execute("nm", "m.ko"))[1], 16)
        build_id = bytes.fromhex(re.search(r"ID: (\w+)", self.execute("readelf", "-n", "m.ko"))[1])
        for name, recorded, expected in [("m.ko", build_id, ["first", "second", "rare", None]),
                                         ("m.ko.xz", build_id, ["first", "second", "rare", None]),
                                         ("m.ko", b"\x11" * 20, [None] * 4)]:
            self.capture = Capture()
            self.boot()
            self.map(str(self.dir / name), MODULES + 0x1000)
            self.capture.build_id(str(self.dir / name), recorded, misc=KERNEL)
            self.assertEqual(self.names([MODULES + 0x1000 + n for n in (0, second, 64, 0x800)]),
                             expected)

    def test_each_distributions_debug_image(self):
        elf = self.compile("vmlinux", "void _text(void) {}\nvoid schedule(void) {}", "-nostdlib",
                           "-static", "-Wl,-e_text")
        ip = TEXT + Elf(elf.path).symbols["schedule"] - elf.symbols["_text"]
        self.boot()
        self.capture.release = "4.18.0-el8"
        for place in "boot/vmlinux-4.18.0-el8", "lib/modules/4.18.0-el8/vmlinux":
            shutil.copy(elf.path, self.write("", f"root/usr/lib/debug/{place}"))
            for build_id, name in (elf.build_id, "schedule"), (b"\x11" * 20, None):
                self.capture.build_ids = []
                self.capture.build_id("[kernel.kallsyms]", build_id, misc=KERNEL)
                self.assertEqual(self.names([ip], "--sysroot=root"), [name])
            shutil.rmtree(self.dir / "root")
