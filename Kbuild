# SPDX-License-Identifier: GPL-2.0

obj-m := pebs.o

pebs-y := $(addprefix kmod/, main.o mode.o pebs.o event.o group.o limit.o sysfs.o \
	    hooks.o power.o ds.o arch_pebs.o resident.o stats.o log.o machine.o) \
	  $(addprefix kmod/shared/, backend.o reserve.o cpu.o probe.o pair.o \
	    threshold.o loan.o turn.o wake.o lease.o shape.o host.o) \
	  $(addprefix kmod/exclusive/, backend.o reserve.o nmi.o schedule.o cpu.o \
	    counter.o map.o) \
	  $(addprefix kmod/drain/, drain.o mixed.o deliver.o sample.o raw.o phys.o \
	    callchain.o branch.o program.o signal.o count.o rate.o batch.o account.o \
	    budget.o timer.o) \
	  $(addprefix lib/, index.o walk.o record.o arch.o source.o cpu.o models.o \
	    events.o event_tables.o assign.o)

ccflags-y := -I$(src)/include/uapi -I$(src)/kmod -I$(obj)/kmod \
	     -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
CFLAGS_kmod/main.o := -DPEBS_VERSION='"$(shell cat $(src)/VERSION)"'

# Distributions backport, so kmod/compat.h asks the headers, not the version.
quiet_cmd_features = PROBE   $@
      cmd_features = $(CONFIG_SHELL) $< $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) \
		     -include $(srctree)/include/linux/compiler_types.h \
		     $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) -DMODULE \
		     -DKBUILD_MODNAME='"pebs"' -DKERNEL=$(KERNELRELEASE) > $@

$(obj)/kmod/features.h: $(src)/kmod/features.sh FORCE
	$(call if_changed,features)

$(addprefix $(obj)/, $(filter kmod/%, $(pebs-y))): $(obj)/kmod/features.h

targets += kmod/features.h
clean-files += kmod/features.h
