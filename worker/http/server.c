#include "http/server.h"

#include "cli/log.h"
#include "http/guard.h"
#include "http/listener.h"
#include "http/routes.h"

enum {
    FLUSH_MS = 2000,
    /* Of a body that is refused. A client that is cut off while it sends may miss the answer. */
    DISCARD_BYTES_MAX = 2 * BATCH_BYTES_MAX,
};

struct server {
    struct service service;
    struct listener listener;
    struct MHD_Daemon *daemon;
};

static void check_size(struct exchange *exchange, size_t size) {
    if (exchange->answered || size <= exchange->route->body_max)
        return;
    if (exchange->route->body_max == 0)
        exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST,
                        "this path takes no body; its parameters go in the URL, after a ?");
    else
        exchange_refuse(exchange, MHD_HTTP_CONTENT_TOO_LARGE,
                        "the body is over this path's limit of %zu bytes",
                        exchange->route->body_max);
}

static enum MHD_Result queue_answer(struct exchange *exchange) {
    return MHD_queue_response(exchange->connection, exchange->code, exchange->response);
}

static enum MHD_Result on_headers(struct exchange *exchange, const char *method, const char *path) {
    const char *length = exchange_header(exchange, "Content-Length");
    size_t size = length ? g_ascii_strtoull(length, NULL, 10) : 0;
    route_admit(exchange, method, path);
    check_size(exchange, size);
    if (exchange->answered && (size > DISCARD_BYTES_MAX || exchange_header(exchange, "Expect")))
        return queue_answer(exchange);
    return MHD_YES;
}

static enum MHD_Result on_body(struct exchange *exchange, const char *bytes, size_t size) {
    struct service *service = exchange->service;
    exchange->received += size;
    check_size(exchange, exchange->received);
    if (!exchange->answered && service->buffered_bytes + size > BUFFERED_BYTES_MAX)
        exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "too much is being sent at once");
    if (exchange->answered)
        return exchange->received > DISCARD_BYTES_MAX ? MHD_NO : MHD_YES;
    service->buffered_bytes += size;
    g_string_append_len(exchange->body, bytes, (gssize)size);
    return MHD_YES;
}

/* Called for the headers, for each piece of the body, at its end, and again after a resume. */
static enum MHD_Result on_request(void *service, struct MHD_Connection *connection,
                                  const char *path, const char *method,
                                  G_GNUC_UNUSED const char *version, const char *bytes,
                                  size_t *size, void **state) {
    struct exchange *exchange = *state;
    if (!exchange) {
        *state = exchange_create(service, connection);
        return on_headers(*state, method, path);
    }
    if (*size > 0) {
        size_t taken = *size;
        *size = 0;
        return on_body(exchange, bytes, taken);
    }
    if (!exchange->answered) {
        route_serve(exchange);
        if (exchange->suspended)
            return MHD_YES;
    }
    return queue_answer(exchange);
}

static void on_completed(G_GNUC_UNUSED void *context,
                         G_GNUC_UNUSED struct MHD_Connection *connection, void **state,
                         G_GNUC_UNUSED enum MHD_RequestTerminationCode reason) {
    exchange_destroy(g_steal_pointer(state));
}

errand_status server_create(const errand_config *config, const char *address, char **hosts,
                            struct server **out) {
    struct listener listener;
    errand_status status = listener_init(&listener, address);
    if (status != ERRAND_OK)
        return status;
    struct server *server = g_new0(struct server, 1);
    server->listener = listener;
    status = service_init(&server->service, config, listener.host, hosts);
    if (status == ERRAND_OK)
        *out = server;
    else
        server_destroy(server);
    return status;
}

static void announce_token(const struct server *server) {
    g_autofree char *token = guard_take_generated_token(server->service.guard);
    if (token)
        log_message(ERRAND_LEVEL_WARNING, "http",
                    "ERRAND_HTTP_TOKEN is not set, so until this worker stops the token is %s",
                    token);
}

static void announce(const struct server *server) {
    announce_token(server);
    if (!server->listener.loopback)
        log_message(ERRAND_LEVEL_WARNING, "http",
                    "other machines can connect, and the token travels unencrypted");
    log_message(ERRAND_LEVEL_INFO, "http", "listening on %s", server->listener.url);
}

errand_status server_start(struct server *server, errand *e) {
    server->service.errand = e;
    json_object_seed(0); /* before threads share it */
    /* Not epoll, where every suspend and every resume costs a system call. */
    server->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request,
        &server->service, MHD_OPTION_LISTEN_SOCKET, server->listener.fd,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTIONS_MAX, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL, MHD_OPTION_END);
    server->listener.fd = -1; /* the daemon closes it */
    if (!server->daemon)
        return errand_fail(ERRAND_UNAVAILABLE, "cannot start the HTTP server");
    announce(server);
    return ERRAND_OK;
}

errand_status server_set_config(struct server *server, const errand_config *config) {
    errand_status status = service_set_config(&server->service, config);
    if (status == ERRAND_OK)
        announce_token(server);
    return status;
}

errand_status server_drain(struct server *server) {
    return service_drain(&server->service);
}

/* Stopping with a connection suspended would abort, and answers on their way would be lost. */
static void stop_daemon(struct server *server) {
    const struct service *service = &server->service;
    for (int ms = 0; service->suspended || (service->open && ms < FLUSH_MS); ms++)
        g_usleep(1000);
    MHD_stop_daemon(server->daemon);
}

void server_destroy(struct server *server) {
    if (!server)
        return;
    if (server->daemon)
        stop_daemon(server);
    service_finish(&server->service);
    listener_finish(&server->listener);
    g_free(server);
}
