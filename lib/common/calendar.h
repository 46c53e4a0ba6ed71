/* Dates as days since 1970, apart from any time zone. */
#pragma once

#include <stdint.h>
#include <time.h>

#define HOUR_SECONDS INT64_C(3600)
#define DAY_SECONDS (24 * HOUR_SECONDS)

/* The C library counts leap seconds under some zones, which cannot move noon to another day. */
static inline struct tm calendar_date(int64_t day)
{
    struct tm date = {0};

    gmtime_r(&(time_t){day * DAY_SECONDS + DAY_SECONDS / 2}, &date);
    return date;
}

/* The year and the month count as in struct tm; the month may be past December. From 1970 on. */
static inline int64_t calendar_first_day(int year, int month)
{
    struct tm noon = {.tm_year = year, .tm_mon = month, .tm_mday = 1, .tm_hour = 12};

    return timegm(&noon) / DAY_SECONDS;
}
