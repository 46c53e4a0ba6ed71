# For tests/unit/test_common_cron.c and test_common_time_zone.c.
PACKAGES += tzdata python3-croniter
