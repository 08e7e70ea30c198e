// SPDX-License-Identifier: GPL-2.0
/* Choosing the samples that a page keeps whole. */
#include "tables/cube.h"

/* A point takes at most some 40 bytes of a page. */
#define POINT_LIMIT	100000

/* A hash stands in for a random number, so that runs repeat. */
static bool is_chosen(const struct quota *quota, u64 serial)
{
	return hash_mix(hash_mix(serial, 1), 1) >> 32 >= quota->odds_against;
}

/*
 * Drop a quarter of the points of each event that has at least half of an even
 * share.  Those events have at least half of the points, so this frees an eighth.
 */
static noinline void thin(struct points *points)
{
	size_t nr_events = 0, nr = 0;

	for (size_t i = 0; i < points->nr_quotas; i++)
		nr_events += !!points->quotas[i].nr_points;
	for (size_t i = 0; i < points->nr_quotas; i++) {
		struct quota *quota = &points->quotas[i];

		if (2 * nr_events * quota->nr_points >= POINT_LIMIT)
			quota->odds_against += (U32_MAX - quota->odds_against) / 4;
		quota->nr_points = 0;
	}
	for (size_t i = 0; i < points->nr; i++) {
		const struct point *point = &points->list[i];
		struct quota *quota = &points->quotas[point->subject.event];

		if (is_chosen(quota, point->serial)) {
			points->list[nr++] = *point;
			quota->nr_points++;
		}
	}
	points->nr = nr;
}

static struct quota *quota_of(struct points *points, u32 event)
{
	if (unlikely(event >= points->nr_quotas)) {
		points->quotas = ereallocarray(points->quotas, event + 1, sizeof(*points->quotas));
		while (points->nr_quotas <= event)
			points->quotas[points->nr_quotas++] = (struct quota){};
	}
	return &points->quotas[event];
}

void points_add(struct points *points, const struct access *access)
{
	struct quota *quota = quota_of(points, access->subject.event);
	u64 serial = points->nr_seen++;

	if (unlikely(!points->list))
		points->list = ereallocarray(NULL, POINT_LIMIT, sizeof(*points->list));
	time_range_add(&points->times, access->time);
	while (unlikely(points->nr == POINT_LIMIT))
		thin(points);
	if (!is_chosen(quota, serial))
		return;
	quota->nr_points++;
	points->list[points->nr++] = (struct point){
		access->subject, access->time, access->period, access->latency, serial
	};
}

void points_free(struct points *points)
{
	free(points->list);
	free(points->quotas);
	*points = (struct points){};
}
