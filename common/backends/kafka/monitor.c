#include "backends/kafka/monitor.h"

#include "job/thread.h"

void monitor_enter(struct monitor *monitor) {
    pthread_mutex_lock(&monitor->mutex);
}

void monitor_leave(struct monitor *monitor) {
    pthread_mutex_unlock(&monitor->mutex);
}

void monitor_notify(struct monitor *monitor) {
    pthread_cond_broadcast(&monitor->changed);
}

bool monitor_wait(struct monitor *monitor, int64_t deadline_ms) {
    return cond_wait_until(&monitor->changed, &monitor->mutex, deadline_ms);
}
