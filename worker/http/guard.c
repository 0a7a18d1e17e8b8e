#include "http/guard.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/random.h>

struct guard {
    pthread_mutex_t lock; /* guards the token and the two flags */
    char *token;
    bool is_generated, is_untold;
    char *own_host;
    char **hosts; /* borrowed; may be NULL */
};

static errand_status generate_token(char **out) {
    unsigned char bytes[24];
    if (getentropy(bytes, sizeof bytes) != 0)
        return errand_fail(ERRAND_UNAVAILABLE, "cannot generate a token: %s", g_strerror(errno));
    *out = g_strdelimit(g_strdelimit(g_base64_encode(bytes, sizeof bytes), "+", '-'), "/", '_');
    return ERRAND_OK;
}

struct guard *guard_create(const char *own_host, char **hosts) {
    struct guard *guard = g_new(struct guard, 1);
    *guard = (struct guard){
        .lock = PTHREAD_MUTEX_INITIALIZER, .own_host = g_strdup(own_host), .hosts = hosts};
    return guard;
}

void guard_destroy(struct guard *guard) {
    if (!guard)
        return;
    g_free(guard->token);
    g_free(guard->own_host);
    g_free(guard);
}

errand_status guard_set_token(struct guard *guard, const char *token) {
    bool is_given = token && *token;
    g_autofree char *fresh = is_given ? g_strdup(token) : NULL;
    if (!is_given && generate_token(&fresh) != ERRAND_OK)
        return ERRAND_UNAVAILABLE;
    pthread_mutex_lock(&guard->lock);
    if (is_given || !guard->is_generated) {
        g_free(guard->token);
        guard->token = g_steal_pointer(&fresh);
        guard->is_generated = guard->is_untold = !is_given;
    }
    pthread_mutex_unlock(&guard->lock);
    return ERRAND_OK;
}

char *guard_take_generated_token(struct guard *guard) {
    pthread_mutex_lock(&guard->lock);
    char *token = guard->is_untold ? g_strdup(guard->token) : NULL;
    guard->is_untold = false;
    pthread_mutex_unlock(&guard->lock);
    return token;
}

/* "name" of "name:80", and "::1" of "[::1]:80". */
static char *without_port(const char *authority) {
    bool bracketed = *authority == '[';
    authority += bracketed;
    return g_strndup(authority, strcspn(authority, bracketed ? "]" : ":"));
}

static bool is_listed(const struct guard *guard, const char *name) {
    for (char **host = guard->hosts; host && *host; host++)
        if (g_ascii_strcasecmp(name, *host) == 0)
            return true;
    return false;
}

/* A site can point its own name at this address (DNS rebinding), but cannot be an address. */
static bool host_is_ours(const struct guard *guard, const char *authority) {
    g_autofree char *name = without_port(authority);
    return g_hostname_is_ip_address(name) || g_ascii_strcasecmp(name, "localhost") == 0 ||
           g_ascii_strcasecmp(name, guard->own_host) == 0 || is_listed(guard, name);
}

/* A browser adds the password to requests that any site's page makes, but also names that site. */
static bool origin_is_ours(const char *origin, const char *authority) {
    const char *separator = strstr(origin, "://");
    return separator && g_ascii_strcasecmp(separator + 3, authority) == 0;
}

/* Takes as long wherever the first difference is. */
static bool is_token(struct guard *guard, const char *text, size_t size) {
    pthread_mutex_lock(&guard->lock);
    size_t token_size = strlen(guard->token);
    volatile unsigned char difference = size != token_size;
    for (size_t i = 0; i < size; i++)
        difference |= text[i] ^ guard->token[i % token_size];
    pthread_mutex_unlock(&guard->lock);
    return difference == 0;
}

/* Programs send the token as a bearer, and browsers as the password of any user. */
static bool has_token(struct guard *guard, const char *authorization) {
    if (g_ascii_strncasecmp(authorization, "Bearer ", 7) == 0)
        return is_token(guard, authorization + 7, strlen(authorization + 7));
    if (g_ascii_strncasecmp(authorization, "Basic ", 6) != 0)
        return false;
    size_t size = 0;
    g_autofree char *pair = (char *)g_base64_decode(authorization + 6, &size);
    const char *colon = memchr(pair, ':', size);
    return colon && is_token(guard, colon + 1, pair + size - (colon + 1));
}

bool guard_admits(struct guard *guard, struct exchange *exchange) {
    const char *host = exchange_header(exchange, "Host");
    const char *origin = exchange_header(exchange, "Origin");
    const char *authorization = exchange_header(exchange, "Authorization");
    if (!host || !host_is_ours(guard, host))
        exchange_refuse(exchange, MHD_HTTP_FORBIDDEN,
                        "this worker does not answer to that Host; --http-host adds a name");
    else if (origin && !origin_is_ours(origin, host))
        exchange_refuse(exchange, MHD_HTTP_FORBIDDEN, "requests from other origins are refused");
    else if (!authorization || !has_token(guard, authorization))
        exchange_refuse(exchange, MHD_HTTP_UNAUTHORIZED,
                        "send the worker's token as \"Authorization: Bearer TOKEN\", or as the "
                        "password in a browser");
    else
        return true;
    return false;
}
