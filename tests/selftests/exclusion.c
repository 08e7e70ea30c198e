// SPDX-License-Identifier: GPL-2.0
/*
 * Why a pinned, exclusive event of the kernel's driver is no lock on the PMU,
 * and so why CPUs without a working reservation are refused. If this fails, the
 * kernel has changed, and those CPUs deserve another look. It needs no
 * module, so that it can run on them.
 */
#include "lib/event.h"
#include "lib/machine.h"
#include "lib/work.h"

static struct event pinned(bool exclusive)
{
	struct event event = event_on_pmu(native_pmu(), INSTRUCTIONS, 0, 0);

	event.attr.pinned = 1;
	event.attr.exclusive = exclusive;
	event_open(&event, -1, 0);
	return event;
}

/* A pinned event that has lost the PMU reads as empty. */
static bool has_the_pmu(const struct event *event)
{
	u64 words[2];

	work_loads(1000);
	return read(event->fd, words, sizeof(words)) == sizeof(words) && words[0];
}

static void exclusive_event_keeps_later_ones_out(void)
{
	struct event lock = pinned(true), later;

	event_enable(&lock);
	later = pinned(false);
	event_enable(&later);
	CHECK(has_the_pmu(&lock) && !has_the_pmu(&later));
	event_close(&later);
	event_close(&lock);
}

static void earlier_event_evicts_the_exclusive_one(void)
{
	struct event earlier = pinned(false), lock = pinned(true);

	event_enable(&lock);
	CHECK(has_the_pmu(&lock));
	event_enable(&earlier);
	CHECK(has_the_pmu(&earlier) && !has_the_pmu(&lock));
}

int main(void)
{
	pin_to(0);
	printf("KTAP version 1\n1..2\n");
	exclusive_event_keeps_later_ones_out();
	printf("ok 1 exclusive_event_keeps_later_ones_out\n");
	earlier_event_evicts_the_exclusive_one();
	printf("ok 2 earlier_event_evicts_the_exclusive_one\n");
	return KSFT_PASS;
}
