# SPDX-License-Identifier: GPL-2.0

OUTPUT ?= .

CFLAGS ?= -O2 -g
override CFLAGS += -Wall -Wextra $(if $(WERROR),-Werror)
override CPPFLAGS += -I../include/uapi

$(OUTPUT)/hot_pages: hot_pages.c ../include/uapi/linux/pebs.h
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $<

clean:
	$(RM) $(OUTPUT)/hot_pages

.PHONY: clean
