#include "job/error.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static bool continues_a_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

char *error_shorten(const char *text, size_t size, size_t limit) {
    static const char gap[] = "\n[...]\n";
    if (size <= limit)
        return g_strndup(text, size);
    size_t head = limit / 3, tail = limit - head - strlen(gap);
    while (head > 0 && continues_a_character(text[head]))
        head--;
    while (tail > 0 && continues_a_character(text[size - tail]))
        tail--;
    return g_strdup_printf("%.*s%s%.*s", (int)head, text, gap, (int)tail, text + size - tail);
}
