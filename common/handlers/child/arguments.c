#include "handlers/child/arguments.h"

#include "handlers/child/keeper.h"

#include <string.h>

#define WAY_OUT "drop {} and read standard input"

static size_t put(char *out, size_t at, const char *bytes, size_t size) {
    if (out)
        memcpy(out + at, bytes, size);
    return at + size;
}

size_t argument_fill(const char *word, const char *payload, size_t size, char *out) {
    size_t length = 0;
    while (*word) {
        if (strncmp(word, "{{}}", 4) == 0) {
            length = put(out, length, "{}", 2);
            word += 4;
        } else if (strncmp(word, "{}", 2) == 0) {
            length = put(out, length, payload, size);
            word += 2;
        } else {
            length = put(out, length, word++, 1);
        }
    }
    put(out, length, "", 1);
    return length;
}

bool argument_takes_payload(const char *word) {
    return argument_fill(word, "x", 1, NULL) != argument_fill(word, "", 0, NULL);
}

errand_status arguments_check_payload(char *const *argv, const char *payload, size_t size) {
    if (memchr(payload, '\0', size))
        return errand_fail(ERRAND_INVALID,
                           "the payload has a NUL byte, which no argument can hold: " WAY_OUT);
    size_t total = 0;
    for (; *argv; argv++) {
        size_t length = argument_fill(*argv, payload, size, NULL);
        if (length > ARGUMENT_MAX)
            return errand_fail(ERRAND_TOO_LARGE,
                               "an argument would be %zu bytes, and holds at most %d: " WAY_OUT,
                               length, ARGUMENT_MAX);
        total += length + 1;
    }
    if (total > ARGUMENTS_MAX)
        return errand_fail(ERRAND_TOO_LARGE,
                           "the arguments would be %zu bytes, and hold at most %d: " WAY_OUT, total,
                           ARGUMENTS_MAX);
    return ERRAND_OK;
}
