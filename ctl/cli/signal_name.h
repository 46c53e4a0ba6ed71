/* Signals as people write them. */
#pragma once

/* Reads TERM, SIGTERM, term, 15 or RTMIN+1. 0 if it is no signal. */
int signal_number(const char *text);
