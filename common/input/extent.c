#include "input/extent.h"

#include <string.h>

const char *extent_find_end(struct extent *extent, int64_t *line, const char *at, const char *end) {
    static const bool is_significant[256] = {
        ['"'] = true, ['\\'] = true, ['\n'] = true, ['['] = true,
        [']'] = true, ['{'] = true,  ['}'] = true};
    for (; at < end; at++) {
        if (!extent->is_escaped && (extent->is_in_string || extent->depth > 0))
            while (at + 1 < end && !is_significant[(unsigned char)*at])
                at++;
        char c = *at;
        if (extent->is_in_string) {
            /* A line end closes a broken string, so that the error is found where it is. */
            extent->is_in_string = c != '\n' && (c != '"' || extent->is_escaped);
            extent->is_escaped = c == '\\' && !extent->is_escaped;
            if (!extent->is_in_string && extent->depth == 0)
                return at + 1;
        } else if (c == '"') {
            extent->is_in_string = true;
        } else if (c == '{' || c == '[') {
            extent->depth++;
        } else if (extent->depth == 0 && strchr(",]} \t\r\n", c)) {
            return at;
        } else if ((c == '}' || c == ']') && --extent->depth == 0) {
            return at + 1;
        }
        *line += c == '\n';
    }
    return NULL;
}
