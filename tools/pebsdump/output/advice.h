/* SPDX-License-Identifier: GPL-2.0 */
/* The words that text and the page put around advice. */
#ifndef PEBSDUMP_OUTPUT_ADVICE_H
#define PEBSDUMP_OUTPUT_ADVICE_H

#include "advice/advice.h"

/* All are for free().  The data and the code are NULL if nothing is known of them. */
char *advice_share_words(const struct profile *profile, const struct advice *advice);
char *advice_data_words(const struct advice *advice);
char *advice_code_words(const struct advice *advice);
char *costliest_sentence(const struct profile *profile, const struct costliest *costliest);

/* Take the next line of a listing.  Returns false at its end. */
bool listing_next(const char **rest, struct name *line);

/* Take the indentation off such a line, as tabs in names are not shown as they are. */
size_t listing_take_tabs(struct name *line);

#endif /* PEBSDUMP_OUTPUT_ADVICE_H */
