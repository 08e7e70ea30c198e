# SPDX-License-Identifier: GPL-2.0

OUTPUT ?= .

CFLAGS ?= -O2 -g
override CFLAGS += -Wall -Wextra $(if $(WERROR),-Werror) -pthread
override CPPFLAGS += -I../include/uapi

programs := $(addprefix $(OUTPUT)/,hot_pages wordcount counters)

all: $(programs)

$(programs): $(OUTPUT)/%: %.c ../include/uapi/linux/pebs.h
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $<

clean:
	$(RM) $(programs)

.PHONY: all clean
