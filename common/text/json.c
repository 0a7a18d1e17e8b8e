#include "text/json.h"

#include <glib.h>
#include <string.h>

static char peek(const struct json_scanner *scanner) {
    return scanner->at < scanner->end ? *scanner->at : '\0';
}

static bool accept(struct json_scanner *scanner, char expected) {
    bool is_next = peek(scanner) == expected;
    scanner->at += is_next;
    return is_next;
}

static void skip_spaces(struct json_scanner *scanner) {
    for (char c; (c = peek(scanner)) == ' ' || c == '\t' || c == '\r' || c == '\n';)
        scanner->at++;
}

static bool scan_digits(struct json_scanner *scanner) {
    const char *start = scanner->at;
    while (g_ascii_isdigit(peek(scanner)))
        scanner->at++;
    return scanner->at > start;
}

static bool scan_word(struct json_scanner *scanner, const char *word) {
    while (*word && accept(scanner, *word))
        word++;
    return !*word;
}

static bool scan_number(struct json_scanner *scanner) {
    accept(scanner, '-');
    if (scanner->allows_nan && (peek(scanner) == 'N' || peek(scanner) == 'I'))
        return scan_word(scanner, peek(scanner) == 'N' ? "NaN" : "Infinity");
    if (!accept(scanner, '0') && !scan_digits(scanner))
        return false;
    if (accept(scanner, '.') && !scan_digits(scanner))
        return false;
    if (!accept(scanner, 'e') && !accept(scanner, 'E'))
        return true;
    if (!accept(scanner, '+'))
        accept(scanner, '-');
    return scan_digits(scanner);
}

static bool scan_escape(struct json_scanner *scanner) {
    if (accept(scanner, 'u')) {
        for (int i = 0; i < 4; i++, scanner->at++)
            if (!g_ascii_isxdigit(peek(scanner)))
                return false;
        return true;
    }
    char c = peek(scanner);
    return c && strchr("\"\\/bfnrt", c) && accept(scanner, c);
}

static bool scan_string(struct json_scanner *scanner) {
    if (!accept(scanner, '"'))
        return false;
    for (unsigned char c; (c = peek(scanner)) >= ' ';) {
        scanner->at++;
        if (c == '"')
            return true;
        if (c == '\\' && !scan_escape(scanner))
            return false;
    }
    return false;
}

static bool scan_member(struct json_scanner *scanner) {
    struct json_span name = {.start = scanner->at};
    if (!scan_string(scanner))
        return false;
    name.end = scanner->at;
    skip_spaces(scanner);
    if (!accept(scanner, ':'))
        return false;
    skip_spaces(scanner);
    const char *value = scanner->at;
    if (!json_scan_value(scanner))
        return false;
    if (scanner->depth == 1 && scanner->visit)
        scanner->visit(name, (struct json_span){value, scanner->at}, scanner->context);
    return true;
}

static bool scan_container(struct json_scanner *scanner, bool (*scan_item)(struct json_scanner *),
                           char closer) {
    if (++scanner->depth > JSON_DEPTH_MAX)
        return false;
    skip_spaces(scanner);
    for (bool more = peek(scanner) != closer; more; more = accept(scanner, ',')) {
        skip_spaces(scanner);
        if (!scan_item(scanner))
            return false;
        skip_spaces(scanner);
    }
    scanner->depth--;
    return accept(scanner, closer);
}

bool json_scan_value(struct json_scanner *scanner) {
    if (accept(scanner, '{'))
        return scan_container(scanner, scan_member, '}');
    if (accept(scanner, '['))
        return scan_container(scanner, json_scan_value, ']');
    switch (peek(scanner)) {
    case '"':
        return scan_string(scanner);
    case 't':
        return scan_word(scanner, "true");
    case 'f':
        return scan_word(scanner, "false");
    case 'n':
        return scan_word(scanner, "null");
    default:
        return scan_number(scanner);
    }
}

bool json_scan_text(struct json_scanner *scanner) {
    skip_spaces(scanner);
    if (!json_scan_value(scanner))
        return false;
    skip_spaces(scanner);
    return scanner->at == scanner->end;
}
