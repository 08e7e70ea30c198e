# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # sourced by lab/setup
#
# A small Linux 6.12 with the kernel's own checkers on; see debug.config and
# debug.patch.  Its directory is laid out as kernel.sh describes.

make_debug()
{
	nice -n 19 make -C "$source" O="$PWD/build" -j "$(nproc)" LOCALVERSION=-debug \
		KBUILD_BUILD_USER=lab KBUILD_BUILD_HOST=lab "$@"
}

# Kconfig drops in silence an option whose dependencies are not met.
configure_debug_kernel()
{
	local lost

	make_debug tinyconfig
	cat "$lab/debug.config" >>build/.config
	make_debug olddefconfig
	lost=$(grep '^CONFIG_' "$lab/debug.config" | grep -vxFf build/.config) || return 0
	die "these options did not take effect: $lost"
}

install_debug_kernel()
{
	# This kernel loads unsigned modules, but fails to check its own signatures.
	make_debug INSTALL_MOD_PATH="$PWD/root" CONFIG_MODULE_SIG_ALL= modules_install
	# No vmlinux: this kernel does not survive entry through PVH.
	cp build/arch/x86/boot/bzImage vmlinuz
	install_modules "$(<build/include/config/kernel.release)"
}

build_debug_kernel()
{
	local source=$PWD/linux

	"$lab/need" build-essential flex bison bc libelf-dev libssl-dev kmod patch
	# Hard links: patch replaces a file, so the original stays as it is.
	cp -al "$(get_source)/linux" "$source"
	step "patching the debug kernel" patch -d "$source" -p1 -i "$lab/debug.patch"
	step "configuring the debug kernel" configure_debug_kernel
	step "building the debug kernel (about 10 minutes on two cores)" make_debug bzImage modules
	step "installing the debug kernel" install_debug_kernel
}

get_debug_kernel()
{
	cached linux-debug build_debug_kernel recipes/debug.sh debug.config debug.patch
}
