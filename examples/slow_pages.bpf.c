// SPDX-License-Identifier: GPL-2.0
/* The kernel's half of slow_pages.c: it runs for each record. */
#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <bpf/bpf_helpers.h>

#include "slow_pages.h"

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 65536);
	__uint(key_size, sizeof(struct page_key));
	__uint(value_size, sizeof(__u64));
} pages SEC(".maps");

SEC("perf_event")
int count_load(struct bpf_perf_event_data *record)
{
	struct page_key key = {
		.pid	= bpf_get_current_pid_tgid() >> 32,
		.page	= record->addr & ~4095ULL,
	};
	__u64 none = 0, *loads;

	bpf_map_update_elem(&pages, &key, &none, BPF_NOEXIST);
	loads = bpf_map_lookup_elem(&pages, &key);
	if (loads)
		__sync_fetch_and_add(loads, record->sample_period);
	/* No sample is made, so the event needs no ring. */
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
