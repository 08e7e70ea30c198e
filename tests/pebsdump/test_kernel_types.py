# SPDX-License-Identifier: GPL-2.0
"""The kernel's types, from DWARF and from BTF, and what record keeps for them."""

import atexit
import functools
import os
import shutil
import tempfile

from harness import Case, column
from kernels import CPU_AREAS, HEAP, RELEASE, SLIDE, TEXT, Access, Build, bootable, elf
from perfdata import EXACT, KERNEL as IN_KERNEL
from recording import Mocked
from test_culprits import HITM, LOAD, LOCKED, MEMORY

# The last load of each function: what it is, and whether BTF can tell.
KERNEL = {
    "argument": ("super_block.s_magic", True),
    "third_argument": ("task_struct.usage.counter", True),
    "after_two_words": ("inode.i_ino", True),
    "after_hidden_argument": ("inode.i_ino", False),
    "result": ("inode.i_size", True),
    "bit_field": ("inode.i_dirty|i_locked", True),
    "spilled": ("inode.i_blocks", True),
    "own_task": ("task_struct.pid", True),
    "own_queue": ("task_struct.state", True),
    "other_queue": ("rq.nr_running", True),
    "variable": ("super_block.s_magic", False),
    "small_number": (None, False),
    "static_branch": ("inode.i_version", True),
    "ext_derived": ("ext_inode.i_extent", True),
    "unrelated_name": ("ext_inode.i_extent", False),
    "container": ("inode.i_size", False),
    "cloned": ("super_block.s_blocksize", False),
    "namesake": (None, False),
}
MODULE = {
    "ovl_argument": ("inode.i_size", True),
    "ovl_result": ("inode.i_blocks", True),
    "ovl_own_task": ("task_struct.pid", True),
    "ovl_variable": ("ovl_fs.layers", False),
}


def by_dwarf(functions):
    return {name: member for name, (member, _) in functions.items()}


def by_btf(functions):
    return {name: member if can else None for name, (member, can) in functions.items()}


@functools.cache
def build(**variant):
    directory = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, directory)
    return Build(directory, **variant)


class Named(Case):
    def members(self, *arguments):
        rows = self.dump("-F", "symbol,type,member", *arguments)
        return {row.get("symbol", "").partition(".")[0]:
                f"{row['type']}.{row['member']}" if "member" in row else None for row in rows}


class Types(Named):
    def builds(self):
        for variant in {}, {"from_zero": True, "frame_pointer": True}:
            self.write(build(**variant).kept(), "perf.data.kernel")
            self.write(build(**variant).capture())
            yield build(**variant)

    def test_btf_and_kept_code_are_enough(self):
        for _ in self.builds():
            self.assertEqual(self.members(), by_btf(KERNEL | MODULE))
            self.assertEqual(self.errors, "")

    def test_dwarf_needs_nothing_of_the_boot(self):
        for kernel in self.builds():
            self.write(kernel.capture(module=str(kernel.dir / "ovl.ko")))
            (self.dir / "perf.data.kernel").unlink()
            self.assertEqual(self.members(f"--vmlinux={kernel.dir}/vmlinux"),
                             by_dwarf(KERNEL | MODULE))

    def test_an_installed_debug_image_beats_btf_but_leaves_it_to_modules(self):
        for kernel in self.builds():
            self.write(kernel.read("vmlinux"), f"root/usr/lib/debug/boot/vmlinux-{RELEASE}")
            self.assertEqual(self.members("--sysroot=root"), by_dwarf(KERNEL) | by_btf(MODULE))

    def test_a_packed_module_has_its_dwarf_and_lines_in_another_file(self):
        kernel = build()
        self.write(kernel.kept(), "perf.data.kernel")
        self.write(kernel.capture(module="/lib/ovl.ko.xz"))
        debug = self.write("", "root/usr/lib/debug/lib/ovl.ko.debug")
        self.execute("objcopy", "--only-keep-debug", "--compress-debug-sections",
                     kernel.dir / "ovl.ko", debug)
        self.execute("objcopy", "--strip-debug", kernel.dir / "ovl.ko",
                     self.write("", "root/lib/ovl.ko"))
        self.execute("xz", "root/lib/ovl.ko")
        self.assertEqual(self.members("--sysroot=root"), by_btf(KERNEL) | by_dwarf(MODULE))
        last = self.dump("--sysroot=root", "-F", "file,line")[-1]
        self.assertEqual((os.path.basename(last["file"]), last["line"]), ("module.c", 35))
        debug.unlink()
        self.assertEqual(self.members("--sysroot=root"), by_btf(KERNEL | MODULE))

    def test_the_bootable_image_has_the_code_and_the_btf(self):
        for kernel in self.builds():
            files = kernel.files()
            self.write(elf((name, files[name]) for name in ("/proc/kallsyms", "/sys/kernel/notes")),
                       "perf.data.kernel")
            for packer in "zstd -q", "xz --check=crc32", "gzip":
                self.write(bootable(kernel.image(), packer), f"root/boot/vmlinuz-{RELEASE}")
                self.assertEqual(self.members("--sysroot=root"),
                                 by_btf(KERNEL) | dict.fromkeys(MODULE), packer)

    def test_each_cpus_copy_of_a_variable_is_known_by_its_address(self):
        for kernel in self.builds():
            offset = kernel.symbol("runqueues") - kernel.per_cpu(SLIDE) + 8
            self.write(kernel.capture(accesses=[Access("", TEXT, area + offset) for area in
                                                (*CPU_AREAS, CPU_AREAS[0] + 0x80000)]))
            for arguments in [], [f"--vmlinux={kernel.dir}/vmlinux"]:
                rows = self.dump("-F", "data_symbol,member", *arguments)
                self.assertEqual(column(rows, "data_symbol", "member"),
                                 [("runqueues", "nr_running")] * 2 + [(None, None)])

    def test_btf_gives_the_layouts_that_dwarf_does(self):
        kernel = build()
        self.write(kernel.kept(), "perf.data.kernel")
        self.write(kernel.capture())
        for name in "inode", "atomic_t":
            btf, dwarf = (column(self.report(f"--type={name}", *arguments)["layout"],
                                 "member", "member_offset", "size")
                          for arguments in ([], [f"--vmlinux={kernel.dir}/vmlinux"]))
            self.assertEqual(btf, dwarf)
        self.assertEqual(btf, [("counter", 0, 4)])

    def test_false_sharing_names_members_and_with_dwarf_gets_a_new_layout(self):
        kernel = build()
        self.write(kernel.kept(), "perf.data.kernel")
        capture = kernel.capture(accesses=[], fields=MEMORY)
        for time in range(1, 200):
            for cpu, (function, offset) in enumerate([("result", 40), ("spilled", 48)]):
                capture.sample(ip=kernel.last_load(function), addr=HEAP + offset, time=time,
                               pid=2 + cpu, cpu=cpu, weight=90, data_src=LOAD | HITM | LOCKED,
                               misc=IN_KERNEL | EXACT)
        self.write(capture)
        for arguments in [], [f"--vmlinux={kernel.dir}/vmlinux"]:
            report = self.report(*arguments)
            self.assertEqual(column(report["shared_lines"], "kind"), ["false"])
            self.assertHas(report["advice"][0], kind="pad", type="inode")
            self.assertRegex(report["advice"][0]["text"], "i_size.* and .*i_blocks|i_blocks and")
            self.assertEqual("order" in report["advice"][0], bool(arguments))
            self.assertNotIn("alloc", report["advice"][0]["text"])
            self.assertIn("inode", report["data_note"])

    def test_what_was_kept_for_another_boot_or_is_damaged_names_nothing(self):
        kernel = build()
        other_build = kernel.kept().replace(kernel.build_id, b"\x33" * 20)
        for kept, slide in [(kernel.kept(), SLIDE + 0x200000), (other_build, SLIDE),
                            (kernel.kept()[:-100], SLIDE), (b"text", SLIDE)]:
            self.write(kept, "perf.data.kernel")
            self.write(kernel.capture(slide=slide))
            self.assertEqual(self.members(), {"": None})
            self.assertRegex(self.errors, r"warning: .*perf.data.kernel.* is damaged")

    def test_damaged_btf_is_said_to_be_so(self):
        kernel = build()
        self.write(kernel.kept().replace(kernel.read("vmlinux.btf")[:8], bytes(8), 1),
                   "perf.data.kernel")
        self.write(kernel.capture())
        self.assertEqual(self.members(), dict.fromkeys(KERNEL | MODULE))
        self.assertRegex(self.errors, "^.*the BTF of .kernel.kallsyms. is damaged.*\n$")

    def test_a_rebuilt_module_at_the_same_address_gets_no_types(self):
        kernel = build()
        self.write(kernel.kept().replace(kernel.module_id, b"\x33" * 20), "perf.data.kernel")
        self.write(kernel.capture())
        self.assertEqual(self.members(), by_btf(KERNEL) | dict.fromkeys(MODULE))


class Keeping(Mocked, Named):
    """Files of our own stand in for the running kernel's, and a script for perf."""

    def setUp(self):
        super().setUp()
        self.kernel = build(from_zero=True, frame_pointer=True)
        capture = self.kernel.capture()
        capture.release = os.uname().release
        self.write(capture, "recorded")
        self.write('#!/bin/sh\ncat recorded >"$3"\n', "bin/perf").chmod(0o755)
        for path, contents in self.kernel.files().items():
            self.write(contents, "boot" + path)
        self.write(elf((name, data.ljust(4096, b"\xcc") if address % 4096 == 0 else data, address)
                       for name, data, address in reversed(self.kernel.memory())),
                   "boot/proc/kcore")
        (self.dir / "proc").mkdir()
        for name in "self", "sys", "stat", "uptime", "cpuinfo":
            (self.dir / "boot/proc" / name).symlink_to(self.dir / "proc" / name)

    def booted(self, *arguments, **more):
        command = self.mocked()
        script = ("mount --rbind /proc proc && for to in /sys/kernel /sys/module /proc; do "
                  'mount --bind "boot$to" "$to" || exit; done && '
                  'ln -sfn "$PWD/proc/$$" "/proc/$$" && '  # for LeakSanitizer
                  'PATH=$PWD/bin:$PATH exec "$@"')
        return self.execute(*command[:-2], "sh", "-c", script, "sh", self.program, *arguments,
                            **more)

    def test_the_capture_can_be_read_after_the_boot(self):
        self.booted("record", "--", "true")
        self.assertNotIn("kernel", self.errors)
        self.assertEqual((self.dir / "perf.data.kernel").stat().st_mode & 0o777, 0o600)
        self.assertEqual(self.members(), by_btf(KERNEL | MODULE))
        self.assertIn("this_cpu_off", column(self.dump(), "data_symbol"))
        self.assertIn(b"secret", (self.dir / "boot/proc/kcore").read_bytes())
        self.assertNotIn(b"secret", (self.dir / "perf.data.kernel").read_bytes())

    def test_the_file_follows_its_capture(self):
        self.booted("record", "--", "true")
        self.write(self.kernel.capture(accesses=[Access("", 0x1000, 0)]), "recorded")
        self.booted("record", "--", "true")
        self.assertEqual(sorted(path.name for path in self.dir.glob("perf.data*")),
                         ["perf.data", "perf.data.old", "perf.data.old.kernel"])

    def test_another_recorders_capture_is_read_and_archived_from_the_running_kernel(self):
        live = self.booted("dump", "recorded")
        self.assertIn("nr_running", self.booted("dump", "-F", "member", "recorded"))
        self.booted("archive", "-o", "archive", "recorded")
        self.assertEqual(self.pebsdump("dump", "archive"), live)
        self.assertEqual(self.members("archive"), by_btf(KERNEL | MODULE))

    def test_what_may_not_be_read_is_said(self):
        (self.dir / "boot/proc/kcore").unlink()
        self.booted("record", "--", "true")
        self.assertIn("the kernel's code is not kept, as /proc/kcore cannot be read", self.errors)
        self.assertEqual(self.members(), dict.fromkeys(KERNEL | MODULE))
        self.assertIn("the kernel's types need its code", self.errors)
        self.write("0000000000000000 T _text\n", "boot/proc/kallsyms")
        self.booted("record", "--", "true")
        self.assertIn("/proc/kallsyms hides their addresses", self.errors)
        self.assertFalse((self.dir / "perf.data.kernel").exists())
