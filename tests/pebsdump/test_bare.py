# SPDX-License-Identifier: GPL-2.0
"""Bare DS buffers: every field, the verdicts, and pasted text."""

import random
import struct
import subprocess

from harness import Case, cases, column
from records import REGS, adaptive, arch, fixed

HEX_REGS = {name: hex(value) for name, value in REGS.items()}


class Bare(Case):
    def read(self, version, data, *more, enabled="0x1", **kwargs):
        return self.dump(f"--raw={version}", f"--enabled={enabled}", self.write(data, "buffer"),
                         *more, **kwargs)


class Fields(Bare):
    def test_fixed_formats(self):
        for version in 1, 2, 3:
            record = fixed(version, addr=0x7000, source=0x37, latency=90, tsc=77)
            first, second = self.read(version, record * 2)
            self.assertHas(first, verdict="ok", status="0x1", addr="0x7000", latency=90,
                           level="L3", snoop="HITM", tlb="miss", locked=True, regs=HEX_REGS,
                           ip="0x401000" if version > 1 else None, next_ip=HEX_REGS["ip"],
                           tsc=77 if version == 3 else None, time=None, cpu=None, pid=None)
            self.assertEqual(second["offset"], len(record))

    def test_adaptive_formats(self):
        record = adaptive(tsc=5, memory=(0x7000, 3, 40 << 32 | 45, 0), regs=True, retire=9,
                          xmm=[1 << 64 | n for n in range(16)],
                          branches=[(0x10, 0x20, 1 << 63 | 7), (0x30, 0x40, 0)])
        for version in 4, 5:
            full, basic = self.read(version, record + adaptive(ip=0x99), "--model=0x8f")
            self.assertHas(full, regs=HEX_REGS, latency=40, instruction_latency=45, level="L2",
                           retire_latency=9, tsc=5, size=512, branches=[
                               {"from": "0x10", "to": "0x20", "mispredicted": True, "cycles": 7},
                               {"from": "0x30", "to": "0x40", "mispredicted": False}])
            self.assertEqual(int(full["xmm"]["xmm15"], 16), 1 << 64 | 15)
            self.assertHas(basic, ip="0x99", offset=512, addr=None, latency=None, regs=None)

    def test_format_6_counters(self):
        row, = self.read(6, adaptive(counters={2: 11, 33: 12}, memory=(8, 0x11, 300 << 32, 0)))
        self.assertHas(row, counters={"gp2": 11, "fixed1": 12}, level="RAM", latency=300)

    def test_architectural_fragments(self):
        rows = self.read("arch", arch(retire=4, memory=(0x7000, 5, 14 << 32, 0)) + arch(ip=0x99))
        self.assertHas(rows[0], format="arch", addr="0x7000", latency=14, retire_latency=4)
        self.assertHas(rows[1], ip="0x99", offset=144, addr=None)

    def test_transaction(self):
        row, = self.read(2, fixed(2, tsx=0x22 << 32 | 500))
        self.assertHas(row, tsx_cycles=500, tsx={"rtm_abort": True, "conflict": True})

    def test_assumed_cpu_is_named_and_can_be_chosen(self):
        record = fixed(3, source=8, latency=400)
        self.assertEqual(self.read(3, record)[0]["level"], "L4")
        self.assertIn("--model", self.errors)
        self.assertEqual(self.read(3, record, "--model=0x55")[0]["level"], "PMEM")
        self.assertEqual(self.errors, "")

    def test_store_has_no_latency(self):
        row, = self.read(3, fixed(3, addr=8, source=0, latency=7), "--config=0x82d0")
        self.assertHas(row, op="store", level="L1 miss", latency=None)


class Verdicts(Bare):
    def test_repair_is_shown_and_never_reaches_the_file(self):
        data = fixed(2, status=0)
        row, = self.read(2, data, "--hex", enabled="0x400000004")
        self.assertHas(row, verdict="repaired", status="0x4", reason=None)
        self.assertEqual(bytes.fromhex(row["bytes"]), fixed(2, status=4))
        self.assertEqual((self.dir / "buffer").read_bytes(), data)

    def test_rejections_are_printed_and_counted(self):
        data = b"".join(fixed(2, status) for status in (1, 3, 4, 0, 2)) + bytes(50)
        rows = self.read(2, data, enabled="3", status=1)
        self.assertEqual(column(rows, "reason"),
                         [None, "collision", "stale", "no owner", None, "truncated"])
        result = self.check("--raw=2", "--enabled=3", "buffer", status=1)
        self.assertEqual(column(result["problems"], "offset"), [192, 384, 576, 960])
        self.assertHas(result["held"][0], records=6, ok=2, rejected=4, collision=1, stale=1,
                       no_owner=1, truncated=1, unread_bytes=50)

    def test_two_owners_are_one_record(self):
        self.assertEqual(column(self.read(3, fixed(3, 3), enabled="3"), "verdict"), ["ok"])

    def test_unknown_bits_warn_and_never_discard(self):
        row, = self.read(5, adaptive(extra_bits=1 << 9))
        self.assertEqual((row["verdict"], len(row["warnings"])), ("ok", 1))
        self.assertEqual(column(self.check("--raw=5", "--enabled=1", "buffer")["problems"],
                                "kind"), ["warning"])

    def test_any_bytes_are_all_accounted_for(self):
        rng = random.Random(1)
        for _ in range(cases(40)):
            version = rng.choice([1, 2, 3, 4, 5, 6])
            data = bytearray((fixed(version) if version < 4 else adaptive(regs=True)) * 4)
            for _ in range(rng.randrange(60)):
                data[rng.randrange(len(data))] = rng.randrange(256)
            data = data[:rng.randrange(1, len(data))]
            rows = self.read(version, data, "--input=binary", status=(0, 1))
            self.assertEqual(sum(column(rows, "size")), len(data))


def chunks(data, size):
    return [(at, data[at:at + size]) for at in range(0, len(data), size)]


def groups(data, size, prefix=""):
    return [prefix + part[::-1].hex() for _, part in chunks(data, size)]


def characters(data):
    return "".join(chr(b) if 32 <= b < 127 else "." for b in data)


class Pasted(Bare):
    # Repeated lines, a short last line, and characters that look like more data.
    DATA = (adaptive(memory=struct.unpack("<4Q", b"0123456789abcdefab cd ef 01 23 4"), regs=True) +
            adaptive(xmm=[0] * 16) + adaptive(branches=[(1, 2, 3)]))

    def tool(self, command):
        return subprocess.check_output(command.split(), input=self.DATA).decode()

    def kernel(self, prefix, group, address="{:08x}: "):
        return "".join(
            f"{prefix}{address.format(at)}{' '.join(groups(row, group)):48} {characters(row)}\n"
            for at, row in chunks(self.DATA, 16))

    def forms(self):
        forms = {command: self.tool(command) for command in (
            "xxd", "xxd -a", "xxd -u -g1", "xxd -g4", "xxd -e", "xxd -c 32", "xxd -p",
            "hexdump -C", "hexdump -Cv", "hexdump", "od -A x -t x1z", "od -A x -t x8")}
        rows = chunks(self.DATA, 16)
        forms["gdb"] = "(gdb) x/69gx buffer\n" + "".join(
            f"{0x4040 + at:#x} <f(int, int)::buffer+{at}>:\t" + "\t".join(groups(row, 8, "0x")) +
            "\n" for at, row in rows) + "(gdb) "
        forms["crash"] = "crash> rd ffff888000000000 69\n" + "".join(
            f"ffff8880{at:08x}:  {' '.join(groups(row, 8)):33}   {characters(row)}\n"
            for at, row in rows)
        for group in 1, 4, 8:
            forms[f"dmesg {group}"] = self.kernel("[   12.345678] pebs 0000:00:01.0: ds: ", group)
        forms["syslog"] = self.kernel("Jan 10 12:00:00 face kernel: ds", 8)
        forms["no address"] = self.kernel("[   12.345678] ds: ", 1, "")
        return forms

    def bytes_of(self, text, *more, **kwargs):
        return b"".join(bytes.fromhex(row["bytes"])
                        for row in self.read(4, text, "-F", "bytes", *more, **kwargs))

    def test_every_form(self):
        for name, text in self.forms().items():
            with self.subTest(name):
                self.assertEqual(self.bytes_of(text), self.DATA)

    def test_every_form_after_pasting(self):
        for name, text in self.forms().items():
            pasted = f"\n$ cat dump\n\n{text}\n\nuser@host:~$ \n"
            for how, variant in [("CRLF", pasted.replace("\n", "\r\n")),
                                 ("upper case", pasted.upper()),
                                 ("UTF-16", pasted.encode("utf-16")),
                                 ("quoted", "\ufeff" + pasted.replace("\n", "\n> "))]:
                with self.subTest(f"{name}, {how}"):
                    order = ["--input=words"] * (name == "xxd -e" and how == "upper case")
                    order += ["--input=bytes"] * (name == "xxd -g4" and how == "upper case")
                    self.assertEqual(self.bytes_of(variant, *order), self.DATA)

    def test_remarks_and_stray_bytes_after_a_line(self):
        for form in "xxd", "xxd -e", "crash", "dmesg 1":
            for remark in " <- voil\u00e0", "\0":
                text = self.forms()[form].replace(" 23 4\n", f" 23 4{remark}\n")
                self.assertEqual(self.bytes_of(text), self.DATA)

    def test_from_standard_input(self):
        rows = self.dump("--raw=4", "--enabled=1", "-", input=self.tool("xxd").encode())
        self.assertEqual(column(rows, "size"), [208, 288, 56])

    def test_ambiguous_order_asks(self):
        text = "\n".join(groups(self.DATA, 8))
        self.refused("either order.*--input=words", "dump", "--raw=4", "--enabled=1",
                     self.write(text))
        self.assertEqual(self.bytes_of(text, "--input=words"), self.DATA)

    def test_missing_line_is_damage_and_shifts_nothing(self):
        lines = self.tool("xxd").splitlines(True)
        del lines[13]
        self.assertEqual(self.bytes_of("".join(lines), status=1), self.DATA[:208])
        self.assertIn("line 14: address 0xe0 should be 0xd0", self.errors)

    def test_mangled_digit_is_damage(self):
        for command in "xxd", "xxd -p", "hexdump -C":
            lines = self.tool(command).splitlines(True)
            lines[2] = lines[2][:20] + "zz" + lines[2][22:]
            found = self.bytes_of("".join(lines), status=1)
            self.assertEqual(found, self.DATA[:len(found)])
            self.assertRegex(self.errors, "line [34]")

    def test_a_repeat_past_the_limit_is_refused_at_once(self):
        self.assertEqual(self.bytes_of("00000000  01 02\n*\n7fffffff00\n", status=1), b"\1\2")
        self.assertIn("over the limit", self.errors)

    def test_what_is_not_a_dump(self):
        for text, advice in ("hello, world\n", "--input=binary"), (self.tool("od -x"), "od -A x"):
            self.refused(advice, "dump", "--raw=4", "--enabled=1", self.write(text))
