/* The start and the end of what a program has printed: as much as an error can show. */
#pragma once

#include <glib.h>

void excerpt_add(GString *excerpt, const char *bytes, size_t size);

/* As text, without the blank space around it. Free it. */
char *excerpt_text(const GString *excerpt, size_t limit);
