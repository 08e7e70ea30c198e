# SPDX-License-Identifier: GPL-2.0
"""Names for code and data, from real ELF files."""

import os
import re
import shutil
from pathlib import Path

import perfdata
from harness import Case, Elf, column
from perfdata import BASIC, S, Capture, Event
from records import BULK, Driver, fixed, raw_event

BASE = 0x7f0000000000
KERNEL = 0xffffffff81000000
VDSO_NAME = "__vdso_clock_gettime"
SOURCE = """int puts(const char *);
long table[4096], seeded[8] = { 1 };
static __attribute__((noinline)) int hidden(int n) { return table[n]; }
int visible(int n) { return hidden(n) + puts("x"); }
"""


class Symbols(Case):
    def setUp(self):
        super().setUp()
        self.capture = Capture(Event(fields=BASIC | S.ADDR))

    def names(self, *arguments, key="symbol"):
        return column(self.dump(self.write(self.capture), *arguments), key)

    def sampled(self, elf, name, base=BASE, **more):
        elf.load(self.capture, base, **more)
        self.capture.sample(ip=base + elf.symbols[name], time=1)

    def pair(self):
        libraries = [self.library(f"{n}.so", f"int {n}(void) {{ return 1; }} int {n}_data[9];")
                     for n in ("alpha", "omega")]
        self.assertEqual(libraries[0].symbols["alpha"], libraries[1].symbols["omega"])
        return *libraries, BASE + libraries[0].symbols["alpha"]

    def test_each_kind_of_executable(self):
        for flags, base in [(["-pie", "-fPIE"], BASE), (["-no-pie"], 0),
                            (["-shared", "-fPIC"], BASE)]:
            elf = self.compile("app", SOURCE + "int main(void) {}", *flags)
            self.capture.frames = []
            elf.load(self.capture, base)
            for variable in "table", "seeded":
                self.capture.sample(ip=base + elf.symbols["hidden"] + 1, time=1,
                                    addr=base + elf.symbols[variable] + 0x38)
            self.capture.sample(ip=1, time=2, addr=base + elf.symbols["table"] + 0x7ff8)
            rows = self.dump("-F", "+file,line", self.write(self.capture))
            self.assertHas(rows[0], symbol="hidden", symbol_offset="0x1", dso=elf.path, line=3,
                           file=str(self.dir / "app.c"), data_offset="0x38", mapping=elf.path)
            self.assertEqual(column(rows, "data_symbol"), ["table", "seeded", "table"])
            self.assertHas(rows[2], symbol=None, dso=None)

    def test_agrees_with_perf_script_at_every_address(self):
        elf = self.library("a.so", SOURCE + 'int __alias(int) __attribute__((alias("visible")));')
        elf.load(self.capture, BASE)
        for vaddr in range(elf.symbols["hidden"], elf.symbols["_fini"] - 4):
            self.capture.sample(ip=BASE + vaddr, time=vaddr)
        self.capture.sample(ip=BASE + elf.symbols["_init"] + 0x30, time=1)
        ours = self.names()
        theirs = self.execute("perf", "script", "-F", "ip,sym").split()[1::2]
        self.assertEqual(set(ours), {"hidden", "visible", "puts@plt"})
        self.assertEqual(ours[1:], theirs[1:])

    def test_data_outside_any_variable_gets_its_mapping(self):
        self.capture.mmap("[heap]", 0x10000, 0x3000, misc=perfdata.USER | perfdata.MMAP_DATA)
        self.capture.mmap("//anon", 0x11000, 0x1000, misc=perfdata.USER | perfdata.MMAP_DATA)
        for addr in 0x10008, 0x11008, 0x12008, 0x13008:
            self.capture.sample(addr=addr, time=1)
        self.assertEqual(self.names(key="mapping"), ["[heap]", "[anon]", "[heap]", None])

    def test_fork_and_exec(self):
        alpha, omega, ip = self.pair()
        self.capture.comm("parent")
        alpha.load(self.capture, BASE, time=1)
        for pid, time in (2, 3), (2, 5), (2, 7), (1, 8):
            self.capture.sample(ip=ip, pid=pid, time=time)
        # Another CPU's ring, which perf read later.
        self.capture.fork(2, time=2)
        self.capture.comm("child", 2, time=4, misc=perfdata.COMM_EXEC)
        omega.load(self.capture, BASE, pid=2, time=6)
        self.assertEqual(self.names(), ["alpha", None, "omega", "alpha"])
        self.assertEqual(self.names(key="comm"), ["parent", "child", "child", "parent"])
        self.assertEqual(column(self.report()["functions"], "symbol", "samples")[0], ("alpha", 2))

    def test_a2_a_library_is_replaced_before_the_drain(self):
        alpha, omega, ip = self.pair()
        self.capture = Capture(raw_event())
        for time, library in enumerate([alpha, omega] * 2, 1):
            library.load(self.capture, BASE, time=100 * time)
            self.capture.end_round()
        self.capture.exit(1, time=480)
        addr = BASE + alpha.symbols["alpha_data"]
        Driver(self.capture).sample([fixed(3, ip=ip, addr=addr, tsc=tsc)
                                     for tsc in (150, 250, 350, 450)], 500, BULK)
        self.assertEqual(self.names(), ["alpha", "omega"] * 2)
        self.assertEqual(self.names(key="data_symbol"), ["alpha_data", "omega_data"] * 2)
        self.pebsdump("convert", "-o", "plain")
        theirs = self.execute("perf", "script", "-i", "plain", "-F", "ip,sym").split()[1::2]
        self.assertEqual(theirs, ["alpha", "omega"] * 2)

    def test_another_build_warns_and_is_not_used(self):
        alpha, omega, ip = self.pair()
        self.capture.build_id(alpha.path, alpha.build_id)
        self.sampled(alpha, "alpha")
        self.assertEqual(self.names(), ["alpha"])

        cached = f".debug/.build-id/{alpha.build_id.hex()[:2]}/{alpha.build_id.hex()[2:]}/elf"
        original = (self.dir / "alpha.so").read_bytes()
        shutil.copy(omega.path, alpha.path)
        self.assertEqual(self.names(), [None])
        self.assertRegex(self.errors, f"{omega.build_id.hex()}, but {alpha.build_id.hex()}")
        self.write(original, cached)
        self.assertEqual(self.names(), ["alpha"])

    def test_build_id_in_the_mapping(self):
        alpha, omega, ip = self.pair()
        self.sampled(alpha, "alpha", build_id=omega.build_id)
        self.assertEqual(self.names(), [None])

    def test_debug_link(self):
        elf = self.library("a.so", SOURCE, "-Wl,--build-id=none")
        self.sampled(elf, "hidden")
        self.execute("objcopy", "--only-keep-debug", "a.so", "a.debug")
        self.execute("objcopy", "--strip-all", "--add-gnu-debuglink=a.debug", "a.so")
        self.assertEqual(self.names("-F", "line", key="line"), [3])
        self.write((self.dir / "a.debug").read_bytes() + b"stale", "a.debug")
        self.assertEqual(self.names(), [None])

    def test_sysroot_with_a_debug_file_by_build_id(self):
        elf = self.library("a.so", SOURCE)
        self.sampled(elf, "hidden", path="/opt/elsewhere/a.so")
        text = elf.build_id.hex()
        self.execute("objcopy", "--strip-all", "a.so", self.write("", "root/opt/elsewhere/a.so"))
        self.assertEqual(self.names("--sysroot=root"), [None])
        debug = f"root/usr/lib/debug/.build-id/{text[:2]}/{text[2:]}.debug"
        shutil.copy(elf.path, self.write("", debug))
        self.assertEqual(self.names("--sysroot=root"), ["hidden"])

    def test_demangling(self):
        names = {"_ZN3app5Table4findEi": "app::Table::find",
                 "_ZN4core3ptr13drop_in_place17h0123456789abcdefE": "core::ptr::drop_in_place",
                 "_RNvCs1234_7mycrate3foo": "mycrate::foo", "_Zonk": "_Zonk"}
        elf = self.library("a.so", "".join(f"int {n}(void) {{ return 1; }}" for n in names))
        for name in names:
            self.sampled(elf, name)
        self.assertEqual(self.names(), list(names.values()))

    def test_jit_map(self):
        self.write("1000 20 old\n1000 20 LazyCompile:*f a.js:1\njunk\n", "root/tmp/perf-1.map")
        self.capture.mmap("//anon", 0x1000, 0x1000)
        for ip in 0x101f, 0x1020:
            self.capture.sample(ip=ip, time=1)
        self.assertEqual(self.names("--sysroot=root"), ["LazyCompile:*f a.js:1", None])

    def vdso_sample(self, base=BASE, path="[vdso]"):
        """Returns a copy of the running kernel's vDSO."""
        found = re.search(r"^(\w+)-(\w+) .*\[vdso]$", Path("/proc/self/maps").read_text(), re.M)
        start, end = (int(address, 16) for address in found.groups())
        with open("/proc/self/mem", "rb", buffering=0) as memory:
            memory.seek(start)
            vdso = Elf(self.write(memory.read(end - start), "vdso.so"))
        offset = re.search(r"(\w+) T __vdso_clock_gettime\b", vdso.tool("nm", "-D"))[1]
        self.capture.mmap(path, base, end - start)
        self.capture.sample(ip=base + int(offset, 16), time=1)
        return vdso

    def test_vdso_without_a_build_id_is_known_by_the_release(self):
        self.vdso_sample()
        for release, name in [(os.uname().release, VDSO_NAME), ("2.6.32", None), (None, None)]:
            self.capture.release = release
            self.assertEqual(self.names(), [name], release)

    def test_vdso_is_known_by_its_build_id(self):
        vdso = self.vdso_sample()
        self.capture.build_id("[vdso]", vdso.build_id)
        self.assertEqual(self.names(), [VDSO_NAME])
        self.capture.release, self.capture.build_ids = os.uname().release, []
        self.capture.build_id("[vdso]", b"\x11" * 20)
        self.assertEqual(self.names(), [None])

    def test_vdso_of_another_kernel_comes_from_the_cache(self):
        elf = self.library("a.so", SOURCE)
        self.capture.build_id("[vdso]", elf.build_id)
        self.sampled(elf, "visible", path="[vdso]")
        text = elf.build_id.hex()
        shutil.copy(elf.path, self.write("", f".debug/.build-id/{text[:2]}/{text[2:]}/vdso"))
        self.assertEqual(self.names(), ["visible"])

    def test_vdso_lends_no_names_to_a_32_bit_process_or_another_mapping(self):
        self.capture.release = os.uname().release
        self.vdso_sample(base=0xf7f00000)
        self.vdso_sample(path="[uprobes]")
        self.assertEqual(self.names(), [None, None])

    def kernel_sample(self, offset, **more):
        self.capture.mmap("[kernel.kallsyms]_text", KERNEL, 1 << 24, KERNEL, pid=-1,
                          misc=perfdata.KERNEL)
        self.capture.sample(ip=KERNEL + offset, time=1, misc=perfdata.KERNEL, **more)

    def test_kallsyms_from_another_boot(self):
        self.write("ffffffff92000000 T _text\nffffffff92000100 t schedule\n"
                   "ffffffff92800000 D jiffies\n", "kallsyms")
        self.kernel_sample(0x104, addr=KERNEL + 0x800000)
        self.assertEqual(self.names(), [None])
        self.assertIn("--kallsyms", self.errors)
        self.assertHas(self.dump("--kallsyms=kallsyms")[0], symbol="schedule",
                       symbol_offset="0x4", data_symbol="jiffies")

    def test_vmlinux(self):
        self.compile("vmlinux", "void _text(void) {}\nvoid schedule(void) {}", "-nostdlib",
                     "-static", "-Wl,-e_text")
        symbols = Elf(self.dir / "vmlinux").symbols
        self.kernel_sample(symbols["schedule"] - symbols["_text"])
        self.assertHas(self.dump("--vmlinux=vmlinux", "-F", "all", self.write(self.capture))[0],
                       symbol="schedule", line=2)

    def test_a_path_that_is_a_fifo_is_not_opened(self):
        os.mkfifo(self.dir / "fifo")
        self.capture.mmap(str(self.dir / "fifo"), 0x1000, 0x1000)
        self.capture.sample(ip=0x1000, time=1)
        self.assertEqual(self.names(), [None])
