#include "handlers/child/excerpt.h"

#include "job/error.h"

#include <errand/job.h>

#include <string.h>

/* Each end is as long as a whole error, so shortening always takes out the place where they meet.
 */
enum { END_SIZE = ERRAND_ERROR_MAX };

void excerpt_add(GString *excerpt, const char *bytes, size_t size) {
    size_t head = MIN(size, END_SIZE), tail = MIN(size - head, END_SIZE);
    g_string_append_len(excerpt, bytes, (gssize)head);
    g_string_append_len(excerpt, bytes + size - tail, (gssize)tail);
    if (excerpt->len > 2 * END_SIZE)
        g_string_erase(excerpt, END_SIZE, (gssize)excerpt->len - 2 * END_SIZE);
}

char *excerpt_text(const GString *excerpt, size_t limit) {
    g_autofree char *text = g_strstrip(g_utf8_make_valid(excerpt->str, (gssize)excerpt->len));
    return error_shorten(text, strlen(text), limit);
}
