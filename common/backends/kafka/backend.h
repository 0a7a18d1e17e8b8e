#pragma once

#include "job/backend.h"

backend_opener kafka_backend_open;

errand_status kafka_backend_check(const struct settings *settings);
