/* SPDX-License-Identifier: GPL-2.0 */
/* What the fuzz targets share. */
#ifndef PEBS_FUZZ_H
#define PEBS_FUZZ_H

#include "cmd/command.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

const char *fuzz_file(const u8 *data, size_t size);
void fuzz_command(struct options *options, u8 choice, const u8 *data,
		  size_t size);

#endif /* PEBS_FUZZ_H */
