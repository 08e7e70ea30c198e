# SPDX-License-Identifier: GPL-2.0
"""Types and members in Go and Fortran, whose compilers are large to install."""

import os
import time

from harness import Elf, column
from perfdata import Capture
from stepping import PROGRAMS, KnownAnswers, Trace

GO_MEMBERS = {f"main.{name}" for name in (
    "Entry id", "Entry age", "Entry next", "Key low", "Key high", "Table size", "Table rows",
    "Table links", "Table first", "Table title", "Table current")}
MESH = """module mesh
  type cell
    real(8) :: density, grid(2:3, 3), speed
    real(8), allocatable :: more(:)
    integer :: last
  end type
  type(cell) :: inlet
contains
  real(8) function total(c)
    type(cell) :: c
    total = inlet%density + c%speed + c%grid(3, 3)
  end function
end module
program app
  use mesh
  type(cell), allocatable :: c
  real(8), volatile :: sink
  allocate(c)
  inlet = c
  call trap()
  sink = total(c)
  call trap()
end
"""


class Languages(KnownAnswers):
    def test_go(self):
        for flags in [], ["-gcflags=-N -l"]:
            trace = Trace(self, "entries.go", "go", "build", *flags)
            for regs in True, False:
                with self.subTest(flags, regs=regs):
                    self.judge(trace, GO_MEMBERS, share=.9, regs=regs)
        self.assertEqual([name for name, _, _ in self.layout("Table", trace.capture())],
                         "size rows links first title current".split())

    def test_a_go_program_that_was_recorded_in_a_virtual_machine(self):
        self.execute("go", "build", "-o", "program", PROGRAMS / "entries.go")
        self.execute("objcopy", "-R", ".note.gnu.build-id", "program")
        elf = Elf(self.dir / "program")

        def names(release="2.6.32", written=0):
            capture = Capture()
            capture.release = release
            elf.load(capture, 0, inode=(0, 33, 5, 0))
            capture.sample(ip=elf.symbols["main.find"], time=1)
            os.utime(self.write(capture), (0, time.time() + written))
            return column(self.dump("perf.data"), "symbol")

        self.assertEqual(names(), ["main.find"])
        self.assertIn("only its path, size and date", self.errors)
        self.assertEqual(names(written=-3600), [None])
        self.assertIn("nothing shows that this is the same file", self.errors)
        # On this machine, another inode is another file.
        self.assertEqual(names(release=os.uname().release), [None])
        elf.size += 4096
        self.assertEqual(names(), [None])

    def test_fortran(self):
        self.write('void trap_(void) { asm("int3"); }', "trap.c")
        for level in "-O0", "-O1":
            with self.subTest(level):
                capture = self.trace("a.f90", MESH, "gfortran", level, "-fno-inline",
                                     "trap.c").capture()
                self.assertCountEqual([name for name in self.names(capture) if "cell " in name
                                       and "*" not in name],
                                      ["cell density", "cell speed", "cell grid"])
                self.assertEqual(self.layout("cell", capture), [
                    ("density", 0, 8), ("grid", 8, 48), ("speed", 56, 8), ("more", 64, 64),
                    ("last", 128, 4), (None, 132, 4)])
