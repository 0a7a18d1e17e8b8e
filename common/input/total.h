/* Knows a row of totals by its label, by its blanks, and by numbers that are their columns' sums.
 */
#pragma once

#include "input/odd_rows.h"
#include "input/profile.h"

/* `first` is the row's first filled cell, and `is_full` says that none is blank. */
struct oddity total_judge(const struct profile *profile, const struct record *row, size_t first,
                          bool is_full);
