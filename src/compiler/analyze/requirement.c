/* The clauses of an op, and the defs that hold clauses for several ops to `use`. */
#include "compiler/analyze/statement.h"

void rc_declare_fields(rc_analyzer *a, const rc_syntax *clauses)
{
    for (size_t i = 0; i < clauses->parts.count; i++) {
        const rc_syntax *clause = clauses->parts.items[i];
        if (clause->kind != RC_SYNTAX_LET)
            continue;
        const rc_syntax *binder = clause->parts.items[1];
        if (binder->kind == RC_SYNTAX_NAME)
            rc_add_field(a, &a->op_fields, binder->name);
        for (size_t j = 0; j < binder->parts.count; j++)
            rc_add_field(a, &a->op_fields, binder->parts.items[j]->name);
    }
}

void rc_analyze_requirements(rc_analyzer *a, rc_phrase clauses, rc_name_scope *op_scope,
                             rc_clauses *found)
{
    for (size_t i = 0; i < clauses.syntax->parts.count && rc_descend(a, clauses.syntax->place);
         i++) {
        rc_phrase clause = rc_part(clauses, i);
        if (clause.syntax->kind == RC_SYNTAX_LET) {
            rc_analyze_let(a, clause, op_scope, 0, found);
        } else if (clause.syntax->kind == RC_SYNTAX_REQUIRE) {
            rc_clause require = {RC_CLAUSE_REQUIRE, clause.syntax->place,
                                 .value = rc_analyze_condition(a, rc_part(clause, 0), 0)};
            require.message = rc_analyze_expression(a, rc_part(clause, 1), 0);
            RC_PUSH(a->arena, found, require);
        } else {
            rc_analyze_requirements(a, rc_expand_use(a, clause, op_scope), op_scope, found);
        }
        rc_ascend(a);
    }
}
