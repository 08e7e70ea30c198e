/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SLOW_PAGES_H
#define SLOW_PAGES_H

#include <linux/types.h>

struct page_key {
	__u64	pid;
	__u64	page;
};

#endif /* SLOW_PAGES_H */
