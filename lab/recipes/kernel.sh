# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # sourced by lab/setup
#
# Debian's kernels, unpacked and never installed.  A kernel's directory holds:
#
#   vmlinux    optionally: uncompressed, which QEMU enters directly through PVH
#   vmlinuz    as shipped, for kexec
#   modules/   what belongs in /lib/modules/RELEASE
#   early/     the modules needed to mount the root, named in loading order
#   build/     the headers
#   tools/     optionally, a compiler to put first on PATH

early_modules=(virtio_pci virtio_console 9pnet_virtio 9p overlay)
other_modules=(msr cpuid kvm kvm_intel kvm_amd loop)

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
	xz -dc <payload >vmlinux 2>/dev/null || zstd -dc <payload >vmlinux
	rm payload
}

# with_dependencies DIRECTORY NAME...: print the modules' files, in loading order.
with_dependencies()
{
	local directory=$1 name file dependencies
	shift

	for name; do
		file=$(find "$directory" -name "${name//[-_]/[-_]}.ko*" -print -quit)
		[ -n "$file" ] || continue	# built in
		dependencies=$(modinfo -F depends "$file")
		# shellcheck disable=SC2086 # a list of words
		with_dependencies "$directory" ${dependencies//,/ }
		echo "$file"
	done | awk '!seen[$0]++'
}

# Keep few modules: each perf record looks at all of them, which for Debian's
# four thousand takes 15 seconds.  The host also unpacks them far faster.
install_modules()
{
	local release=$1 shipped order=10 file name

	shipped=$(find root -path "*/lib/modules/$release" -type d)
	mkdir -p early "lib/modules/$release/kernel"
	ln -s "lib/modules/$release" modules
	with_dependencies "$shipped" "${early_modules[@]}" | while read -r file; do
		name=${file##*/}
		xz -dcf "$file" >"early/$order-${name%.xz}"
		order=$((order + 1))
	done
	with_dependencies "$shipped" "${other_modules[@]}" | while read -r file; do
		name=${file##*/}
		xz -dcf "$file" >"modules/kernel/${name%.xz}"
	done
	cp "$shipped"/modules.{order,builtin*} modules
	ln -s "$PWD/build" modules
	depmod -b . "$release"
	rm -r "$shipped"
}

install_stock_kernel()
{
	local release=$1 headers=$PWD/root/usr/src/linux-headers-$1

	# Debian's headers find one another by absolute path.
	sed -i "s|\([ =]\)/usr/src/|\1$PWD/root/usr/src/|" "$headers/Makefile"
	ln -s "$headers" build

	cp "$(find root -name 'vmlinuz*' -type f -print -quit)" vmlinuz
	extract_vmlinux
	install_modules "$release"
}

build_stock_kernel()
{
	local suite=bookworm headers release common kbuild image tools

	"$lab/need" kmod xz-utils zstd
	[[ $version != 7.* ]] || suite=trixie
	apt_open "$suite"

	# ABI names change with every update, and old ones leave the mirror.
	case $version in
	6.1) headers=$(dependency_of linux-headers-amd64 'linux-headers-6\.1\..*') ;;
	6.12) headers=$(dependency_of linux-headers-6.12-amd64 'linux-headers-6\.12\..*') ;;
	7.*)
		headers=$(private apt-cache pkgnames "linux-headers-$version." |
			grep -E '[0-9]-amd64$' | sort -V | tail -n 1) ||
			die "trixie-backports no longer has Linux $version"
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

	[[ $version != 7.* ]] || inputs+=(recipes/trixie.sh)
	cached "linux-$version" build_stock_kernel "${inputs[@]}"
}
