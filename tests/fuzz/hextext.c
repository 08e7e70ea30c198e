// SPDX-License-Identifier: GPL-2.0
/* Pasted hex dumps. */
#include <stdlib.h>

#include "fuzz.h"

static u8 *decode(const u8 *data, size_t size, enum input_form form,
		  size_t *nr_bytes)
{
	struct problems problems = {};

	return hextext_decode(data, size, form, &problems, nr_bytes);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	size_t nr_guessed, nr_told;
	u8 *guessed = decode(data, size, INPUT_AUTO, &nr_guessed);
	u8 *told = decode(data, size, INPUT_WORDS, &nr_told);

	hextext_detect(data, size);
	/* The order of the bytes cannot change how many there are. */
	if (guessed && (!told || nr_guessed != nr_told))
		abort();
	free(guessed);
	free(told);
	return 0;
}
