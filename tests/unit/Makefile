# SPDX-License-Identifier: GPL-2.0
#
# Builds one program for each group of tests; ./run runs them.

top	:= ../..
O	?= $(top)/build/unit
groups	:= verdicts layouts arch index properties probe events machines assign source raw

cflags	:= -std=gnu11 -O1 -g -Wall -Wextra -Werror -Wno-unused-parameter \
	   -fsanitize=address,undefined -fno-sanitize-recover=all \
	   -I$(top)/include/uapi -I$(top)/lib $(CFLAGS)
shared	:= $(patsubst $(top)/%.c,$(O)/%.o,$(wildcard $(top)/lib/*.c)) $(O)/buffer.o

all: $(addprefix $(O)/,$(groups))

$(addprefix $(O)/,$(groups)): %: %.o $(shared)
	$(CC) $(cflags) $(LDFLAGS) -o $@ $^ -lcmocka

$(O)/lib/%.o: $(top)/lib/%.c Makefile | $(O)/lib
	$(CC) $(cflags) -MMD -MP -c -o $@ $<

$(O)/%.o: %.c Makefile | $(O)/lib
	$(CC) $(cflags) -MMD -MP -c -o $@ $<

$(O)/lib:
	mkdir -p $@

list:
	@echo $(groups)

.PHONY: all list

-include $(wildcard $(O)/*.d $(O)/lib/*.d)
