/* Einsum's equations as lists of numbers, and back. */
#include "engine/term/term.h"
#include "model/ops/einsum.h"

rc_term rc_fn_einsum_terms(rc_match *m, rc_term equation, rc_term ranks)
{
    const int64_t *numbers;
    size_t count;
    if (equation->kind != RC_TERM_STRING || !rc_term_ints(m, ranks, &numbers, &count))
        return rc_unknown(m);
    const rc_labels *terms = rc_einsum_terms(m->arena, equation->string, numbers, count);
    if (!terms)
        return rc_unknown(m);
    rc_term *lists = RC_NEW_ARRAY(m->arena, rc_term, count + 1);
    for (size_t i = 0; i <= count; i++) {
        rc_term *labels = RC_NEW_ARRAY(m->arena, rc_term, terms[i].count + 1);
        for (size_t axis = 0; axis < terms[i].count; axis++)
            labels[axis] = rc_int(m, terms[i].items[axis]);
        lists[i] = rc_term_of_items(m, labels, terms[i].count);
    }
    return rc_term_of_items(m, lists, count + 1);
}

rc_term rc_fn_einsum_equation(rc_match *m, rc_term terms)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    int64_t named[sizeof letters]; /* the label that each letter stands for */
    size_t count, used = 0;
    if (!rc_length(m, terms, &count) || count < 2)
        return rc_unknown(m);
    rc_text equation = {.arena = m->arena};
    for (size_t i = 0; i < count; i++) {
        const int64_t *labels;
        size_t rank;
        if (!rc_term_ints(m, rc_item(m, terms, i), &labels, &rank))
            return rc_unknown(m);
        rc_text_printf(&equation, "%s", i == 0 ? "" : i + 1 < count ? "," : "->");
        for (size_t axis = 0; axis < rank; axis++) {
            size_t letter = 0;
            while (letter < used && named[letter] != labels[axis])
                letter++;
            if (!letters[letter])
                return rc_unknown(m);
            named[letter] = labels[axis];
            used += letter == used;
            rc_text_add(&equation, (rc_str){&letters[letter], 1});
        }
    }
    return rc_term_of_string(m, rc_text_str(&equation));
}
