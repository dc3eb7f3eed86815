/* The declarations of chips, and the families of chips that passes and tests are for. */
#include "compiler/analyze/statement.h"

static const char ascend[] = "ascend"; /* the family that the stock primitives belong to */

static const rc_expr *find_field(const rc_chip_def *chip, const char *name)
{
    for (size_t i = 0; i < chip->fields.count; i++)
        if (strcmp(chip->fields.items[i].variable->name, name) == 0)
            return chip->fields.items[i].value;
    return NULL;
}

/* A field of another type is no error, because the rules may have their own use for the name. */
static const rc_expr *find_trait(rc_analyzer *a, const rc_chip_def *chip, const char *name,
                                 rc_expr_kind kind, const char *expected)
{
    const rc_expr *value = find_field(chip, name);
    if (!value || value->kind == kind)
        return value;
    if (value->kind != RC_EXPR_INVALID)
        rc_warn_at(a->diagnostics, RC_WARN_FIELD, value->place,
                   "rulec ignores this '%s', because it is not %s", name, expected);
    return NULL;
}

static const char *string_trait(rc_analyzer *a, const rc_chip_def *chip, const char *name,
                                const char *fallback)
{
    const rc_expr *value = find_trait(a, chip, name, RC_EXPR_STRING, "a plain string");
    return value ? value->name : fallback;
}

static void read_traits(rc_analyzer *a, rc_chip_def *chip)
{
    bool is_like_ascend = find_field(chip, "cube_cores") && find_field(chip, "vector_cores") &&
                          find_field(chip, "dispatch_cycles") && find_field(chip, "start_cycles");
    rc_chip *traits = &chip->traits;
    traits->family = string_trait(a, chip, "family", is_like_ascend ? ascend : chip->name);
    traits->domain = string_trait(a, chip, "domain", traits->family);
    is_like_ascend |= strcmp(traits->family, ascend) == 0;
    traits->emit = string_trait(a, chip, "emit", is_like_ascend ? "pypto" : "onnx");

    const rc_expr *runs_onnx = find_trait(a, chip, "runs_onnx", RC_EXPR_BOOL, "true or false");
    traits->runs_onnx = runs_onnx && runs_onnx->integer;
    const rc_expr *opset = find_trait(a, chip, "min_opset", RC_EXPR_INT, "a plain integer");
    if (opset && (opset->integer < RC_OLDEST_OPSET || opset->integer > RC_NEWEST_OPSET))
        rc_warn_at(a->diagnostics, RC_WARN_FIELD, opset->place,
                   "rulec ignores this 'min_opset', because it is not from %d to %d",
                   RC_OLDEST_OPSET, RC_NEWEST_OPSET);
    else if (opset)
        traits->min_opset = (int)opset->integer;
}

void rc_declare_chip(rc_analyzer *a, const rc_statement *statement)
{
    rc_expr *value = rc_expr_new(a, RC_EXPR_CHIP, RC_TYPE_CHIP, statement->name->place, 0);
    value->name = statement->name->name;
    rc_declare_name(a, a->global, statement->name, RC_NAME_VALUE)->value = value;
    for (size_t i = 0; i < statement->arguments->parts.count; i++)
        if (statement->arguments->parts.items[i]->kind == RC_SYNTAX_NAMED)
            rc_add_field(a, &a->chip_fields, statement->arguments->parts.items[i]->name);
}

void rc_analyze_chip(rc_analyzer *a, rc_task task)
{
    rc_chip_def *chip = RC_NEW(a->arena, rc_chip_def);
    *chip = (rc_chip_def){task.statement->name->name, .place = task.statement->place};
    rc_phrase fields = {task.statement->arguments, task.scope};
    rc_name_scope *names = rc_name_scope_new(a, NULL);
    for (size_t i = 0; i < fields.syntax->parts.count; i++) {
        rc_phrase field = rc_part(fields, i);
        if (field.syntax->kind != RC_SYNTAX_NAMED) {
            rc_complain(a, field.syntax->place, "the fields of a chip have names")->hint =
                "write name = value";
            continue;
        }
        const rc_expr *value = rc_analyze_constant(a, rc_part(field, 0), "a field");
        rc_name *name = rc_declare_variable(a, names, field.syntax, value->type, 0);
        rc_clause let = {RC_CLAUSE_LET, field.syntax->place, value, .variable = name->variable};
        RC_PUSH(a->arena, &chip->fields, let);
    }
    read_traits(a, chip);
    RC_PUSH(a->arena, &a->program->chips, chip);
}

/* ---- Families that are implied ---- */

typedef RC_VECTOR(const char *) family_list;

static void add_family(rc_analyzer *a, family_list *families, const char *family)
{
    for (size_t i = 0; i < families->count; i++)
        if (strcmp(families->items[i], family) == 0)
            return;
    RC_PUSH(a->arena, families, family);
}

/* Adds those of the chips that the file declares, or else the nearest files that it uses. Says
 * whether there are any. */
static bool add_nearest_families(rc_analyzer *a, family_list *families, const rc_source *file)
{
    rc_arena *work = rc_arena_new(a->arena);
    size_t *distances = RC_NEW_ARRAY(work, size_t, a->program->sources.count), nearest = 0;
    RC_VECTOR(const rc_source *) reached = {0};
    RC_PUSH(work, &reached, file);
    distances[file->index] = 1;
    for (size_t i = 0; i < reached.count; i++) {
        const rc_source *source = reached.items[i];
        if (nearest && distances[source->index] > nearest)
            break;
        for (size_t j = 0; j < a->program->chips.count; j++)
            if (a->program->chips.items[j]->place.source == source) {
                add_family(a, families, a->program->chips.items[j]->traits.family);
                nearest = distances[source->index];
            }
        for (size_t j = 0; j < source->used.count; j++)
            if (!distances[source->used.items[j]->index]) {
                distances[source->used.items[j]->index] = distances[source->index] + 1;
                RC_PUSH(work, &reached, source->used.items[j]);
            }
    }
    rc_arena_free(work);
    return nearest;
}

static bool is_primitive(const rc_expr *expr, void *unused)
{
    (void)unused;
    return expr->kind == RC_EXPR_NODE && expr->op->def && !expr->op->def->domain;
}

/* A primitive belongs to the chips nearest to its declaration, or else to its use. */
static void add_owners(rc_analyzer *a, family_list *families, const rc_expr *expr, rc_place use)
{
    const rc_expr *primitive = rc_expr_find(expr, is_primitive, NULL);
    if (!primitive || add_nearest_families(a, families, primitive->op->def->place.source) ||
        add_nearest_families(a, families, use.source))
        return;
    for (size_t i = 0; i < a->program->chips.count; i++)
        add_family(a, families, a->program->chips.items[i]->traits.family);
}

static const char *const *finish(rc_analyzer *a, family_list *families)
{
    if (families->count)
        RC_PUSH(a->arena, families, NULL);
    return families->items;
}

const char *const *rc_implied_families(rc_analyzer *a, const rc_pass_def *pass)
{
    family_list families = {0};
    for (size_t i = 0; i < a->rules.count; i++) {
        const rc_rule_def *rule = a->rules.items[i];
        if (rule->pass != pass)
            continue;
        add_owners(a, &families, rule->pattern, rule->place);
        add_owners(a, &families, rule->result, rule->place);
        for (size_t j = 0; j < rule->clauses.count; j++)
            add_owners(a, &families, rule->clauses.items[j].value, rule->place);
    }
    if (!families.count)
        add_nearest_families(a, &families, pass->place.source);
    return finish(a, &families);
}

static const char *family_of(rc_analyzer *a, const rc_op_def *primitive)
{
    family_list families = {0};
    if (add_nearest_families(a, &families, primitive->place.source))
        return families.items[0];
    return a->program->chips.count ? a->program->chips.items[0]->traits.family : ascend;
}

void rc_settle_families(rc_analyzer *a)
{
    for (size_t i = 0; i < a->program->operators.count; i++) {
        rc_op_def *def = a->program->operators.items[i]->def;
        if (def && !def->domain)
            def->family = family_of(a, def);
    }
    for (size_t i = 0; i < a->program->tests.count; i++) {
        rc_test_def *test = a->program->tests.items[i];
        family_list families = {0};
        add_owners(a, &families, test->graph, test->place);
        test->families =
            test->pass && test->pass->families ? test->pass->families : finish(a, &families);
    }
}
