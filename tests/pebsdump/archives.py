# SPDX-License-Identifier: GPL-2.0
"""Write archives by the format's description, with members that pebsdump never would."""

import io
import tarfile
import zlib


def tar(*members, version=b"1\n"):
    """Each member is a name, and its bytes or else a type and a target."""
    stream, crc = io.BytesIO(), 0
    with tarfile.open(fileobj=stream, mode="w", format=tarfile.PAX_FORMAT) as archive:
        def add(name, *what):
            info = tarfile.TarInfo(name)
            if what[1:]:
                info.type, info.linkname = what
            else:
                info.size = len(what[0])
            archive.addfile(info, None if what[1:] else io.BytesIO(what[0]))

        add("pebsdump-archive", version)
        for name, *what in members:
            add(name, *what)
            crc = zlib.crc32(name.encode() + (what[1].encode() if what[1:] else what[0]), crc)
        add("crc32", b"%08x\n" % crc)
    return stream.getvalue()
