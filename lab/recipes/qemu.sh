# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # sourced by lab/setup
#
# Debian's QEMU with the model in it.  One build tree serves every version of
# the model, so that a change to it takes seconds; each result is kept apart.

need_qemu_build_tools()
{
	"$lab/need" build-essential dpkg-dev patch meson ninja-build pkgconf flex bison \
		libglib2.0-dev libpixman-1-dev libfdt-dev zlib1g-dev libattr1-dev libcap-ng-dev
}

configure_qemu()
{
	printf 'CONFIG_%s=y\n' I440FX VIRTIO_PCI VIRTIO_9P VIRTIO_SERIAL \
		>src/configs/devices/x86_64-softmmu/pmulab.mak
	mkdir build
	cd build || return
	../src/configure --target-list=x86_64-softmmu --with-devices-x86_64=pmulab \
		--without-default-features --without-default-devices --with-git-submodules=ignore \
		--enable-tcg --enable-system --enable-fdt=system --enable-virtfs --enable-attr \
		--enable-cap-ng --disable-install-blobs --disable-debug-info \
		--disable-qom-cast-debug --disable-werror
}

build_qemu_tree()
{
	need_qemu_build_tools
	apt_open bookworm
	step "downloading QEMU's source" private apt-get source --download-only qemu
	apt_close
	step "unpacking QEMU's source" dpkg-source --no-copy -x qemu_*.dsc src
	rm qemu_*
	step "configuring QEMU" configure_qemu
}

# Touch only what differs, since ninja goes by time stamps.
update_qemu_model()
{
	local model=src/target/i386/tcg/pmulab file

	mkdir -p "$model"
	if ! cmp -s "$lab/model/hooks.patch" "$model/hooks.patch"; then
		[ ! -e "$model/hooks.patch" ] || patch -sfR -p1 -d src <"$model/hooks.patch"
		rm -f "$model/hooks.patch"
		patch -sf -p1 -d src --dry-run <"$lab/model/hooks.patch" ||
			die "hooks.patch does not fit QEMU $(cat src/VERSION)"
		patch -sf -p1 -d src <"$lab/model/hooks.patch"
	fi
	for file in "$lab"/model/* "$lab/pmulab.h"; do
		cmp -s "$file" "$model/${file##*/}" || cp "$file" "$model"
	done
}

build_qemu()
{
	local tree result=$PWD

	need_qemu_build_tools
	tree=$(cached qemu-tree build_qemu_tree recipes/qemu.sh)
	(
		lock "$tree/build.lock" "QEMU's build tree"
		cd "$tree" || exit
		update_qemu_model
		step "building QEMU (4 minutes on two cores the first time)" \
			nice ninja -C build -j "$(nproc)" qemu-system-x86_64
		cp build/qemu-system-x86_64 "$result"
	)
}

get_qemu()
{
	cached qemu build_qemu recipes/qemu.sh pmulab.h "$lab"/model/*
}
