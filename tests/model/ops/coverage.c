/* Prints the table of docs/operators.md: what rulec can do for each operator. */
#include <stdio.h>

#include "model/ops/call.h"

typedef enum level { FOLDED, RUN, INFERRED, ONLY_RUN, PASSED, LEVEL_COUNT } level;

static bool has_subgraphs(const rc_op *op)
{
    for (int i = 0; i < op->operand_count; i++)
        if (op->operands[i].type == RC_OPERAND_GRAPH)
            return true;
    return false;
}

static level level_of(const rc_op *op)
{
    const rc_behavior *behavior = rc_behavior_of(op);
    if (!behavior)
        return has_subgraphs(op) ? ONLY_RUN : PASSED;
    if (has_subgraphs(op) || (behavior->evaluate && op->is_random))
        return RUN;
    return behavior->evaluate ? FOLDED : INFERRED;
}

int main(void)
{
    static const char *const columns[] = {
        [FOLDED] = "yes | yes | yes", [RUN] = "yes | yes | no",  [INFERRED] = "yes | no | no",
        [ONLY_RUN] = "no | yes | no", [PASSED] = "no | no | no",
    };
    puts("| Inferred | Evaluated | Folded | Operators |\n|---|---|---|---|");
    for (level row = 0; row < LEVEL_COUNT; row++) {
        int count = 0;
        printf("| %s | ", columns[row]);
        for (int id = 0; id < RC_OP_COUNT; id++)
            if (level_of(&rc_ops[id]) == row)
                printf("%s%s", count++ ? ", " : "", rc_ops[id].name);
        printf(" (%d) |\n", count);
    }
    return 0;
}
