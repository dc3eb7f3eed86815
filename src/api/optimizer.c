/* Making, setting up and querying an optimizer. */
#include "api/options.h"

typedef struct optimizer_call {
    rc_context *context;
    const rc_rules *const *sets;
    size_t set_count;
    rc_arena *arena;
    rc_optimizer *optimizer;
} optimizer_call;

const char *rc_version(void)
{
    return PACKAGE_VERSION;
}

static void list_passes(rc_optimizer *optimizer)
{
    const rc_pass_entry *pass;
    for (size_t i = 0; (pass = rc_rulebook_pass(optimizer->book, i)); i++) {
        RC_PUSH(optimizer->arena, &optimizer->defaults, pass->is_enabled);
        if (rc_stage_is_optional(pass->stage))
            RC_PUSH(optimizer->arena, &optimizer->passes,
                    (rc_pass_info){pass->name, pass->help ? pass->help : "",
                                   pass->parent ? pass->parent->name : NULL, pass->is_enabled});
    }
}

/* Skipping wins over enabling in whichever order they come, so this starts from the defaults. */
static void mark_enabled_passes(rc_optimizer *optimizer)
{
    rc_rulebook *book = optimizer->book;
    for (size_t i = 0; i < optimizer->defaults.count; i++)
        rc_rulebook_pass(book, i)->is_enabled = optimizer->defaults.items[i];
    rc_options_select(&optimizer->options, book);

    rc_pass_info *info = optimizer->passes.items;
    const rc_pass_entry *pass;
    for (size_t i = 0; (pass = rc_rulebook_pass(book, i)); i++)
        if (rc_stage_is_optional(pass->stage))
            (info++)->is_enabled = pass->is_enabled;
}

static void make(void *data)
{
    optimizer_call *call = data;
    rc_arena *arena = call->arena = rc_arena_new(call->context->arena);
    rc_optimizer *optimizer = RC_NEW(arena, rc_optimizer);
    *optimizer = (rc_optimizer){
        .context = call->context,
        .arena = arena,
        .sets = RC_COPY(arena, const rc_rules *, call->sets, call->set_count),
        .set_count = call->set_count,
        .options.rewrite = RC_DEFAULT_REWRITE_SETTINGS,
        .book = rc_rulebook_new(arena, call->sets, call->set_count),
    };
    list_passes(optimizer);
    call->optimizer = optimizer;
}

rc_status rc_optimizer_new(rc_context *context, const rc_rules *const *sets, size_t count,
                           rc_optimizer **optimizer)
{
    optimizer_call call = {.context = context, .sets = sets, .set_count = count};
    rc_status status = rc_protect(context, make, &call);
    if (status != RC_OK && call.arena)
        rc_arena_free(call.arena);
    *optimizer = call.optimizer;
    return status;
}

void rc_optimizer_free(rc_optimizer *optimizer)
{
    if (optimizer)
        rc_arena_free(optimizer->arena);
}

typedef struct set_call {
    rc_optimizer *optimizer;
    const char *name, *value;
} set_call;

static void set(void *data)
{
    const set_call *call = data;
    rc_options_set(call->optimizer, call->name, call->value);
    mark_enabled_passes(call->optimizer);
}

rc_status rc_optimizer_set(rc_optimizer *optimizer, const char *name, const char *value)
{
    return rc_protect(optimizer->context, set, &(set_call){optimizer, name, value});
}

const rc_pass_info *rc_optimizer_pass(const rc_optimizer *optimizer, size_t index)
{
    return index < optimizer->passes.count ? &optimizer->passes.items[index] : NULL;
}

const char *rc_optimizer_chip(const rc_optimizer *optimizer, size_t index)
{
    const rc_chip *chip = rc_rulebook_chip(optimizer->book, index);
    return chip ? chip->name : NULL;
}

int rc_optimizer_writes_folder(const rc_optimizer *optimizer, const char *chip)
{
    const rc_chip *found;
    for (size_t i = 0; chip && (found = rc_rulebook_chip(optimizer->book, i)); i++)
        if (strcmp(found->name, chip) == 0)
            return rc_leaves_onnx(found);
    return 0;
}

typedef struct list_call {
    const rc_optimizer *optimizer;
    const char *chip;
    rc_write_fn *write;
    void *user;
} list_call;

static void list_ops(void *data)
{
    const list_call *call = data;
    rc_context *context = call->optimizer->context;
    rc_text text = {.arena = context->call};
    rc_list_ops(context->call, call->optimizer->book, call->chip, &text);
    if (call->write(call->user, text.bytes, text.length))
        rc_fail(context, RC_ERROR_IO, "cannot write the list of operators");
}

rc_status rc_optimizer_list_ops(const rc_optimizer *optimizer, const char *chip, rc_write_fn *write,
                                void *user)
{
    return rc_protect(optimizer->context, list_ops, &(list_call){optimizer, chip, write, user});
}
