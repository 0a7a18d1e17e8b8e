#include "text/digest.h"

#include <glib.h>

uint32_t short_digest(const char *text) {
    g_autofree char *hex = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    hex[8] = '\0';
    uint32_t digest = (uint32_t)g_ascii_strtoull(hex, NULL, 16);
    return digest ? digest : 1;
}
