/* Computing a term, when each of its symbols stands for a known number. */
#ifndef RC_CHECKER_PROVE_NUMBERS_H
#define RC_CHECKER_PROVE_NUMBERS_H

#include "checker/prove/smt.h"

/* A real is a double. It is not `is_known` if it comes from an uninterpreted function. */
typedef struct smt_number {
    smt_wide integer; /* of a truth, an integer or bits */
    double real;
    bool is_known;
} smt_number;

typedef struct smt_calculator {
    /* Gives a free variable, or a read at that index. */
    smt_number (*symbol)(struct smt_calculator *self, smt term, const smt_number *index);
    /* The name of the function that opaque() was given as that number. */
    const char *(*name)(struct smt_calculator *self, int64_t number);
    struct smt_loop *loops; /* the variables of the folds that are being computed */
    size_t budget;          /* in terms; past it, nothing is known */
} smt_calculator;

smt_number smt_calculate(smt_calculator *k, smt term);

#endif
