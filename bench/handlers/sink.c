/* An HTTP server on loopback that counts requests. It prints its port, and at the end of its input
 * the count. */
#include <arpa/inet.h>
#include <err.h>
#include <microhttpd.h>
#include <stdio.h>

static long requests;

static enum MHD_Result answer(void *empty, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *body,
                              size_t *body_size, void **state) {
    (void)url, (void)method, (void)version, (void)body;
    if (!*state || *body_size) {
        *state = connection;
        *body_size = 0;
        return MHD_YES;
    }
    requests++;
    return MHD_queue_response(connection, MHD_HTTP_OK, empty);
}

int main(void) {
    struct sockaddr_in loopback = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct MHD_Response *empty = MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT);
    struct MHD_Daemon *server = MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD, 0, NULL, NULL,
                                                 answer, empty, MHD_OPTION_CONNECTION_LIMIT, 4096U,
                                                 MHD_OPTION_SOCK_ADDR, &loopback, MHD_OPTION_END);
    if (!server)
        errx(1, "cannot listen");
    setlinebuf(stdout);
    printf("{\"port\": %d}\n", MHD_get_daemon_info(server, MHD_DAEMON_INFO_BIND_PORT)->port);
    while (getchar() != EOF)
        ;
    MHD_stop_daemon(server);
    MHD_destroy_response(empty);
    printf("{\"requests\": %ld}\n", requests);
    return 0;
}
