# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # sourced by lab/setup
#
# Programs from Debian 13, which Linux 7.3 comes with.  They need its newer C
# library.  Pointing each at a private copy, rather than entering a chroot,
# needs no privilege and works inside the guest too.

# relink_to ROOT DIRECTORY...: make the programs there use ROOT's libraries.
relink_to()
{
	local libraries=$1/usr/lib/x86_64-linux-gnu file
	shift

	find "$@" -type f -perm -u+x ! -name '*.so*' | while read -r file; do
		patchelf --print-interpreter "$file" >/dev/null 2>&1 || continue
		patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" "$file"
		patchelf --force-rpath --set-rpath "$libraries" "$file"
	done
}

# Unpack these packages here, with all that they depend on.
unpack_closure()
{
	local packages

	mapfile -t packages < <(private apt-get install --simulate --no-install-recommends \
		-t trixie-backports "$@" | awk '$1 == "Inst" { print $2 }')
	unpack . -t trixie-backports "${packages[@]}"
}

fetch_from_trixie()
{
	"$lab/need" patchelf
	apt_open trixie
	step "fetching $1 from Debian 13" unpack_closure "$@"
	apt_close
}

build_trixie_gcc()
{
	# The libraries are for the tools that come with the kernel's headers.
	fetch_from_trixie gcc-14 libelf1t64 libssl3t64
	relink_to "$PWD" usr/bin usr/libexec
	mkdir tools
	ln -s "$PWD"/usr/bin/{x86_64-linux-gnu-*,gcc-14,as,ld,objcopy,objdump} tools
}

build_trixie_perf()
{
	fetch_from_trixie linux-perf
	relink_to "$PWD" usr/bin/perf
	[[ $(usr/bin/perf version) == *' 7.3'* ]] ||
		say "trixie-backports has moved on: this is $(usr/bin/perf version)"
}

get_trixie_gcc()
{
	cached trixie-gcc build_trixie_gcc recipes/trixie.sh
}

get_trixie_perf()
{
	cached perf-7.3 build_trixie_perf recipes/trixie.sh
}
