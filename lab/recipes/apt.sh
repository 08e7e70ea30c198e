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
		# shellcheck disable=SC2016 # apt expands these
		apt-get indextargets --no-release-info --format '$(REPO_URI)' \
			"Release: $suite" 'Component: main'
	done | sed -n 1p
}

# apt_open bookworm|trixie: set up the private apt, in ./apt.
apt_open()
{
	local key='[arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
	local mirror security

	mirror=$(mirror_of bookworm-updates bookworm)
	security=$(mirror_of bookworm-security)
	[ -n "$mirror" ] || die "apt has no source for Debian 12 (bookworm), which the lab needs"

	apt_dir=$PWD/apt
	mkdir -p apt/lists/partial apt/archives/partial
	: >apt/status
	if [ "$1" = trixie ]; then
		echo "deb $key $mirror trixie main"
		echo "deb $key $mirror trixie-backports main"
	else
		echo "deb $key $mirror bookworm main"
		echo "deb-src $key $mirror bookworm main"
		[ -z "$security" ] || echo "deb $key $security bookworm-security main"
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
