/* One of libcurl's multi handles, driven by the loop. It keeps the connections of its transfers. */
#pragma once

#include "loop/loop.h"

#include <curl/curl.h>

struct multi {
    CURLM *handle;
    struct loop *loop;
    void (*on_done)(CURL *easy, CURLcode code);
    GHashTable *sockets; /* by descriptor */

    /* libcurl asks for its time at once for each new transfer. Those share one chore. */
    struct timer timer;
    struct chore now;
};

/* NULL if libcurl cannot make one. */
struct multi *multi_create(struct loop *loop, long connections, void (*on_done)(CURL *, CURLcode));
/* For an easy handle that will be used with this one alone. */
void multi_prepare(struct multi *multi, CURL *easy);
/* Takes a struct multi that has no transfer. */
void multi_destroy(void *pointer);
