# SPDX-License-Identifier: GPL-2.0

OUTPUT ?= .
top := ../..
lib := ../selftests/lib

CFLAGS ?= -O2 -g
override CFLAGS += -Wall -Wextra $(if $(WERROR),-Werror)
override CPPFLAGS += -D_GNU_SOURCE -I$(top)/include/uapi -I$(top)/lab -I$(lib)

sources := measure.c $(addprefix $(lib)/,check.c cpu.c event.c machine.c work.c)

$(OUTPUT)/measure: $(sources) $(wildcard $(lib)/*.h)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -static -o $@ $(sources)

clean:
	$(RM) $(OUTPUT)/measure

.PHONY: clean
