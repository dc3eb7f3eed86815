/* Passes and their settings. */
#include "base/file.h"
#include "compiler/analyze/statement.h"

typedef enum setting { STAGE, OPSET, OPTIONAL, WRITE_DEFAULTS, FAMILY, SETTING_COUNT } setting;

static const char *const setting_names[SETTING_COUNT] = {"stage", "opset", "optional",
                                                         "write_defaults", "family"};

typedef struct pass_state {
    rc_pass_def def;
    const rc_syntax *written[SETTING_COUNT]; /* in the first opening that has each */
    int values[SETTING_COUNT];
    const char *family[2]; /* as a list, for def.families */
    bool has_stage;        /* named by itself or by a pass around it */
} pass_state;

static pass_state *state_of(rc_analyzer *a, const rc_pass_def *pass)
{
    return rc_map_get(&a->passes, rc_str_of(pass->name));
}

/* Returns -1 after an error. */
static int read_value(rc_analyzer *a, setting which, const rc_syntax *value)
{
    const char *word = value->kind == RC_SYNTAX_NAME ? value->name : "";
    int64_t number;
    if (which == STAGE) {
        rc_stage stage = rc_stage_named(rc_str_of(word));
        if (stage < RC_STAGE_COUNT)
            return (int)stage;
        rc_complain(a, value->place, "this is not a stage")->hint =
            rc_format(a->arena, "the stages are %s", rc_stage_names(a->arena));
    } else if (which == OPSET) {
        if (value->kind == RC_SYNTAX_NUMBER && rc_parse_int(rc_str_of(value->name), &number) &&
            number > RC_OLDEST_OPSET && number <= RC_NEWEST_OPSET)
            return (int)number;
        rc_complain(a, value->place, "expected an opset from %d to %d", RC_OLDEST_OPSET + 1,
                    RC_NEWEST_OPSET);
    } else {
        if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0)
            return word[0] == 't';
        rc_complain(a, value->place, "expected 'true' or 'false'");
    }
    return -1;
}

/* Returns 0 for the family that the pass was given first, 1 for another, and -1 after an error. */
static int read_family(rc_analyzer *a, pass_state *pass, const rc_syntax *value)
{
    if (value->kind != RC_SYNTAX_STRING) {
        rc_complain(a, value->place, "expected a family of chips, in quotes");
        return -1;
    }
    const char *family = rc_plain_text(a->diagnostics, value);
    if (!pass->family[0])
        pass->family[0] = family;
    return family ? strcmp(family, pass->family[0]) != 0 : -1;
}

static void read_setting(rc_analyzer *a, pass_state *pass, const rc_syntax *syntax)
{
    setting which = 0;
    while (which < SETTING_COUNT &&
           !(syntax->kind == RC_SYNTAX_NAMED && strcmp(syntax->name, setting_names[which]) == 0))
        which++;
    if (which == SETTING_COUNT) {
        rc_complain(a, syntax->place, "a pass has no such setting")->hint =
            "the settings are 'stage =', 'family =', 'opset =', 'optional =' and 'write_defaults "
            "='";
        return;
    }
    const rc_syntax *given = syntax->parts.items[0];
    int value = which == FAMILY ? read_family(a, pass, given) : read_value(a, which, given);
    if (value >= 0 && !pass->written[which]) {
        pass->written[which] = syntax;
        pass->values[which] = value;
    } else if (value >= 0 && value != pass->values[which]) {
        rc_add_note(rc_complain(a, syntax->place, "the pass '%s' already has another '%s'",
                                pass->def.name, setting_names[which]),
                    pass->written[which]->place, "it is set here");
    }
}

static pass_state *open_pass(rc_analyzer *a, const char *name, rc_place name_place, rc_place place,
                             const rc_pass_def *parent)
{
    void **slot = rc_map_slot(&a->passes, rc_str_of(name));
    pass_state *pass = *slot;
    if (!pass) {
        pass = *slot = RC_NEW(a->arena, pass_state);
        pass->def = (rc_pass_def){name, "", name_place, a->program->passes.count, .parent = parent};
        RC_PUSH(a->arena, &a->program->passes, &pass->def);
    } else if (parent && parent != pass->def.parent) {
        rc_add_note(rc_complain(a, name_place, "the pass '%s' does not belong inside '%s'", name,
                                parent->name),
                    pass->def.place, "it is first opened here");
    }
    if (strcmp(name, "none") == 0)
        rc_complain(a, name_place, "a pass cannot be named 'none', which stands for no pass");
    if (!pass->def.help[0])
        pass->def.help = rc_place_comment(a->arena, place);
    return pass;
}

rc_pass_def *rc_open_pass(rc_analyzer *a, const rc_statement *statement, rc_pass_def *parent)
{
    const rc_syntax *name = statement->name;
    pass_state *pass = open_pass(a, name->name, name->place, statement->place, parent);
    for (size_t i = 0; statement->arguments && i < statement->arguments->parts.count; i++)
        read_setting(a, pass, statement->arguments->parts.items[i]);
    return &pass->def;
}

rc_pass_def *rc_open_file_pass(rc_analyzer *a, const rc_statement *rule)
{
    const char *file = rc_path_name(rule->place.source->path);
    const char *dot = strrchr(file, '.');
    rc_str stem = {file, dot && dot > file ? (size_t)(dot - file) : strlen(file)};
    const char *name = rc_str_is(stem, "-") ? "stdin" : rc_str_copy(a->arena, stem).bytes;
    return &open_pass(a, name, rule->place, rule->place, NULL)->def;
}

static void inherit(rc_analyzer *a, pass_state *pass)
{
    static const pass_state outermost = {.def.stage = RC_STAGE_CLEAN};
    rc_pass_def *def = &pass->def;
    const pass_state *outer = def->parent ? state_of(a, def->parent) : &outermost;
    pass->has_stage = pass->written[STAGE] || outer->has_stage;
    def->stage = pass->written[STAGE] ? (rc_stage)pass->values[STAGE] : outer->def.stage;
    def->opset = pass->written[OPSET] ? pass->values[OPSET] : outer->def.opset;
    def->is_optional = pass->written[OPTIONAL] ? pass->values[OPTIONAL] : outer->def.is_optional;
    def->writes_defaults =
        pass->written[WRITE_DEFAULTS] ? pass->values[WRITE_DEFAULTS] : outer->def.writes_defaults;
    def->families = pass->written[FAMILY] ? pass->family : outer->def.families;
    if (pass->written[OPSET] && rc_stages[def->stage].goal != RC_GOAL_CONVERT)
        rc_complain(a, pass->written[OPSET]->place,
                    "only a pass of the stage 'upgrade' or 'downgrade' has an opset")
            ->hint = "to limit a rule, write a guard such as 'if opset >= 13'";
}

static bool builds_primitive(const rc_expr *expr, void *unused)
{
    (void)unused;
    return expr->kind == RC_EXPR_NODE && !expr->is_pattern && expr->op->def &&
           !expr->op->def->domain;
}

/* A pass that names no stage, but builds a tile primitive, can only be meant for lowering. */
static void fit_stage(rc_analyzer *a, const rc_rule_def *rule)
{
    pass_state *pass = state_of(a, rule->pass);
    const rc_expr *primitive = rc_expr_find(rule->result, builds_primitive, NULL);
    for (size_t i = 0; i < rule->clauses.count && !primitive; i++)
        primitive = rc_expr_find(rule->clauses.items[i].value, builds_primitive, NULL);

    if (primitive && !pass->has_stage)
        pass->def.stage = RC_STAGE_LOWER;
    else if (primitive && pass->def.stage != RC_STAGE_LOWER)
        rc_complain(a, primitive->place, "%s is a tile primitive, which only lowering can build",
                    primitive->op->name)
            ->hint = "give the pass 'stage = lower', or the op a domain";
    if (pass->def.stage == RC_STAGE_UPGRADE && !pass->def.opset)
        rc_complain(a, pass->def.place, "an upgrade needs the opset that it raises to")->hint =
            "write (stage = upgrade, opset = N)";
    if (pass->def.stage == RC_STAGE_DOWNGRADE && !pass->def.opset)
        rc_complain(a, pass->def.place, "a downgrade needs the opset that it lowers from")->hint =
            "write (stage = downgrade, opset = N)";
}

void rc_settle_passes(rc_analyzer *a)
{
    for (size_t i = 0; i < a->program->passes.count; i++)
        inherit(a, state_of(a, a->program->passes.items[i]));
    for (size_t i = 0; i < a->rules.count; i++)
        fit_stage(a, a->rules.items[i]);
    for (size_t i = 0; i < a->program->passes.count; i++) {
        rc_pass_def *pass = &state_of(a, a->program->passes.items[i])->def;
        if (pass->stage == RC_STAGE_LOWER && !pass->families)
            pass->families = rc_implied_families(a, pass);
    }

    /* These stages run whatever passes are chosen, so `nops` has no say over them. */
    for (size_t i = 0; i < a->rules.count; i++) {
        rc_rule_def *rule = a->rules.items[i];
        if (!rc_stage_is_optional(rule->pass->stage))
            rule->flags &= ~(unsigned)RC_RULE_NOP;
    }
}
