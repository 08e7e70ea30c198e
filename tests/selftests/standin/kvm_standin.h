/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KVM_STANDIN_H
#define KVM_STANDIN_H

/* Where the stand-in's guest was interrupted. No code of the host is there. */
#define STANDIN_GUEST_IP	0xffff800000abcdefUL

#endif /* KVM_STANDIN_H */
