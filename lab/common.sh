# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Shared by the lab's commands, which set $lab to this directory.

# shellcheck disable=SC2034 # for the scripts that source this
kernels='6.1 6.12 7.2 7.3 debug'

say()
{
	echo "lab: $*" >&2
}

complain()
{
	echo "lab/${0##*/}: $*" >&2
}

die()
{
	complain "$@"
	exit 1
}

misuse()
{
	complain "$@"
	exit 2
}

check_kernel()
{
	[[ " $kernels " == *" $1 "* && $1 != *' '* ]] ||
		misuse "unknown kernel '$1'; there are ${kernels// /, }"
}

# Print the comment at the top of the running script.
print_help()
{
	sed -n '4,/^$/s/^# \?//p' "$0"
}
