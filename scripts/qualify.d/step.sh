# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # sourced by scripts/qualify
#
# Running one step, and judging it by its status, its output and the kernel log.

trouble='\] (WARNING:|BUG:|Oops|UBSAN:|INFO: task .* blocked)|cut here|general protection fault'
trouble+='|NMI received for unknown reason|unchecked MSR access|soft lockup|hard LOCKUP'
trouble+='|rcu.* detected .*stall'

summary=()
failed=0
tests_passed=0
halted=		# why no further step may run
step_pid=

# conclude NAME RESULT DETAIL
conclude()
{
	summary+=("$(printf '%-12s %-8s %s' "$@")")
	[ "$2" != FAILED ] || failed=1
}

kernel_mark()
{
	dmesg 2>/dev/null | tail -n 1
}

# Log what the kernel has said since MARK, and fail if that means trouble.  The
# rest of its log is left out: it can hold addresses and names of any kind.
check_kernel()
{
	local news

	news=$(dmesg 2>/dev/null)
	[[ -z $1 || $news != *"$1"* ]] || news=$(mark=$1 awk \
		'seen; $0 == ENVIRON["mark"] { seen = 1 }' <<<"$news")
	if grep -E -m 3 -A 60 "$trouble" <<<"$news" | log_lines; then
		return 1
	fi
	grep -E '\] (pebs|perf|INFO: NMI|Lockdown|Loading of)' <<<"$news" | log_lines
	return 0
}

# timeout leads a process group, so this reaches all that the step has started.
stop_step()
{
	[ -n "$step_pid" ] || return 0
	kill -TERM "$step_pid" 2>/dev/null
	wait "$step_pid" 2>/dev/null
	kill -KILL -- "-$step_pid" 2>/dev/null
	step_pid=
}

# Log the output on standard input, and count its results into the caller's
# ok, not_ok and skips.  A stray child that keeps the pipe open does not hold it up.
follow_step()
{
	local line='' part status

	while :; do
		IFS= read -r -t 2 part
		status=$?
		line+=$part
		((status > 128)) && kill -0 "$step_pid" 2>/dev/null && continue
		[[ $status == 0 || -n $line ]] || return 0

		case $line in
		'ok '*'# SKIP'*)	skips=$((skips + 1)) ;;
		'ok '*)			ok=$((ok + 1)) ;;
		'not ok '*)		not_ok=$((not_ok + 1)) ;;
		esac
		log "$line"
		line=
	done
}

# step NAME COMMAND...
step()
{
	local name=$1 ok=0 not_ok=0 skips=0 start=$SECONDS result=passed mark output status detail
	shift

	if [ -n "$halted" ]; then
		conclude "$name" skipped "$halted"
		return 1
	fi
	# If the machine dies, this is the line that says where.
	log "" "== $name"
	flush

	mark=$(kernel_mark)
	exec {output}< <(exec timeout -k 10 $((1800 + PEBS_STRESS_SECONDS)) "$@" </dev/null 2>&1)
	step_pid=$!
	follow_step <&"$output"
	wait "$step_pid"
	status=$?
	exec {output}<&-
	stop_step

	detail="$((SECONDS - start)) s"
	((ok + not_ok + skips == 0)) || detail="$ok ok, $not_ok not ok, $skips skipped, $detail"
	if ! check_kernel "$mark"; then
		halted="the kernel reported trouble during '$name'"
		result=FAILED detail=$halted
	elif ((status == 124 || status == 137)); then
		halted="'$name' hung or was killed"
		result=FAILED detail=$halted
	elif ((not_ok || (status != 0 && status != 4))); then
		result=FAILED detail="exit status $status, $detail"
	elif ((status == 4 || (skips && !ok))); then
		result=skipped
	fi
	tests_passed=$((tests_passed + ok))
	conclude "$name" "$result" "$detail"
	flush
	[ "$result" = passed ]
}
