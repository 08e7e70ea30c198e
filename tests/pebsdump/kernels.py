# SPDX-License-Identifier: GPL-2.0
"""A stand-in for a kernel and a module, and what a boot of them would show."""

import collections
import functools
import re
import struct
import subprocess
from pathlib import Path

from harness import HERE
from perfdata import BASIC, EXACT, KERNEL, S, Capture, Event

PROGRAMS = HERE / "programs"
TEXT, SLIDE, MODULE = 0xffffffff81000000, 0x2a00000, 0xffffffffc0400000
CPU_AREAS = 0xffff888000000000, 0xffff888000100000
HEAP = 0xffff888004000000
RELEASE = "9.9.9-test"
FLAGS = ("-g -O2 -mcmodel=kernel -fno-pic -mno-red-zone -mno-sse -fno-asynchronous-unwind-tables "
         "-fno-ipa-icf -freorder-blocks-algorithm=simple -pg -mfentry "
         "-mfunction-return=thunk-extern").split()
LINK = "ld", "-n", "--no-warn-rwx-segments", "-Tscript"
ASSEMBLY = """
.globl __fentry__, __x86_return_thunk
__fentry__: ret
.size __fentry__, 1
__x86_return_thunk: ret
.size __x86_return_thunk, 1
namesake: mov (%rdi), %rax
ret
.section .note.GNU-stack
"""
SCRIPT = """SECTIONS {{
. = {text:#x};
.text : {{ _text = .; *(.text*) _etext = .; }}
.notes : {{ *(.note.gnu.build-id) }}
.data ALIGN(4096) : {{ *(.data) *(.bss) _end = .; }}
.data..percpu {per_cpu:#x} : AT(LOADADDR(.data) + 0x200)
    {{ __per_cpu_start = .; . += 16; *(.data..percpu) __per_cpu_end = .; }}
}}"""

Access = collections.namedtuple("Access", "function ip addr")


def elf(sections):
    """sections are (name, contents) or, for a piece of memory, (name, contents, address)."""
    names, body, headers = b"\0", b"", [bytes(64)]
    for name, data, *address in [*sections, ("", None)]:
        headers.append(struct.pack("<IIQQQQ24x", len(names), 3 if data is None else 1,
                                   6 * len(address), sum(address), 64 + len(body),
                                   len(names) + 1 if data is None else len(data)))
        names += name.encode() + b"\0"
        body += names if data is None else data
    body += bytes(-len(body) % 8)
    return struct.pack("<16sHHI16xQ4xH4xHHH", b"\x7fELF\2\1\1", 0, 62, 1, 64 + len(body), 64, 64,
                       len(headers), len(headers) - 1) + body + b"".join(headers)


def bootable(image, packer):
    payload = subprocess.check_output(packer.split(), input=image) + struct.pack("<I", len(image))
    header = bytearray(1024)
    header[0x1f1] = 1
    header[0x1fe:0x208] = b"\x55\xaa\0\0HdrS\x0f\x02"
    header[0x248:0x250] = struct.pack("<II", 16, len(payload))
    return bytes(header) + bytes(16) + payload + bytes(64)


class Build:
    """In a directory: vmlinux and ovl.ko, and as "running" and "loaded" the same in memory.

    Before Linux 6.15, per-CPU variables count from 0.
    """

    def __init__(self, directory, from_zero=False, frame_pointer=False):
        self.dir, self.from_zero = Path(directory), from_zero
        (self.dir / "entry.s").write_text(ASSEMBLY)
        (self.dir / "types.h").write_text("typedef struct { int counter; } atomic_t;")
        self.run("gcc", "-c", "entry.s")
        self.flags = [*FLAGS, "-includetypes.h", f"-fdebug-prefix-map={PROGRAMS}=.",
                      f"-fdebug-prefix-map={self.dir}=."]
        self.flags += ["-fno-omit-frame-pointer", "-DSPILL="] if frame_pointer else [
            '-DSPILL="rbp",']
        self.run("gcc", *self.flags, f"-DPER_CPU_START={self.per_cpu(SLIDE):#x}", "-c",
                 PROGRAMS / "vmlinux.c", PROGRAMS / "module.c")
        self.build_id, self.module_id = b"\x11" * 20, b"\x22" * 20
        self.link("vmlinux", 0)
        self.link("running", SLIDE)
        self.run("ld", "-r", f"--build-id=0x{self.module_id.hex()}", "--unique", "-o", "ovl.ko",
                 "module.o")
        (self.dir / "script").write_text(
            f"SECTIONS {{ .text {MODULE:#x} : {{ *(.text) *(.text.rare) }} "
            f".data {MODULE + 0x800:#x} : {{ *(.data) }} /DISCARD/ : {{ *(.init.text) }} }}")
        self.run(*LINK, "--just-symbols=running", "-o", "loaded", "module.o")
        self.run("pahole", "--btf_encode_detached=vmlinux.btf", "vmlinux")
        self.run("pahole", "--btf_encode_detached=ovl.btf", "--btf_base=vmlinux.btf", "ovl.ko")
        self.accesses = [*self.list_accesses("running"), *self.list_accesses("loaded")]

    def run(self, *command):
        return subprocess.check_output(command, cwd=self.dir, text=True)

    def read(self, name):
        return (self.dir / name).read_bytes()

    @functools.cache
    def section(self, file, name):
        self.run("objcopy", f"--dump-section={name}=section", file, "/dev/null")
        return self.read("section")

    def per_cpu(self, slide):
        return 0 if self.from_zero else TEXT + slide + 0x2000

    def link(self, name, slide):
        (self.dir / "script").write_text(SCRIPT.format(text=TEXT + slide,
                                                       per_cpu=self.per_cpu(slide)))
        self.run(*LINK, f"--build-id=0x{self.build_id.hex()}", "-o", name, "vmlinux.o", "entry.o")

    def list_accesses(self, name):
        """Each load that is not of the stack."""
        for line in self.run("objdump", "-d", "--no-show-raw-insn", name).splitlines():
            if found := re.fullmatch(r"\w+ <(.*)>:", line):
                function = found[1]
            elif found := re.match(r"(\w+):\t(?!lea|.*nop)\w+ +(%gs:)?([-\w]*)\((?!%r[sb]p).*?\),"
                                   r"[^#]*(?:# (\w+))?", line):
                addr = int(found[4], 16) if found[4] else HEAP + int(found[3] or "0", 16) % 4096
                if found[2]:
                    addr += CPU_AREAS[1] - self.per_cpu(SLIDE)
                elif "(," in line:
                    addr = int(found[3], 16) % 2**64
                yield Access(function, int(found[1], 16), addr)

    @functools.cache
    def kallsyms(self):
        lines = [line if line.startswith("f") else re.sub(" . ", " A ", line)
                 for line in self.run("nm", "-n", "running").splitlines()]
        lines += [line + "\t[ovl]" for line in self.run("nm", "-n", "loaded").splitlines()
                  if " ovl_" in line]
        return "\n".join(lines).encode() + b"\n"

    def symbol(self, name):
        return int(re.search(rf"(\w+) . {name}\b", self.kallsyms().decode())[1], 16)

    def files(self):
        return {"/proc/kallsyms": self.kallsyms(),
                "/sys/kernel/notes": self.section("vmlinux", ".notes"),
                "/sys/kernel/btf/vmlinux": self.read("vmlinux.btf"),
                "/sys/kernel/btf/ovl": self.read("ovl.btf"),
                "/sys/module/ovl/notes/.note.gnu.build-id":
                    self.section("ovl.ko", ".note.gnu.build-id")}

    @functools.cache
    def memory(self):
        return [("memory", self.section("running", ".text"), TEXT + SLIDE),
                ("memory", self.section("running", ".data"),
                 int(re.search(r" \.data +\w+ +(\w+)", self.run("readelf", "-SW", "running"))[1],
                     16)),
                ("memory", self.section("loaded", ".text"), MODULE)]

    def kept(self):
        return elf([*self.files().items(), *self.memory()])

    @functools.cache
    def image(self):
        """As it is in the file that boots."""
        self.run("objcopy", "--strip-all", "--add-section=.BTF=vmlinux.btf", "vmlinux", "stripped")
        return self.read("stripped")

    def last_load(self, function):
        return [access.ip for access in self.accesses if access.function == function][-1]

    def capture(self, module="[ovl]", accesses=None, slide=SLIDE, fields=BASIC | S.ADDR):
        capture = Capture(Event(fields=fields))
        capture.release = RELEASE
        capture.mmap("[kernel.kallsyms]_text", TEXT + slide, 0x1000, TEXT + slide, -1, misc=KERNEL)
        capture.mmap(module, MODULE, 0x1000, pid=-1, misc=KERNEL)
        capture.build_id("[kernel.kallsyms]", self.build_id, misc=KERNEL)
        capture.build_id(module, self.module_id, misc=KERNEL)
        for access in self.accesses if accesses is None else accesses:
            capture.sample(ip=access.ip, addr=access.addr, time=1, misc=KERNEL | EXACT)
        return capture
