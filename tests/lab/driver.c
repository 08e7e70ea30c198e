// SPDX-License-Identifier: GPL-2.0

#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "driver.h"

static unsigned int pmu_type;

void move_to(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "cannot run on CPU %d", cpu);
}

void enter(const char *pmu, int cpu)
{
	char path[128];
	FILE *file;

	move_to(cpu);
	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type", pmu);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%u", &pmu_type) != 1)
		err(1, "%s", path);
	fclose(file);
}

int open_on_pmu(struct perf_event_attr attr, int leader)
{
	int fd;

	attr.size = sizeof(attr);
	attr.type = pmu_type;
	attr.disabled = leader < 0;
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);
	if (fd < 0)
		err(1, "cannot open event %#llx", attr.config);
	return fd;
}

struct perf_event_mmap_page *map_ring(int fd)
{
	void *ring = mmap(NULL, 4096 + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED)
		err(1, "cannot map the ring");
	return ring;
}

void run_counted(int fd, void (*loop)(unsigned long), unsigned long rounds)
{
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	loop(rounds);
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
}
