#include "model/stage.h"

#include "base/text.h"

#define RULES_OF(stage) (1u << RC_STAGE_##stage)

const rc_stage_info rc_stages[RC_STAGE_COUNT] = {
    [RC_STAGE_UPGRADE] = {"upgrade",
                          "These run when `--opset` raises the opset, before all others.",
                          RC_GOAL_CONVERT, .budget = 16},
    [RC_STAGE_DOWNGRADE] = {"downgrade", "These run when `--opset` lowers the opset.",
                            RC_GOAL_CONVERT, .budget = 16},
    [RC_STAGE_CLEAN] = {"clean", "These only simplify, and stay on through the stages that follow.",
                        RC_GOAL_OPTIMIZE, .budget = 16},
    /* Going backwards meets the root of a large pattern before that of a smaller one inside it. */
    [RC_STAGE_RECOGNIZE] = {"recognize",
                            "These find large patterns before folding takes them apart.",
                            RC_GOAL_OPTIMIZE, .keeps = RULES_OF(CLEAN), .sweeps_backwards = true},
    [RC_STAGE_FOLD] = {"fold", "These fold operators into weights and into their neighbors.",
                       RC_GOAL_OPTIMIZE, .keeps = RULES_OF(CLEAN) | RULES_OF(RECOGNIZE)},
    [RC_STAGE_LEGALIZE] = {"legalize", "These run last, and take apart what a toolchain lacks.",
                           RC_GOAL_OPTIMIZE, .keeps = RULES_OF(CLEAN), .is_binding = true,
                           .budget = 64},
    /* One Gelu becomes thirty primitives, each in several steps. */
    [RC_STAGE_LOWER] = {"lower", "These run under `--target`, after all others.", RC_GOAL_LOWER,
                        .budget = 256},
};

rc_stage rc_stage_named(rc_str name)
{
    rc_stage stage = 0;
    while (stage < RC_STAGE_COUNT && !rc_str_is(name, rc_stages[stage].name))
        stage++;
    return stage;
}

const char *rc_stage_names(rc_arena *arena)
{
    rc_text names = {.arena = arena};
    for (rc_stage stage = 0; stage < RC_STAGE_COUNT; stage++)
        rc_text_printf(&names, "%s%s", stage ? ", " : "", rc_stages[stage].name);
    return rc_text_string(&names);
}

bool rc_has_family(const char *const *families, const char *family)
{
    while (families && *families && strcmp(*families, family) != 0)
        families++;
    return families && *families;
}

bool rc_runs_for(rc_stage stage, const char *const *families, const rc_chip *chip)
{
    if (families)
        return chip && rc_has_family(families, chip->family);
    return stage != RC_STAGE_LOWER || !chip || !chip->runs_onnx;
}
