#pragma once

#include <stdint.h>

/* A number that stands for a text, and is never 0. It is the same on every machine and in every
 * release, so a store may keep it. */
uint32_t short_digest(const char *text);
