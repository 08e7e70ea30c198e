# SPDX-License-Identifier: GPL-2.0
i386_softmmu_ss.add(files(
  'buffer.c',
  'cache.c',
  'control.c',
  'count.c',
  'cpuid.c',
  'events.c',
  'fault.c',
  'machine.c',
  'memory.c',
  'msr.c',
  'pebs.c',
  'pmi.c',
  'prefetcher.c',
  'profiles.c',
  'record.c',
))
