# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the tests that run stock perf. A test is a function that fails by
# returning; it runs in a subshell with errexit, in a scratch directory.

pmu=/sys/bus/event_source/devices/pebs
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
workload=${WORKLOAD:-$here/workload}
ksft_skip=4

# On a hybrid part CPU 0, where the work runs, is a big core.
export native=cpu
[ ! -d "${pmu%/*}/cpu_core" ] || native=cpu_core

saved_settings=()

# set_for_now FILE VALUE
set_for_now()
{
	local old

	old=$(cat "$1")
	echo "$2" 2>/dev/null >"$1" || return 0
	saved_settings=("$1" "$old" "${saved_settings[@]}")
}

clean_up()
{
	set -- "${saved_settings[@]}"
	while (($#)); do
		echo "$2" >"$1"
		shift 2
	done
	rm -rf "$scratch"
}

skip_all()
{
	echo "1..0 # SKIP $*"
	exit $ksft_skip
}

skip()
{
	echo "$*" >"$scratch/skip-reason"
	exit $ksft_skip
}

fail()
{
	echo "$*"
	exit 1
}

# cpu_has FEATURE: see cpu_has.c. With no answer the test fails.
cpu_has()
{
	local status=0

	"${workload%/*}/cpu_has" "$1" || status=$?
	((status <= 1)) || fail "cannot tell whether the CPU has $1"
	return $status
}

is_shared()
{
	[ "$(cat $pmu/caps/mode)" = shared ]
}

need()
{
	cpu_has "$1" || skip "only if has_$1()"
}

# Build IDs and BPF events cost far more than the recording does.
record()
{
	taskset -c "${cpus:-0}" perf record --no-buildid --no-buildid-cache --no-bpf-event "$@" \
		>record.log 2>&1 || fail "perf record $*: $(cat record.log)"
}

# within PERCENT VALUE EXPECTED WHAT
within()
{
	local difference=$(($2 - $3))

	((${difference#-} * 100 <= $1 * $3 && $3 > 0)) ||
		fail "$4: $2 is not within $1% of $3"
}

prepare()
{
	echo "KTAP version 1"
	[ -d $pmu ] ||
		skip_all "there is no pebs PMU: the module is not loaded, or this CPU has no PEBS"
	((EUID == 0)) || skip_all "needs root"
	is_shared || [ "$(cat /proc/sys/kernel/nmi_watchdog 2>/dev/null)" != 1 ] ||
		skip_all "the NMI watchdog has the counters: sysctl kernel.nmi_watchdog=0"
	command -v perf >/dev/null || skip_all "needs perf"

	scratch=$(mktemp -d)
	trap clean_up EXIT
	trap 'exit 1' INT TERM
	cp "$workload" "$scratch/workload"
	cd "$scratch" || exit 1
	export PERF_PAGER=cat

	# Neither driver may be throttled. The rate is only taken under a limit.
	set_for_now /sys/module/pebs/parameters/budget 0
	set_for_now /proc/sys/kernel/perf_event_max_sample_rate 10000000
	set_for_now /proc/sys/kernel/perf_cpu_time_max_percent 0
}

# run_tests FUNCTION...
run_tests()
{
	local number=0 status=$ksft_skip name

	echo "1..$#"
	for name; do
		number=$((number + 1))
		(set -eo pipefail; "$name") 2>&1 | sed 's/^/# /'
		case ${PIPESTATUS[0]} in
		0)
			echo "ok $number $name"
			status=$((status == 1))
			;;
		"$ksft_skip")
			echo "ok $number $name # SKIP $(cat "$scratch/skip-reason")"
			;;
		*)
			echo "not ok $number $name"
			status=1
			;;
		esac
	done
	exit $status
}
