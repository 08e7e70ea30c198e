# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Results without numbers, which tests/package/run adds as it gathers them.

# check NAME COMMAND...: the command's output is shown only if it fails.
check()
{
	local output

	if output=$("${@:2}" 2>&1 </dev/null); then
		echo "ok $1"
	else
		echo "not ok $1"
		tail -n 40 <<<"$output" | sed 's/^/# /'
		return 1
	fi
}

# same WANTED GOT
same()
{
	diff <(echo "$1") <(echo "$2")
}
