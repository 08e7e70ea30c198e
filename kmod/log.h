/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PEBS_LOG_H
#define PEBS_LOG_H

int pebs_refuse(int err, const char *why);

#endif /* PEBS_LOG_H */
