/* The table of verdicts that `rulec prove --table` prints, and that other commands read.
 *
 * A row has the place, pass, verdict, rank, steps, bounds or reason, and text of one rule, with
 * tabs between them. A rule is known by its pass and its text, so it may move within its file. */
#ifndef RC_CLI_RULEC_VERDICTS_H
#define RC_CLI_RULEC_VERDICTS_H

#include "checker/prove/prove.h"

typedef struct rc_saved_verdict {
    rc_proof proof;
    rc_str pass;
} rc_saved_verdict;

typedef struct rc_verdicts {
    rc_arena *arena;
    rc_map proofs;
    RC_VECTOR(rc_saved_verdict *) rows;
} rc_verdicts;

/* By rc_proof_status. */
extern const char *const rc_status_names[RC_PROOF_DOUBTED];

const char *rc_verdict_row(rc_arena *arena, const rc_rule_def *rule, const rc_proof *proof);
/* Fails, naming the line, if the file is not such a table. */
const rc_verdicts *rc_read_verdicts(rc_arena *arena, const char *path);
/* NULL if the table lacks the rule. */
const rc_proof *rc_verdict_on(const rc_verdicts *table, const rc_rule_def *rule);
/* The same, but a rule whose text has changed gets the row of its old text. That is known only if
 * its pass has as many rules without a row as it has rows without a rule. */
const rc_proof *rc_former_verdict_on(const rc_verdicts *table, const rc_program *program,
                                     size_t rule);
/* Gives RC_RULE_PROVED to each rule that the table in that file has as proved. */
void rc_mark_proved(rc_arena *arena, const rc_program *program, const char *path);

#endif
