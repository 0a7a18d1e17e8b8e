/* The payload in a command's arguments. As with xargs, {} stands for it anywhere in a word. {{}} is
 * a plain {}. */
#pragma once

#include <errand/status.h>

#include <stdbool.h>
#include <stddef.h>

/* Returns the size of the word with the payload in it, and writes it with a NUL unless `out` is
 * NULL. It takes no lock and never allocates, so a keeper may call it. */
size_t argument_fill(const char *word, const char *payload, size_t size, char *out);

bool argument_takes_payload(const char *word);

/* Fails, with the way out, if this payload cannot be put in these arguments. */
errand_status arguments_check_payload(char *const *argv, const char *payload, size_t size);

/* scripts.c: fails if a payload would be run as code. */
errand_status arguments_check_scripts(char *const *argv);
