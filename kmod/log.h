/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PEBS_LOG_H
#define PEBS_LOG_H

int pebs_refuse_with(int err, const char *why, const char *more);

static inline int pebs_refuse(int err, const char *why)
{
	return pebs_refuse_with(err, why, "");
}

#endif /* PEBS_LOG_H */
