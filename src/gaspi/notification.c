/* The receiving end of notifications. */
#include "gaspi/health.h"
#include "gaspi/profiling.h"
#include "gaspi/progress.h"
#include "gaspi/segment.h"

struct search {
	const struct segment *segment;
	atomic_uint *notifications;
	gaspi_notification_id_t first, end;
	gaspi_notification_id_t *found;
	unsigned int losses_to_bear;
};

static gaspi_return_t find_range(struct search *search, gaspi_number_t count)
{
	const struct segment *segment = search->segment;

	if (!engine.running)
		return GASPI_ERR_NOINIT;
	if (!segment)
		return GASPI_ERR_INV_SEG;
	if (search->first >= segment->description.notifications)
		return GASPI_ERR_INV_NOTIF_ID;
	if (count > segment->description.notifications - search->first)
		return GASPI_ERR_INV_NUM;
	search->notifications = segment->board->notifications;
	search->end = search->first + count;
	return GASPI_SUCCESS;
}

static gaspi_return_t has_found(void *argument)
{
	const struct search *search = argument;
	atomic_uint *notifications = search->notifications;

	for (gaspi_notification_id_t id = search->first, end = search->end;
	     id < end; id++) {
		if (notifications[id]) {
			*search->found = id;
			return GASPI_SUCCESS;
		}
	}
	if (segment_is_going(search->segment))
		return GASPI_ERR_INV_SEG;
	return health_check_wait(search->losses_to_bear);
}

gaspi_return_t pgaspi_notify_waitsome(gaspi_segment_id_t segment,
				      gaspi_notification_id_t first,
				      gaspi_number_t count,
				      gaspi_notification_id_t *found,
				      gaspi_timeout_t timeout)
{
	struct segment *watched = segment_watch(segment);
	struct search search = {
		.segment = watched,
		.first = first,
		.found = found,
		.losses_to_bear = health_losses_to_bear(timeout),
	};
	gaspi_return_t rc = find_range(&search, count);

	if (!rc)
		rc = check_output(found);
	if (!rc && count)
		rc = await(has_found, &search,
			   &(struct deadline){ timeout, 0 });
	segment_unwatch(watched);
	return rc;
}
PROFILED(notify_waitsome);

gaspi_return_t pgaspi_notify_reset(gaspi_segment_id_t segment,
				   gaspi_notification_id_t id,
				   gaspi_notification_t *value)
{
	struct search search = { .segment = segment_find(segment),
				 .first = id };
	gaspi_return_t rc = find_range(&search, 1);
	gaspi_notification_t old;

	if (rc)
		return rc;
	old = atomic_exchange(&search.notifications[id], 0);
	if (value)
		*value = old;
	return GASPI_SUCCESS;
}
PROFILED(notify_reset);
