/* What execgroupd is measured against. Rates are jobs a second, two at a time. */
#pragma once

/* Two threads that vfork, exec `program ITEM` with its output discarded, and wait. */
double bare_rate(const char *program, long jobs);
/* On the file "items", which has that many lines. */
double xargs_rate(int processes, const char *program, long jobs);
/* The median seconds of a synced one-row SQLite commit. */
double commit_time(void);

/* A private task-spooler server with two slots. */
void tsp_start(void);
/* Checks that it has run this many jobs, and stops it. */
void tsp_finish(long jobs);
void tsp_stop(void);
/* A shell loop of `tsp COMMAND`, in which $item counts up, until all are done. */
double tsp_rate(const char *command, long jobs);

/* Empty jobs through a private beanstalkd, with this option for syncing, to two Python workers. */
double beanstalkd_rate(const char *syncing, long jobs);
void beanstalkd_stop(void);
