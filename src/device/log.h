#ifndef VX_LOG_H
#define VX_LOG_H

/* Some compilers ignore #line, and report "<kernel>:N:" with N counted through the whole source.
 * Gives the log with the file and line that #line meant, to free(); NULL without memory. */
char *vx_log_with_true_lines(const char *log, const char *source);

#endif
