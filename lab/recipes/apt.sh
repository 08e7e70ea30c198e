# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # sourced by lab/setup
#
# A private apt that downloads from the machine's own Debian mirror.  It needs
# no root, installs nothing, and can see source packages and other releases.

# Print the mirror from which the machine takes any of these suites.
mirror_of()
{
	local suite

	for suite; do
		# Without its package lists, which it would spend a second reading.
		# shellcheck disable=SC2016 # apt expands these
		apt-get indextargets --no-release-info --format '$(REPO_URI)' \
			-o Dir::State=/nonexistent -o Dir::State::status=/dev/null \
			-o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= \
			"Release: $suite" 'Component: main'
	done | sed -n 1p
}

# Set $mirror and $security.  A mirror has every release, so Debian 13's serves
# for Debian 12's QEMU and kernels, and the lab is the same on both.
find_mirrors()
{
	mirror=$(mirror_of {bookworm,trixie}-updates bookworm trixie)
	security=$(mirror_of {bookworm,trixie}-security)
}

# Say at once what this system lacks, rather than in the middle of a build.
check_host()
{
	local mirror security lack

	if [ "$(uname -sm)" != 'Linux x86_64' ]; then
		lack="it is $(uname -sm), and the guest runs the host's own programs"
	elif ! command -v apt-get >/dev/null; then
		lack="it has no apt, with which the lab fetches QEMU's source and the kernels"
	else
		find_mirrors
		[[ -z $mirror || -z $security ]] || return 0
		lack="apt has no source for bookworm-security or trixie-security, where Linux 6.12 is"
		[ -n "$mirror" ] ||
			lack="apt has no source for bookworm or trixie, where QEMU and the kernels are"
	fi
	cat >&2 <<-END
	lab: the demo and the tests need Debian 12 or 13 on x86-64; a container will do.
	lab: This system cannot run them: $lack.
	lab: pebsdump and the module do not need the lab: "make deps" names their packages.
	END
	exit 1
}

# apt_open bookworm|trixie: set up the private apt, in ./apt.
apt_open()
{
	local key='[arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
	local mirror security

	check_host
	find_mirrors

	apt_dir=$PWD/apt
	mkdir -p apt/lists/partial apt/archives/partial
	: >apt/status
	if [ "$1" = trixie ]; then
		echo "deb $key $mirror trixie main"
		echo "deb $key $mirror trixie-backports main"
	else
		echo "deb $key $mirror bookworm main"
		echo "deb-src $key $mirror bookworm main"
		echo "deb $key $security bookworm-security main"
	fi >apt/sources.list
	step "reading the package lists of $1" private apt-get update --error-on=any
}

apt_close()
{
	rm -rf "$apt_dir"
}

# private apt-get|apt-cache ARGUMENT...
private()
{
	"$1" -q -o Dir::Etc::SourceList="$apt_dir/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::Etc::PreferencesParts=/dev/null -o Dir::State::Lists="$apt_dir/lists" \
		-o Dir::State::status="$apt_dir/status" -o Dir::Cache="$apt_dir" \
		-o Dir::Cache::pkgcache=pkgcache.bin -o Acquire::Languages=none \
		-o Acquire::Retries=3 -o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)" \
		"${@:2}"
}

# dependency_of PACKAGE PATTERN: print its first dependency that matches.
dependency_of()
{
	private apt-cache depends "$1" | sed -n "s/^ *Depends: \($2\)\$/\1/p" | sed -n 1p | grep . ||
		die "the mirror has no $1 that depends on $2"
}

# unpack DIRECTORY PACKAGE...: without dependencies, and without running anything.
unpack()
{
	local into=$1 deb
	shift

	(cd "$apt_dir/archives" && private apt-get download "$@")
	for deb in "$apt_dir"/archives/*.deb; do
		dpkg-deb -x "$deb" "$into"
		rm "$deb"
	done
}
