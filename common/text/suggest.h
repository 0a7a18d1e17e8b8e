/* What a mistyped word was meant to be. Each list of words ends with NULL. */
#pragma once

#include <stdbool.h>

/* The word that is most like `typed`; NULL if none is close. */
const char *suggest_nearest(const char *typed, const char *const *words);

/* Stricter than that: they differ, but only by letter case and at most one slip of a finger. */
bool suggest_is_slip(const char *typed, const char *word);

/* ` (did you mean "status"?)` to put after the word in a message, or "" if none is close. Free it.
 */
char *suggest_hint(const char *typed, const char *const *words);
