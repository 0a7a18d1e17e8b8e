#include "handlers/url/response.h"

#include "job/error.h"
#include "job/job.h"
#include "text/format.h"

#include <string.h>

#define BLANK "..."

enum {
    QUOTED_MAX = 1000,
    SEARCHED_MAX = 64 << 10, /* far more than is quoted, so that no secret is cut in two there */
    HTTP_TOO_MANY_REQUESTS = 429,
};

static void add_words(struct secrets *secrets, const char *text, const char *separators) {
    g_auto(GStrv) words = g_strsplit_set(text, separators, -1);
    for (char **word = words; *word; word++)
        if (strlen(*word) > strlen(BLANK))
            g_ptr_array_add(secrets->words, g_strdup(*word));
}

static char *part_of(CURLU *url, CURLUPart part) {
    char *text = NULL;
    curl_url_get(url, part, &text, 0);
    char *copy = g_strdup(text);
    curl_free(text);
    return copy;
}

errand_status secrets_init(struct secrets *secrets, const struct handler_settings *handler) {
    CURLU *url = curl_url();
    CURLUcode code = curl_url_set(url, CURLUPART_URL, handler->url, 0);
    g_autofree char *scheme = part_of(url, CURLUPART_SCHEME), *user = part_of(url, CURLUPART_USER);
    g_autofree char *path = part_of(url, CURLUPART_PATH), *query = part_of(url, CURLUPART_QUERY);
    curl_url_cleanup(url);
    *secrets = (struct secrets){g_ptr_array_new_with_free_func(g_free), user || query};
    if (code || (g_strcmp0(scheme, "http") != 0 && g_strcmp0(scheme, "https") != 0))
        return errand_fail(ERRAND_INVALID,
                           "the url must be a valid http:// or https:// address%s%s",
                           code ? ": " : "", code ? curl_url_strerror(code) : "");
    /* In pieces, since JSON and HTML escape some of these characters. */
    for (char **header = handler->headers; header && *header; header++)
        add_words(secrets, strpbrk(*header, ":;") + 1, " \t,;=/+&\"'<>\\");
    add_words(secrets, path, "/");
    return ERRAND_OK;
}

void secrets_finish(struct secrets *secrets) {
    g_ptr_array_unref(secrets->words);
}

static char *quote(const struct secrets *secrets, const GString *body) {
    g_autofree char *ends = error_shorten(body->str, body->len, SEARCHED_MAX);
    g_autoptr(GString) text = g_string_new(g_strstrip(ends));
    for (guint i = 0; i < secrets->words->len; i++)
        g_string_replace(text, secrets->words->pdata[i], BLANK, 0);
    g_autofree char *shortened = error_shorten(text->str, text->len, QUOTED_MAX);
    g_auto(GStrv) lines = g_strsplit(shortened, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *raw = *line;
        *line = format_safe(g_strchomp(g_strdelimit(raw, "\t", ' ')), -1, 0);
    }
    return g_strjoinv("\n", lines);
}

char *response_describe(const struct secrets *secrets, long status, const GString *body) {
    g_autofree char *quoted = secrets->hides_bodies ? g_strdup("") : quote(secrets, body);
    return g_strdup_printf("HTTP %ld%s%s", status, *quoted ? ": " : "", quoted);
}

/* These say that the endpoint has moved, is half deployed, is overloaded or lacks the right
 * credentials. None of that is the job's fault, and all of it passes. */
static bool is_about_the_endpoint(long status) {
    static const long statuses[] = {401, 402, 403, 404, 405, 407, 408, 421, 423, 425, 426, 429};
    for (size_t i = 0; i < G_N_ELEMENTS(statuses); i++)
        if (status == statuses[i])
            return true;
    return status / 100 != 4;
}

void response_fail_job(const struct request *request, errand_job *job, const char *error) {
    if (request->status == HTTP_TOO_MANY_REQUESTS && request->retry_after_ms > 0) {
        errand_job_postpone(job, request->retry_after_ms);
    } else if (is_about_the_endpoint(request->status)) {
        errand_job_retry(job, "%s", error);
        job->attempt.postponed_ms = request->retry_after_ms;
    } else {
        errand_job_give_up(job, "%s", error);
    }
}
