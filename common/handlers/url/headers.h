/* The headers of a call to a URL. */
#pragma once

#include "job/runner.h"
#include "job/settings.h"

#include <curl/curl.h>

/* libcurl only reads the list, so it is built here in one piece. Free it with g_free(). */
struct curl_slist *headers_create(const struct handler_settings *handler, const struct call *call,
                                  const char *body, size_t size);
