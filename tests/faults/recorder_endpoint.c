/* The handler under test as a URL: `recorder-endpoint PORT` serves
 * http://127.0.0.1:PORT/WORKER_PID.
 *
 * While ./refuse exists it refuses connections, as a server does during a deploy, but answers the
 * requests that it has. It keeps the port meanwhile, so that no other program can get them. */
#include "recorder.h"

#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/socket.h>

enum { LOOK_MS = 10, REQUEST_SIZE = 4096, ID_SIZE = 64 };

static bool must_refuse(void) {
    return access("refuse", F_OK) == 0;
}

static bool is_readable(int socket, int wait_ms) {
    return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, wait_ms) > 0;
}

/* A worker sends nothing more until it has its answer, so this is the end of the stream. */
static bool has_hung_up(void *client) {
    return is_readable(*(int *)client, 0);
}

/* Returns the body, or NULL at the end of the stream. */
static const char *read_request(int client, char *request) {
    for (ssize_t size = 0, got;
         (got = read(client, request + size, REQUEST_SIZE - 1 - size)) > 0;) {
        request[size += got] = '\0';
        const char *gap = strstr(request, "\r\n\r\n");
        if (gap && (long)strlen(gap + 4) >= number_after(request, "Content-Length: "))
            return gap + 4;
    }
    return NULL;
}

static bool answer(int client) {
    char request[REQUEST_SIZE], id[ID_SIZE];
    const char *body = read_request(client, request);
    if (!body)
        return false;
    sscanf(after(request, "Errand-Job-Id: "), "%63s", id);
    bool succeeded = behave_in_isolation((struct run){
        .payload = body,
        .id = id,
        .worker = number_after(request, "POST /"),
        .attempt = number_after(request, "Errand-Attempt: "),
        .should_stop = has_hung_up,
        .context = &client,
    });
    const char *response = succeeded ? "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"
                                     : "HTTP/1.1 503 Unavailable\r\nContent-Length: 0\r\n\r\n";
    return send(client, response, strlen(response), MSG_NOSIGNAL) > 0;
}

static bool await_request(int client) {
    while (!must_refuse())
        if (is_readable(client, LOOK_MS))
            return true;
    return false;
}

static void *serve(void *argument) {
    int client = (int)(intptr_t)argument;
    while (answer(client) && await_request(client))
        continue;
    close(client);
    return NULL;
}

static void accept_until_told_to_refuse(int listener) {
    for (bool is_waiting; (is_waiting = is_readable(listener, LOOK_MS)) || !must_refuse();) {
        int client = is_waiting ? accept(listener, NULL, NULL) : -1;
        pthread_t thread;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is never used as a pointer */
        if (client >= 0 && pthread_create(&thread, NULL, serve, (void *)(intptr_t)client) == 0)
            pthread_detach(thread);
        if (must_refuse() && !is_readable(listener, 0))
            return;
    }
}

int main(int argc, char **argv) {
    if (argc != 2 || !open_runs())
        return 2;
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(strtol(argv[1], NULL, 10)),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(listener, (struct sockaddr *)&address, sizeof address))
        return 1;
    while (listen(listener, SOMAXCONN) == 0) {
        fputs("listening\n", stderr);
        accept_until_told_to_refuse(listener);
        shutdown(listener, SHUT_RDWR);
        while (must_refuse())
            usleep(LOOK_MS * 1000);
    }
    return 1;
}
