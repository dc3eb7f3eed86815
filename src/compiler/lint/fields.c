/* Fields that the back ends read by name, and that a slip would silently leave at their defaults.
 */
#include "compiler/analyze/statement.h"

typedef struct known_field {
    const char *name;
    rc_expr_type type; /* RC_TYPE_ANY if it is checked elsewhere, or may have several */
} known_field;

static const known_field chip_fields[] = {{"name", RC_TYPE_ANY},
                                          {"family", RC_TYPE_ANY},
                                          {"emit", RC_TYPE_ANY},
                                          {"domain", RC_TYPE_ANY},
                                          {"runs_onnx", RC_TYPE_ANY},
                                          {"min_opset", RC_TYPE_ANY},
                                          {"units", RC_TYPE_STRING},
                                          {"memories", RC_TYPE_STRING},
                                          {"vector_cores", RC_TYPE_NUMBER},
                                          {"cube_cores", RC_TYPE_NUMBER},
                                          {"dispatch_cycles", RC_TYPE_NUMBER},
                                          {"start_cycles", RC_TYPE_NUMBER},
                                          {"large_tensor", RC_TYPE_NUMBER},
                                          {0}};

static const known_field primitive_fields[] = {{"pypto", RC_TYPE_STRING},
                                               {"call", RC_TYPE_STRING},
                                               {"note", RC_TYPE_STRING},
                                               {"unit", RC_TYPE_STRING},
                                               {"dtypes", RC_TYPE_DTYPE},
                                               {"ranks", RC_TYPE_NUMBER},
                                               {"cuts", RC_TYPE_NUMBER},
                                               {"grain", RC_TYPE_NUMBER},
                                               {"cycles", RC_TYPE_NUMBER},
                                               {"load", RC_TYPE_NUMBER},
                                               {"store", RC_TYPE_NUMBER},
                                               {"tasks", RC_TYPE_NUMBER},
                                               {"staged", RC_TYPE_NUMBER},
                                               {"stored", RC_TYPE_NUMBER},
                                               {"vector_tile", RC_TYPE_NUMBER},
                                               {"copy_tile", RC_TYPE_NUMBER},
                                               {"lazy", RC_TYPE_ANY},
                                               {"cube_can_read", RC_TYPE_ANY},
                                               {"reorders", RC_TYPE_ANY},
                                               {"overwrites", RC_TYPE_ANY},
                                               {"splits", RC_TYPE_NUMBER},
                                               {"sources", RC_TYPE_NUMBER},
                                               {"view_at", RC_TYPE_NUMBER},
                                               {"noun", RC_TYPE_STRING},
                                               {"forgets_valid", RC_TYPE_ANY},
                                               {"loop_border", RC_TYPE_STRING},
                                               {"multiply_adds", RC_TYPE_NUMBER},
                                               {"loaded_bytes", RC_TYPE_NUMBER},
                                               {"by_matrix", RC_TYPE_ANY},
                                               {"joins_along", RC_TYPE_NUMBER},
                                               {0}};

static bool is_variable(const rc_expr *expr, void *variable)
{
    return expr->kind == RC_EXPR_VARIABLE && expr->variable == variable;
}

static bool is_read(const rc_analyzer *a, const rc_clauses *clauses, const rc_variable *variable)
{
    bool is_found = rc_map_get(&a->fields_read, rc_str_of(variable->name));
    for (size_t i = 0; i < clauses->count && !is_found; i++)
        is_found = rc_expr_find(clauses->items[i].value, is_variable, (void *)variable) ||
                   rc_expr_find(clauses->items[i].message, is_variable, (void *)variable);
    return is_found;
}

static void check_field(rc_analyzer *a, const rc_clauses *clauses, const rc_clause *let,
                        const known_field *known)
{
    const char *name = let->variable->name;
    rc_suggestion suggestion = {.word = rc_str_of(name)};
    for (; known->name && strcmp(known->name, name) != 0; known++)
        rc_suggest(&suggestion, known->name);
    rc_expr_type type = let->value->type;
    bool is_mistyped = known->type && type && type != known->type && type != RC_TYPE_TENSOR;
    if ((known->name ? !is_mistyped : !suggestion.best) || is_read(a, clauses, let->variable))
        return;
    if (known->name)
        rc_warn_at(a->diagnostics, RC_WARN_FIELD, let->value->place,
                   "the back end reads '%s' as %s, and this is %s", name, rc_type_name(known->type),
                   rc_type_name(type));
    else
        rc_warn_at(a->diagnostics, RC_WARN_FIELD, let->variable->place, "nothing reads '%s'", name)
            ->hint = rc_did_you_mean(a->arena, &suggestion, NULL);
}

static void check_fields(rc_analyzer *a, const rc_clauses *clauses, const known_field *known)
{
    for (size_t i = 0; i < clauses->count; i++)
        if (clauses->items[i].kind == RC_CLAUSE_LET)
            check_field(a, clauses, &clauses->items[i], known);
}

/* Another file may read what a file that is only used declares, so those are left alone. */
void rc_find_misspelt_fields(rc_analyzer *a)
{
    const rc_program *program = a->program;
    for (size_t i = 0; i < program->chips.count; i++)
        if (program->chips.items[i]->place.source->is_given)
            check_fields(a, &program->chips.items[i]->fields, chip_fields);
    for (size_t i = 0; i < program->operators.count; i++) {
        const rc_op_def *def = program->operators.items[i]->def;
        if (def && !def->domain && def->place.source->is_given)
            check_fields(a, &def->clauses, primitive_fields);
    }
}
