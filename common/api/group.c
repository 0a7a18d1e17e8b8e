/* Jobs that share one follow-up. */
#include "api/handle.h"
#include "job/feature.h"
#include "job/names.h"

#include <errno.h>
#include <sys/random.h>

errand_status errand_group_open(errand *e, const char *then_queue, errand_group **out) {
    errand_status status = handle_check(e);
    if (status || (status = feature_require(e->backend, FEATURE_GROUP, "a follow-up job")) ||
        (status = name_check("queue", then_queue)))
        return status;
    if (!out)
        return errand_fail(ERRAND_INVALID, "errand_group_open() needs somewhere to put the group");
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        return errand_fail(ERRAND_UNAVAILABLE, "no random numbers: %s", g_strerror(errno));
    *out = g_new0(errand_group, 1);
    (*out)->id = (int64_t)(random >> 1 | 1);
    g_strlcpy((*out)->then_queue, then_queue, sizeof(*out)->then_queue);
    return ERRAND_OK;
}

errand_status errand_group_close(errand *e, errand_group *group) {
    errand_status status = handle_check(e);
    if (!status && group && !(status = e->backend->ops->close_group(e->backend, group, true)))
        g_free(group);
    return status;
}

void errand_group_abandon(errand *e, errand_group *group) {
    if (!handle_check(e) && group)
        e->backend->ops->close_group(e->backend, group, false);
    g_free(group);
}
