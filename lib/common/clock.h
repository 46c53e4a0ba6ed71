/* The clocks, in milliseconds. */
#pragma once

#include <stdint.h>

#define NEVER INT64_MAX

/* Since the Unix epoch; it can be set. */
int64_t clock_wall_ms(void);
/* Since boot, without time asleep; it never jumps. */
int64_t clock_steady_ms(void);
/* Since boot, with time asleep. */
int64_t clock_boot_ms(void);

#define BOOT_ID_SIZE 37

/* The kernel's name for this boot, outside which steady times mean nothing. "" if unreadable. */
void clock_boot_id(char id[BOOT_ID_SIZE]);
