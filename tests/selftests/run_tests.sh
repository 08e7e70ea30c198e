#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# usage: run_tests.sh PROGRAM...
#
# Run kselftests and nest their output, as the kernel's runner does.

status=$(mktemp) || exit 1
trap 'rm -f "$status"' EXIT
number=0 failed=0

echo "KTAP version 1"
echo "1..$#"
for program; do
	number=$((number + 1))
	name="selftests: pebs: ${program##*/}"
	echo "# $name"
	{ "$program" 2>&1; echo $? >"$status"; } | sed -u 's/^/# /'
	case $(cat "$status") in
	0) echo "ok $number $name" ;;
	4) echo "ok $number $name # SKIP" ;;
	*)
		echo "not ok $number $name # exit=$(cat "$status")"
		failed=1
		;;
	esac
done
exit $failed
