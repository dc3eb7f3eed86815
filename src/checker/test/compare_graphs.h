/* Whether two graphs over the same inputs are equal, whether operands are inputs or attributes. */
#ifndef RC_CHECKER_TEST_COMPARE_GRAPHS_H
#define RC_CHECKER_TEST_COMPARE_GRAPHS_H

#include "engine/driver.h"

/* With `commutes`, Add(a, b) is the same as Add(b, a). Floats may differ in their last bit, since
 * a test writes in decimal what a rule computes. */
bool rc_same_graphs(rc_match *m, const rc_values *a, const rc_values *b, bool commutes);

#endif
