errand_sources += files('backend.c', 'lines.c', 'listing.c', 'records.c')
