#include "http/exchange.h"

#include "http/routes.h"

#include <stdlib.h>
#include <string.h>

struct exchange *exchange_create(struct service *service, struct MHD_Connection *connection) {
    struct exchange *exchange = g_new(struct exchange, 1);
    *exchange = (struct exchange){
        .service = service,
        .connection = connection,
        .body = g_string_new(NULL),
    };
    service->open++;
    return exchange;
}

void exchange_destroy(struct exchange *exchange) {
    if (!exchange)
        return;
    exchange->service->buffered_bytes -= exchange->body->len;
    exchange->service->open--;
    if (exchange->response)
        MHD_destroy_response(exchange->response);
    g_string_free(exchange->body, true);
    g_free(exchange->traceparent);
    g_free(exchange->tracestate);
    g_free(exchange->name);
    g_free(exchange);
}

const char *exchange_header(const struct exchange *exchange, const char *name) {
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

struct header_list {
    const char *name;
    GString *values;
};

static enum MHD_Result on_header(void *context, G_GNUC_UNUSED enum MHD_ValueKind kind,
                                 const char *name, const char *value) {
    struct header_list *list = context;
    if (value && g_ascii_strcasecmp(name, list->name) == 0)
        list->values = list->values ? g_string_append(g_string_append_c(list->values, ','), value)
                                    : g_string_new(value);
    return MHD_YES;
}

char *exchange_header_list(const struct exchange *exchange, const char *name) {
    struct header_list list = {.name = name};
    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, on_header, &list);
    return list.values ? g_string_free(list.values, false) : NULL;
}

void exchange_suspend(struct exchange *exchange) {
    exchange->suspended = true;
    exchange->service->suspended++;
    MHD_suspend_connection(exchange->connection);
}

static void add_headers(const struct exchange *exchange, const char *type) {
    struct MHD_Response *response = exchange->response;
    MHD_add_response_header(response, "Content-Type", type);
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (g_str_has_prefix(type, "text/html"))
        MHD_add_response_header(response, "Content-Security-Policy",
                                "default-src 'none'; script-src 'self'; style-src 'self'; "
                                "img-src 'self'; connect-src 'self'; base-uri 'none'; "
                                "form-action 'none'; frame-ancestors 'none'; "
                                "require-trusted-types-for 'script'; trusted-types 'none'");
    if (exchange->code == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, "WWW-Authenticate", "Basic realm=\"errand\"");
    if (exchange->code == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, "Allow", exchange->route->method);
    if (exchange->code == MHD_HTTP_SERVICE_UNAVAILABLE)
        MHD_add_response_header(response, "Retry-After", "1");
}

void exchange_send(struct exchange *exchange, unsigned code, const char *type, const char *bytes,
                   size_t size) {
    exchange->answered = true;
    exchange->code = code;
    exchange->response =
        MHD_create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_MUST_COPY);
    if (exchange->response)
        add_headers(exchange, type);
    if (!exchange->suspended)
        return;
    struct service *service = exchange->service;
    MHD_resume_connection(exchange->connection);
    service->suspended--;
}

void exchange_send_json(struct exchange *exchange, unsigned code, json_t *value) {
    char *text = value_dump(value);
    json_decref(value);
    size_t size = strlen(text);
    text[size] = '\n';
    exchange_send(exchange, code, "application/json", text, size + 1);
    free(text);
}

void exchange_refuse(struct exchange *exchange, unsigned code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    exchange_send_json(exchange, code, json_pack("{s:o}", "error", value_text(message)));
}

unsigned http_code_for(errand_status status) {
    switch (status) {
    case ERRAND_INVALID:
        return MHD_HTTP_BAD_REQUEST;
    case ERRAND_NOT_FOUND:
        return MHD_HTTP_NOT_FOUND;
    case ERRAND_FAILED:
        return MHD_HTTP_CONFLICT;
    case ERRAND_TOO_LARGE:
        return MHD_HTTP_CONTENT_TOO_LARGE;
    case ERRAND_UNSUPPORTED:
        return MHD_HTTP_UNPROCESSABLE_CONTENT;
    default:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    }
}

void exchange_fail(struct exchange *exchange, errand_status status) {
    exchange_refuse(exchange, http_code_for(status), "%s", errand_last_error());
}
