# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # sourced by lab/setup
#
# Debian's kernels, unpacked and never installed.  A kernel's directory holds:
#
#   vmlinux    uncompressed, which QEMU enters directly through PVH
#   vmlinuz    as shipped, for kexec
#   modules/   what belongs in /lib/modules/RELEASE
#   early/     the modules needed to mount the root, named in loading order
#   build/     the headers
#   tools/     optionally, a compiler to put first on PATH

early_modules='virtio_pci virtio_console 9pnet_virtio 9p overlay'

# little_endian FILE OFFSET BYTES
little_endian()
{
	od -An -j "$2" -N "$3" -t "u$3" "$1" | tr -d ' '
}

# The x86 boot header says where the payload is; its last four bytes are a size.
extract_vmlinux()
{
	local start size

	start=$((($(little_endian vmlinuz 0x1f1 1) + 1) * 512 + $(little_endian vmlinuz 0x248 4)))
	size=$(($(little_endian vmlinuz 0x24c 4) - 4))
	dd if=vmlinuz of=payload bs=1M iflag=skip_bytes,count_bytes skip="$start" count="$size"
	xz -dc <payload >vmlinux || zstd -dc <payload >vmlinux
	rm payload
}

# The host unpacks these far faster than the guest could.
collect_early_modules()
{
	local release=$1 order=10 file name

	mkdir early
	# shellcheck disable=SC2086 # a list of words
	modprobe -C /dev/null -d "$PWD/root" -S "$release" --show-depends -a $early_modules |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r file; do
		name=${file##*/}
		xz -dcf "$file" >"early/$order-${name%.xz}"
		order=$((order + 1))
	done
}

index_modules()
{
	local release=$1

	[ -e root/lib ] || ln -s usr/lib root/lib
	depmod -b root "$release"
	collect_early_modules "$release"
	ln -s "root/lib/modules/$release" modules
}

install_stock_kernel()
{
	local release=$1 headers=$PWD/root/usr/src/linux-headers-$1

	# Debian's headers find one another by absolute path.
	sed -i "s| /usr/src/| $PWD/root/usr/src/|" "$headers/Makefile"
	ln -s "$headers" build
	ln -sfn "$headers" "$(find root -path "*/lib/modules/$release" -type d)/build"

	cp "$(find root -name 'vmlinuz*' -type f -print -quit)" vmlinuz
	extract_vmlinux
	index_modules "$release"
}

build_stock_kernel()
{
	local suite=bookworm headers release common kbuild image tools

	"$lab/need" kmod xz-utils zstd
	[ "$version" != 7.3 ] || suite=trixie
	apt_open "$suite"

	# ABI names change with every update, and old ones leave the mirror.
	case $version in
	6.1) headers=$(dependency_of linux-headers-amd64 'linux-headers-6\.1\..*') ;;
	6.12) headers=$(dependency_of linux-headers-6.12-amd64 'linux-headers-6\.12\..*') ;;
	7.3)
		headers=$(private apt-cache pkgnames linux-headers-7.3 |
			grep -E '[0-9]-amd64$' | sort -V | tail -n 1) ||
			die "trixie-backports no longer has Linux 7.3"
		;;
	esac
	release=${headers#linux-headers-}
	common=$(dependency_of "$headers" 'linux-headers-.*-common')
	kbuild=$(dependency_of "$headers" 'linux-kbuild-.*')
	image=("linux-image-$release")
	[ "$suite" = bookworm ] ||
		image=("linux-base-$release" "linux-binary-unsigned-$release" "linux-modules-$release")

	step "fetching Linux $release" unpack root "$headers" "$common" "$kbuild" "${image[@]}"
	apt_close
	step "preparing Linux $release" install_stock_kernel "$release"

	if [ "$suite" = trixie ]; then
		tools=$(get_trixie_gcc)
		ln -s "$tools/tools" tools
		step "adapting its build tools" relink_to "$tools" root/usr/lib/linux-kbuild-* \
			root/usr/src/linux-headers-"$release"
	fi
}

get_stock_kernel()
{
	local version=$1 inputs=(recipes/kernel.sh)

	[ "$version" != 7.3 ] || inputs+=(recipes/trixie.sh)
	cached "linux-$version" build_stock_kernel "${inputs[@]}"
}
