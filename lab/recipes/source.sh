# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # sourced by lab/setup
#
# The source of Debian's Linux 6.12, the only package with checkpatch.pl and
# the kselftest runner in it.

unpack_source()
{
	unpack package linux-source-6.12
	mkdir linux
	tar -x -I 'xz -T0' -f package/usr/src/linux-source-6.12.tar.xz -C linux --strip-components=1
	rm -r package
}

build_source()
{
	"$lab/need" xz-utils perl
	apt_open bookworm
	step "fetching the source of Linux 6.12" unpack_source
	apt_close
}

get_source()
{
	cached source build_source recipes/source.sh
}
