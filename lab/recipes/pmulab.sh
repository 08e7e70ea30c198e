# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # sourced by lab/setup
#
# The guest's pmulab command.  It is static, as tests run it often and dynamic
# linking is slow under emulation.

build_pmulab()
{
	"$lab/need" gcc libc6-dev
	gcc -O2 -Wall -Wextra -static -I "$lab" -o pmulab "$lab/guest/pmulab.c"
}

get_pmulab()
{
	cached pmulab build_pmulab recipes/pmulab.sh guest/pmulab.c pmulab.h
}
