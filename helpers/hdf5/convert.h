#ifndef CONVERT_H
#define CONVERT_H

/* Prints the verdict, which is "" for success, and exits. */
_Noreturn void finish(const char *problem);

void print_variables(const char *path);

/* Of the variables on standard input, which is a file. */
void print_file(void);

#endif
