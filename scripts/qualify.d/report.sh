# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # sourced by scripts/qualify
#
# The report.  Names are taken out as each line is written, not at the end,
# because the report that matters most is the one that a crash cuts short.

open_report()
{
	local name

	report=$(realpath -m -- "$report")
	: 2>/dev/null >"$report" || return
	[ -z "${SUDO_UID-}" ] || chown "$SUDO_UID:${SUDO_GID-}" "$report"
	sync -- "${report%/*}/"
	[ "$(stat -f -c %T "$report")" != tmpfs ] ||
		echo "qualify: $report is in memory, and would not survive a crash" >&2

	private_names=()
	for name in "$HOSTNAME" "${HOSTNAME%%.*}" "${SUDO_USER-}" "${USER-}" \
		"$(logname 2>/dev/null)" "$(stat -c %U "$top")"; do
		[[ -z $name || $name == root ]] || private_names+=("$name")
	done
}

# In bash alone: a process for each line would disturb the tests that count.
log()
{
	local line name

	for line; do
		line=${line//"$top"/.}
		while [[ $line =~ (.*/home/)[[:alnum:]_][^/[:space:]]*(.*) ]]; do
			line="${BASH_REMATCH[1]}***${BASH_REMATCH[2]}"
		done
		for name in "${private_names[@]}"; do
			while [[ $line =~ ^(.*[^[:alnum:]])?"$name"([^[:alnum:]].*)?$ ]]; do
				line="${BASH_REMATCH[1]}***${BASH_REMATCH[2]}"
			done
		done
		printf '%s\n' "$line" >>"$report"
		printf '%s\n' "$line" 2>/dev/null || true	# the terminal may be gone
	done
}

log_lines()
{
	local line

	while IFS= read -r line; do
		log "$line"
	done
}

flush()
{
	sync -- "$report"
}

# Chosen facts only: uname -a, /proc/version and the whole command line would
# name the host, its builder and its disks.
describe_machine()
{
	log "pebs $(<"$top/VERSION") qualification, $(date -u +%F)" ""
	{
		echo "commit: $(git -C "$top" rev-parse --short HEAD 2>/dev/null || echo unknown)"
		echo "kernel: $(uname -rm), taint $(</proc/sys/kernel/tainted)"
		echo "boot options: $(tr ' ' '\n' </proc/cmdline |
			grep -E '^(no)?(pti|smt|mitigations|nmi_watchdog|tsx|nohz_full|isolcpus|preempt)\b' |
			xargs)"
		sed -En '/^$/q; s/^(model name|cpu family|model|stepping|microcode|siblings|cpu cores|bugs)\s*:/\1:/p' \
			/proc/cpuinfo
		echo "CPUs online: $(</sys/devices/system/cpu/online)"
		perf --version
	} 2>&1 | log_lines
	log ""
}
