/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kvm_standin

#if !defined(KVM_STANDIN_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define KVM_STANDIN_TRACE_H

#include <linux/tracepoint.h>

DECLARE_EVENT_CLASS(standin,
	TP_PROTO(int vcpu),
	TP_ARGS(vcpu),
	TP_STRUCT__entry(__field(int, vcpu)),
	TP_fast_assign(__entry->vcpu = vcpu;),
	TP_printk("vcpu %d", __entry->vcpu)
);

DEFINE_EVENT(standin, kvm_entry, TP_PROTO(int vcpu), TP_ARGS(vcpu));
DEFINE_EVENT(standin, kvm_exit, TP_PROTO(int vcpu), TP_ARGS(vcpu));

#endif /* KVM_STANDIN_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
