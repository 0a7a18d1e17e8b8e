#include "cli/log.h"

#include "text/format.h"
#include "text/parse.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum log_format { LOG_TEXT, LOG_JSON };

static const char *const level_names[] = {"debug", "info", "warning", "error", NULL};
static const char *const format_names[] = {"text", "json", NULL};

static int chosen_level = ERRAND_LEVEL_INFO;
static int chosen_format = LOG_TEXT;

errand_status log_configure(const char *level, const char *format) {
    if (format && parse_choice("log format", format, format_names, &chosen_format) != ERRAND_OK)
        return ERRAND_INVALID;
    return level ? parse_choice("log level", level, level_names, &chosen_level) : ERRAND_OK;
}

errand_level log_level(void) {
    return chosen_level;
}

static void append_safe(GString *line, const char *label, const char *text) {
    if (!text || !*text)
        return;
    g_autofree char *safe = format_safe(text, -1, 0);
    g_string_append_printf(line, "%s%s", label, safe);
}

static void append_text(GString *line, const char *time, const errand_event *event) {
    g_string_append_printf(line, "%s %-7s %s", time, level_names[event->level], event->name);
    append_safe(line, " handler=", event->handler);
    append_safe(line, " id=", event->id);
    if (event->attempt > 0)
        g_string_append_printf(line, " attempt=%d", event->attempt);
    append_safe(line, " traceparent=", event->traceparent);
    append_safe(line, ": ", event->message);
}

static void append_member(GString *line, const char *name, const char *text) {
    if (!text)
        return;
    g_string_append_printf(line, ",\"%s\":", name);
    format_json_string(line, text, -1);
}

static void append_json(GString *line, const char *time, const errand_event *event) {
    g_string_append_printf(line, "{\"time\":\"%s\"", time);
    append_member(line, "level", level_names[event->level]);
    append_member(line, "event", event->name);
    append_member(line, "handler", event->handler);
    append_member(line, "id", event->id);
    if (event->attempt > 0)
        g_string_append_printf(line, ",\"attempt\":%d", event->attempt);
    append_member(line, "traceparent", event->traceparent);
    append_member(line, "message", event->message);
    g_string_append_c(line, '}');
}

/* Holding the lock keeps threads from mixing their lines. A pipe that says it has room takes
 * PIPE_BUF bytes without blocking. Returns false if it had no room for `patience_ms`, unless that
 * is -1. */
static bool write_line(const GString *line, int patience_ms) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (TEMP_FAILURE_RETRY(poll(&output, 1, patience_ms)) == 0)
        return false;
    struct timespec until = {.tv_sec = time(NULL) + 2};
    if (patience_ms < 0 ? pthread_mutex_lock(&lock) : pthread_mutex_timedlock(&lock, &until))
        return false;
    size_t written = 0;
    while (written < line->len && TEMP_FAILURE_RETRY(poll(&output, 1, patience_ms)) > 0) {
        ssize_t size =
            write(STDERR_FILENO, line->str + written, MIN(line->len - written, PIPE_BUF));
        if (size < 0 && errno != EINTR && errno != EAGAIN)
            break;
        written += MAX(size, 0);
    }
    pthread_mutex_unlock(&lock);
    return written == line->len;
}

static GString *line_create(const errand_event *event) {
    g_autofree char *time = format_time(g_get_real_time() / 1000);
    GString *line = g_string_new(NULL);
    (chosen_format == LOG_JSON ? append_json : append_text)(line, time, event);
    return g_string_append_c(line, '\n');
}

/* The library calls this on a thread that holds up nothing, so it may wait for a slow reader. */
void log_event(const errand_event *event, void *context) {
    (void)context;
    if (event->level < log_level())
        return;
    g_autoptr(GString) line = line_create(event);
    write_line(line, -1);
}

/* The program's own threads have work to do, so they give up on a log that nobody reads. */
static void write_own_line(const GString *line) {
    enum { PATIENCE_MS = 2000 };
    static atomic_bool is_unread;
    is_unread = !write_line(line, is_unread ? 0 : PATIENCE_MS);
}

void log_message(errand_level level, const char *name, const char *format, ...) {
    if (level < log_level())
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) line =
        line_create(&(errand_event){.level = level, .name = name, .message = message});
    write_own_line(line);
}

void log_failure(const char *message) {
    if (chosen_format == LOG_JSON) {
        log_message(ERRAND_LEVEL_ERROR, "error", "%s", message);
        return;
    }
    g_autofree char *safe = format_safe(message, -1, 0);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s: %s\n", g_get_prgname(), safe);
    write_own_line(line);
}
