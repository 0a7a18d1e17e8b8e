/* A shop whose request threads place orders, as ./errand.yaml says.
 *
 *     shop direct|handle|submit ORDERS PAUSE_US
 *
 * `direct` calls the handler in the request, `handle` runs it in this process, and `submit` leaves
 * it to a worker. Prints a line as each request returns: the order, the nanoseconds that it took,
 * and 1 if it was accepted. */
#include "job/clock.h"
#include "job/job.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { REQUEST_THREADS = 8 };

static errand *queue; /* NULL for `direct` */
static long orders, pause_us;
static atomic_long next_order;

static bool place(const char *order) {
    if (queue) {
        errand_request request = {.queue = "mail", .payload = order, .size = strlen(order)};
        return errand_submit(queue, &request, NULL) == ERRAND_OK;
    }
    errand_job *job = job_create(sizeof(errand_job), NULL,
                                 &(struct submitted){.payload = order, .size = strlen(order)});
    job->submitted.id = (errand_id){"-"};
    errand_outcome outcome = errand_plugin_handle(job, NULL);
    job_destroy(job);
    return outcome == ERRAND_DONE;
}

static void *serve_requests(G_GNUC_UNUSED void *unused) {
    for (long number; (number = next_order++) < orders;) {
        char order[64];
        snprintf(order, sizeof order, "{\"n\":%ld,\"do\":\"slow\"}", number);
        int64_t began_ns = clock_steady_ns();
        bool accepted = place(order);
        printf("%ld %lld %d\n", number, (long long)(clock_steady_ns() - began_ns), accepted);
        if (pause_us)
            usleep(pause_us);
    }
    return NULL;
}

static errand_status open_queue(void) {
    errand_config *config = errand_config_create();
    errand_status status = errand_config_load(config, "errand.yaml");
    if (!status)
        status = errand_open(config, &queue);
    errand_config_destroy(config);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    orders = strtol(argv[2], NULL, 10);
    pause_us = strtol(argv[3], NULL, 10);
    bool direct = strcmp(argv[1], "direct") == 0, handles = strcmp(argv[1], "handle") == 0;
    if (errand_plugin_open("mail", NULL) || (!direct && open_queue()) ||
        (handles &&
         (errand_register(queue, "mail", errand_plugin_handle, NULL) || errand_start(queue)))) {
        fprintf(stderr, "shop: %s\n", errand_last_error());
        return 1;
    }

    setlinebuf(stdout);
    pthread_t threads[REQUEST_THREADS];
    for (int i = 0; i < REQUEST_THREADS; i++)
        pthread_create(&threads[i], NULL, serve_requests, NULL);
    for (int i = 0; i < REQUEST_THREADS; i++)
        pthread_join(threads[i], NULL);
    for (;;)
        pause(); /* a shop stays open */
}
