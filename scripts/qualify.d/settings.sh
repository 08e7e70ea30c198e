# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # sourced by scripts/qualify
#
# The state of the machine, before and after.  It covers what the tests change
# too: they undo their own changes, but not if they are killed.

watchdog=/proc/sys/kernel/nmi_watchdog
saved_files=()
saved_values=()

module_is_loaded()
{
	[ -e /sys/bus/event_source/devices/pebs ]
}

# In the order of restoring.  The kernel lowers the sample rate by itself, and
# lets it be written only while the percentage is neither 0 nor 100.
save_settings()
{
	local file value

	was_loaded=false
	! module_is_loaded || was_loaded=true
	for file in /sys/devices/system/cpu/cpu[0-9]*/online /sys/module/pebs/parameters/* \
		/proc/sys/kernel/{perf_cpu_time_max_percent,perf_event_max_sample_rate} \
		/proc/sys/kernel/{perf_event_paranoid,perf_event_mlock_kb,kptr_restrict} "$watchdog"; do
		if read -r value 2>/dev/null <"$file"; then
			saved_files+=("$file")
			saved_values+=("$value")
		fi
	done
}

# Exclusive mode needs its counter; shared mode is to be tested beside it.
stop_watchdog()
{
	! grep -qsx shared /sys/bus/event_source/devices/pebs/caps/mode || return 0
	[[ -e $watchdog && $(<"$watchdog") != 0 ]] || return 0
	log "Turning the NMI watchdog off for now."
	flush
	echo 0 >"$watchdog"
}

restore_module()
{
	local tries

	if $was_loaded; then
		# shellcheck disable=SC2086 # a list of words
		module_is_loaded || { [ -n "${PEBS_KO-}" ] && insmod "$PEBS_KO" $PEBS_PARAMS; }
		return
	fi
	# The events of a process that has just been killed pin it for a moment.
	for ((tries = 0; tries < 20; tries++)); do
		if ! module_is_loaded || rmmod pebs 2>/dev/null; then
			return 0
		fi
		sleep 0.25
	done
	return 1
}

restore_settings()
{
	local i file value now status=0

	if ! restore_module; then
		log "The module could not be left as it was found."
		status=1
	fi
	for i in "${!saved_files[@]}"; do
		file=${saved_files[i]} value=${saved_values[i]} now=
		read -r now 2>/dev/null <"$file"
		if [ "$now" = "$value" ]; then
			continue
		elif echo "$value" 2>/dev/null >"$file"; then
			log "$file is $value again."
		else
			log "Cannot restore a setting. Try: echo $value >$file"
			status=1
		fi
	done
	return $status
}
