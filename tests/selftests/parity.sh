#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: parity.sh [TEST]...
#
# The same perf command lines on the kernel's own PMU and on pebs.

# The tests are called by name.
# shellcheck disable=SC2317
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

loads=event=0xd0,umask=0x81

# record_both FIELDS ARGUMENT...: PMU in an argument stands for each in turn.
# What perf script prints of FIELDS goes to "theirs" and "ours".
record_both()
{
	local fields=$1 side name

	shift
	for side in theirs ours; do
		name=pebs
		[ "$side" = ours ] || name=$native
		record -o "$side".data "${@//PMU/$name}"
		perf script -i "$side".data -F "$fields" >"$side" 2>script.log ||
			fail "perf script: $(cat script.log)"
	done
}

# same PERCENT WHAT AWK-PROGRAM: the program prints a key for each sample. The
# two sides' shares of the keys may differ by PERCENT in all.
same()
{
	awk "$3" theirs >theirs.keys
	awk "$3" ours >ours.keys
	awk -v allowed="$1" -v what="$2" '
		{ side = FILENAME == ARGV[1]; seen[$0]; count[side, $0]++; total[side]++ }
		END {
			if (!total[0] || !total[1]) {
				print what ": " total[1] + 0 " from them, " total[0] + 0 " from us"
				exit 1
			}
			for (key in seen) {
				gap = count[0, key] / total[0] - count[1, key] / total[1]
				distance += 50 * (gap < 0 ? -gap : gap)
			}
			if (distance <= allowed)
				exit 0
			printf "%s differ by %.1f%%\n", what, distance
			for (key in seen)
				if (count[0, key] != count[1, key] && shown++ < 10)
					print "  " key ": theirs " count[1, key] + 0 ", ours " count[0, key] + 0
			exit 1
		}' theirs.keys ours.keys
}

same_count()
{
	echo "$(grep -c "${2:-.}" theirs) samples from them, $(grep -c "${2:-.}" ours) from us"
	within "$1" "$(grep -c "${2:-.}" ours)" "$(grep -c "${2:-.}" theirs)" "samples"
}

# shellcheck disable=SC2016 # awk's fields
counts_functions_and_addresses()
{
	local first last address hits=0

	if ! cpu_has addresses; then
		record_both ip,sym -e PMU/"$loads"/upp -c 1009 ./workload loads 600000 other 300000
		same_count 1
		same 1 functions '{ print $2 }'
		return
	fi
	record_both addr,ip,sym -e PMU/"$loads"/upp -c 1009 -d ./workload loads 600000 other 300000
	same_count 1
	same 1 functions '{ print $NF }'
	same 2 "data pages" '/work_/ { print substr($1, 1, length($1) - 3) }'

	read -r first last < <(./workload array)
	while read -r address _; do
		((0x$address >= first && 0x$address < last)) || fail "$address is outside the array"
		hits=$((hits + 1))
	done < <(grep work_loads ours)
	within 1 "$hits" $((600000 / 1009)) "loads from the array"
}

# shellcheck disable=SC2016
several_events()
{
	local branches=event=0xc4,umask=0x04 instructions=event=0xc0,umask=0x01

	if cpu_has sizes; then
		branches=event=0xc4 instructions=event=0xc0
	fi
	record_both event,ip,sym -e PMU/event=0xd0,umask=0x82,name=st,period=1009/upp \
		-e PMU/"$branches",name=br,period=2003/upp \
		-e PMU/"$instructions",name=in,period=10048/upp ./workload loads 300000 stores 300000
	same_count 1
	# On a hybrid part perf puts the PMU's name around that of a native event.
	same 2 "events and functions" '{ gsub(/^cpu_core|\//, "", $1); print $1, $NF }'
}

# shellcheck disable=SC2016
registers_and_page_sizes()
{
	need addresses
	record_both ip,sym,iregs,uregs,data_page_size,code_page_size -e PMU/"$loads"/upp -c 1009 \
		--intr-regs=di,r8,ip,cs --user-regs=ip,cs,ss --data-page-size --code-page-size \
		./workload loads 200000 other 100000
	same_count 1
	same 2 "registers" '/work_/ { $1 = $1; print }'
	grep -q R8:0x123456789abcdef ours || fail "R8 is not what the loop put there"
	# Without a list, perf asks for all that the kernel's PMU has, XMM included.
	if (record -e "$native/$loads"/upp -c 100003 -I ./workload loads 200000) >/dev/null; then
		record -e pebs/"$loads"/upp -c 100003 -I ./workload loads 200000
		return
	fi
	# Linux 7.3 refuses that itself on Panther Lake, and so has none to lend.
	cpu_has arch_pebs || fail "the kernel's own PMU refuses -I: $(cat record.log)"
	! (record -e pebs/"$loads"/upp -c 100003 -I ./workload loads 200000) >/dev/null ||
		fail "XMM registers are promised, though the kernel's driver gives none"
	dmesg | tail -n 5 | grep -q 'gives no XMM registers' || fail "the log does not say why"
}

# Each chain on one line, from its third frame: the driver's own chains start
# from the interrupt, which is a little later than the record.
# shellcheck disable=SC2016
chains='/^$/ { if (chain ~ /work_/) print chain; chain = ""; next }
	/work_(inner|outer)|main$/ { chain = chain " " $NF }'

frame_pointer_chains()
{
	record_both ip,sym -e PMU/"$loads"/upp -c 2003 -g ./workload loads 400000
	same_count 1 work_inner
	same 1 "call chains" "$chains"
}

dwarf_chains()
{
	record_both ip,sym -e PMU/"$loads"/upp -c 20011 --call-graph dwarf,1024 \
		./workload loads 400000
	same_count 6 work_outer
	same 6 "call chains" "$chains"
}

# shellcheck disable=SC2016
kernel_chains()
{
	record_both ip,sym -e PMU/"$loads"/kpp -c 10007 -g ./workload syscalls 50000
	# Each driver also samples the way out of its own interrupt, so counts differ.
	same 15 "the outermost kernel frames, and their callers in user mode" '
		/^$/ { depth = 0 }
		$1 ~ /^ffff/ { depth++; outermost = $1; next }
		depth >= 3 && /syscall/ { print outermost, $NF; depth = 0 }'
}

# shellcheck disable=SC2016
data_sources_and_weights()
{
	local event=PMU/event=0xcd,umask=0x01,ldlat=3/upp

	need load_latency
	# The kernel's driver wants the auxiliary event spelt out. To pebs that is
	# just another event, which never gets to its period.
	if [ -e "${pmu%/*}/$native/events/mem-loads-aux" ]; then
		event="{PMU/event=0x03,umask=0x82,period=1000000007/u,$event}"
	fi
	record_both data_src,weight,ip,sym -e "$event" -c 101 -d -W \
		./workload loads 300000 misses 60000
	same_count 10
	same 10 "data sources" '{ print $1, $NF }'
	same 10 "weights" '{ print int(log($(NF - 2) + 1) / log(2)), $NF }'
}

# Each event gets the samples that it gets alone, with the watchdog on.
# shellcheck disable=SC2016
beside_the_kernels_events()
{
	local name alone together work=(./workload loads 600000 stores 600000)
	local -A events=(
		[ours]="pebs/precise_loads,period=1009,name=ours/upp"
		[theirs]="$native/event=0xd0,umask=0x82,period=2003,name=theirs/upp"
		[cycles]="$native/event=0x3c,period=20011,name=cycles/u"
	)

	is_shared || skip "only if is_shared()"
	need addresses
	need names
	trap 'echo "$watchdog" >/proc/sys/kernel/nmi_watchdog' EXIT
	watchdog=$(cat /proc/sys/kernel/nmi_watchdog)
	echo 1 >/proc/sys/kernel/nmi_watchdog
	record -d -e "${events[ours]}" -e "${events[theirs]}" -e "${events[cycles]}" "${work[@]}"
	perf script -F event >all
	for name in "${!events[@]}"; do
		record -d -e "${events[$name]}" "${work[@]}"
		alone=$(perf script -F event | grep -c "$name")
		together=$(grep -c "$name" all)
		echo "$name: $alone samples alone, $together together"
		within 1 "$together" "$alone" "$name"
	done
}

# shellcheck disable=SC2016
branch_stacks()
{
	is_shared || skip "only if is_shared()"
	record_both ip,brstacksym -e PMU/"$loads"/upp -c 2003 -j any,u,save_type \
		./workload loads 300000 other 100000
	same_count 1
	same 2 "branches" '{ for (i = 2; i <= NF; i++) { split($i, f, "/"); print f[1], f[2], f[3], f[7] } }'
}

call_stack_chains()
{
	is_shared || skip "only if is_shared()"
	record_both ip,sym -e PMU/"$loads"/upp -c 2003 --call-graph lbr ./workload loads 400000
	same_count 1 work_outer
	same 1 "call chains" "$chains"
}

counted_events()
{
	local name
	local -A count

	for name in $native pebs; do
		count[$name]=$(taskset -c 0 perf stat -x, -e "$name"/"$loads"/u ./workload loads 2000000 2>&1 |
			awk -F, '/0xd0/ { print $1 }')
	done
	within 1 "${count[pebs]}" "${count[$native]}" "loads"
}

tests=(counts_functions_and_addresses several_events frame_pointer_chains dwarf_chains
	kernel_chains counted_events registers_and_page_sizes data_sources_and_weights
	beside_the_kernels_events branch_stacks call_stack_chains)
prepare
(($#)) || set -- "${tests[@]}"
run_tests "$@"
