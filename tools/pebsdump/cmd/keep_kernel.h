/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping what a capture's kernel samples need from the running boot; see symbols/boot.h. */
#ifndef PEBSDUMP_CMD_KEEP_KERNEL_H
#define PEBSDUMP_CMD_KEEP_KERNEL_H

#include "libpebs/reader.h"
#include "util/hash.h"

/* @ips is a set of plain keys.  It gets the address of @item, if that is in the kernel. */
void kernel_note_sample(struct hash *ips, const struct item *item);

/* Write to @fd what the samples at @ips need.  Returns false, having said why. */
bool kernel_keep(int fd, const struct hash *ips);

#endif /* PEBSDUMP_CMD_KEEP_KERNEL_H */
