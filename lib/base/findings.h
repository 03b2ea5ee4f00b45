/* What FERRY_CHECK asks for, and the findings that are printed and not returned as errors. */
#ifndef FY_FINDINGS_H
#define FY_FINDINGS_H

#include <ferry/core.h>

/* Each level includes those before it. */
typedef enum fy_check_level {
    FY_CHECK_BOUNDS,       /* what is always checked */
    FY_CHECK_POISON,       /* FERRY_CHECK=1 */
    FY_CHECK_ALL,          /* FERRY_CHECK=all */
    FY_CHECK_ALL_AND_GO_ON /* and FERRY_CHECK_CONTINUE=1: findings are printed, and end nothing */
} fy_check_level;

/* ValueError if either variable has a value that means nothing. */
FERRY_CHECKED ferry_status fy_read_check_level(fy_check_level *out);

/* Prints a finding to stderr, unless one with the same key has been printed. The number of those
 * that were is printed at exit. */
void fy_print_finding(const char *key, const char *text);

#endif
