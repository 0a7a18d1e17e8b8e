#pragma once

#include "job/backend.h"

errand_status sqlite_list_ticks(struct backend *backend, tick_visitor *visit, void *context);
