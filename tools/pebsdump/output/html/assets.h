/* SPDX-License-Identifier: GPL-2.0 */
/* The files in assets/, as strings.  "embed" makes them at build time. */
#ifndef PEBSDUMP_ASSETS_H
#define PEBSDUMP_ASSETS_H

extern const unsigned char html_template[], html_style[], html_script[], html_script_hash[];

#endif /* PEBSDUMP_ASSETS_H */
