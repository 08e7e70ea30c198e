# SPDX-License-Identifier: GPL-2.0
#
# For the lab. On the host, test_library.py builds against an installed copy.

OUTPUT ?= .
CFLAGS ?= -O2 -g

libpebs := ../../../tools/libpebs

$(OUTPUT)/libpebs-live: live.c $(libpebs)/build/libpebs.a
	$(CC) $(CFLAGS) -Wall -Wextra $(if $(WERROR),-Werror) -I$(libpebs) -o $@ $^ -lzstd

$(libpebs)/build/libpebs.a: FORCE
	$(MAKE) -C $(libpebs) O=

.PHONY: FORCE
