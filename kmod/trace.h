/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints. Their fields are ABI, and none is an address of the buffer. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM pebs

#if !defined(PEBS_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define PEBS_TRACE_H

#include <linux/tracepoint.h>

#define pebs_trace_length(record)	min_t(size_t, (record)->size, PEBS_RECORD_MAX)

TRACE_EVENT(pebs_reject,
	TP_PROTO(const struct pebs_caps *caps, u64 enabled, u32 offset,
		 const struct pebs_record *record),
	TP_ARGS(caps, enabled, offset, record),

	TP_STRUCT__entry(
		__field(u64, enabled)
		__field(u32, offset)
		__field(u32, size)
		__field(u8, reason)
		__field(u8, format)
		__field(u8, cpu_family)
		__field(u8, cpu_model)
		__field(u8, core_type)
		__dynamic_array(u8, record, pebs_trace_length(record))
	),

	TP_fast_assign(
		__entry->enabled = enabled;
		__entry->offset = offset;
		__entry->size = record->size;
		__entry->reason = record->reason;
		__entry->format = caps->format;
		__entry->cpu_family = caps->family;
		__entry->cpu_model = caps->model;
		__entry->core_type = caps->core_type;
		memcpy(__get_dynamic_array(record), record->data, pebs_trace_length(record));
	),

	TP_printk("%s format=%u enabled=0x%llx offset=%u size=%u record=%s",
		  __print_symbolic(__entry->reason, { 1, "collision" }, { 2, "stale" },
				   { 3, "no owner" }, { 4, "truncated" }, { 5, "bad size" }),
		  __entry->format, __entry->enabled, __entry->offset, __entry->size,
		  __print_hex_str(__get_dynamic_array(record), __get_dynamic_array_len(record)))
);

TRACE_EVENT(pebs_gap,
	TP_PROTO(u8 cause),
	TP_ARGS(cause),
	TP_STRUCT__entry(__field(u8, cause)),
	TP_fast_assign(__entry->cause = cause;),
	TP_printk("%s", __print_symbolic(__entry->cause, { 0, "buffer full" },
					 { 1, "broken index" }, { 2, "broken size" }))
);

TRACE_EVENT(pebs_throttle,
	TP_PROTO(bool throttled),
	TP_ARGS(throttled),
	TP_STRUCT__entry(__field(bool, throttled)),
	TP_fast_assign(__entry->throttled = throttled;),
	TP_printk("throttled=%d", __entry->throttled)
);

#endif /* PEBS_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
