/* Parsing the values of the options that options.def lists. */
#include "api/options.h"

#include <ctype.h>
#include <math.h>

typedef struct option option;

/* One option as it is being set. */
typedef struct setting {
    rc_optimizer *optimizer;
    const option *option;
    rc_str value; /* lives as long as the optimizer */
    void *field;
} setting;

struct option {
    rc_option_info info;
    void (*set)(const setting *setting);
    size_t field; /* an offset into rc_options */
};

rc_str rc_next_item(rc_str *list, char separator)
{
    const char *end = memchr(list->bytes, separator, list->length);
    rc_str item = {list->bytes, end ? (size_t)(end - list->bytes) : list->length};
    *list = end ? (rc_str){end + 1, list->length - item.length - 1} : (rc_str){0};
    return item;
}

static _Noreturn void refuse_value(const setting *setting)
{
    rc_context *context = setting->optimizer->context;
    rc_fail(context, RC_ERROR_ARGUMENT, "--%s takes %s, not '%s'", setting->option->info.name,
            setting->option->info.value, rc_printable(context->call, setting->value));
}

static int64_t parse_count(const setting *setting, rc_str digits)
{
    int64_t number;
    if (!rc_parse_int(digits, &number) || number < 0)
        refuse_value(setting);
    return number;
}

static bool is_label(rc_str text)
{
    return text.length && (isalpha((unsigned char)text.bytes[0]) || text.bytes[0] == '_');
}

/* The name may itself hold an equals sign. A comma may end the sizes. */
static rc_named_sizes named_sizes(const setting *setting, bool allows_free)
{
    rc_str value = setting->value;
    const char *equals = memrchr(value.bytes, '=', value.length);
    if (!equals || equals == value.bytes)
        refuse_value(setting);

    rc_named_sizes result = {.name = {value.bytes, (size_t)(equals - value.bytes)}};
    rc_str sizes = {equals + 1, value.length - result.name.length - 1};
    if (sizes.length == 0)
        return result;
    char separator = memchr(sizes.bytes, ',', sizes.length) ? ',' : 'x';
    sizes.length -= sizes.bytes[sizes.length - 1] == ',';
    rc_arena *arena = setting->optimizer->arena;
    while (sizes.bytes) {
        rc_str item = rc_next_item(&sizes, separator);
        bool is_unnamed = rc_str_is_among(item, "? * -1 None");
        bool is_free = allows_free && (is_unnamed || is_label(item));
        RC_PUSH(arena, &result.sizes, is_free ? RC_FREE_SIZE : parse_count(setting, item));
        RC_PUSH(arena, &result.labels, is_free && !is_unnamed ? item : (rc_str){0});
    }
    return result;
}

static void set_switch(const setting *setting)
{
    *(bool *)setting->field = true;
}

static void set_name(const setting *setting)
{
    *(rc_str *)setting->field = setting->value;
}

static void add_name(const setting *setting)
{
    RC_PUSH(setting->optimizer->arena, (rc_names *)setting->field, setting->value);
}

static void set_count(const setting *setting)
{
    *(uint64_t *)setting->field = (uint64_t)parse_count(setting, setting->value);
}

static void set_bytes(const setting *setting)
{
    static const char units[] = "KMG";
    rc_str digits = setting->value;
    const char *unit = digits.length ? strchr(units, digits.bytes[digits.length - 1]) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    digits.length -= unit != NULL;
    int64_t number = parse_count(setting, digits);
    if (number > INT64_MAX >> shift)
        refuse_value(setting);
    *(uint64_t *)setting->field = (uint64_t)number << shift;
}

static void set_opset(const setting *setting)
{
    int64_t opset = parse_count(setting, setting->value);
    if (opset < RC_OLDEST_OPSET || opset > RC_NEWEST_OPSET)
        rc_fail(setting->optimizer->context, RC_ERROR_ARGUMENT,
                "--opset takes a number from %d to %d", RC_OLDEST_OPSET, RC_NEWEST_OPSET);
    *(int64_t *)setting->field = opset;
}

static void add_dumps(const setting *setting)
{
    rc_context *context = setting->optimizer->context;
    for (rc_str names = setting->value; names.bytes;) {
        rc_str name = rc_next_item(&names, ',');
        unsigned bit = rc_stage_named(name);
        if (rc_str_is(name, "load") || rc_str_is(name, "plan"))
            bit = rc_str_is(name, "load") ? RC_AFTER_LOAD : RC_AFTER_PLAN;
        else if (bit == RC_STAGE_COUNT)
            rc_fail(context, RC_ERROR_ARGUMENT, "there is no stage '%s'; they are load, %s, plan",
                    rc_printable(context->call, name), rc_stage_names(context->call));
        *(unsigned *)setting->field |= 1u << bit;
    }
}

static void enable_list(rc_rulebook *book, rc_str names, bool enabled)
{
    while (names.bytes) {
        rc_str name = rc_next_item(&names, ',');
        if (!rc_str_is(name, "none"))
            rc_rulebook_enable(book, name, enabled);
    }
}

static void add_passes(const setting *setting)
{
    enable_list(setting->optimizer->book, setting->value, true); /* fails on an unknown name */
    add_name(setting);
}

static void set_passes(const setting *setting)
{
    add_passes(setting);
    setting->optimizer->options.only_listed = true;
}

static void add_dim(const setting *setting)
{
    rc_named_sizes dim = named_sizes(setting, false);
    if (dim.sizes.count != 1)
        refuse_value(setting);
    RC_PUSH(setting->optimizer->arena, (rc_sizes_list *)setting->field, dim);
}

/* Bounds are kept as two sizes. */
static void add_dim_or_bounds(const setting *setting)
{
    rc_str value = setting->value;
    const char *end = value.bytes + value.length, *equals = memrchr(value.bytes, '=', value.length);
    const char *dots = equals && equals > value.bytes ? strstr(equals, "..") : NULL;
    if (!dots) {
        add_dim(setting);
        return;
    }
    rc_arena *arena = setting->optimizer->arena;
    int64_t low, high;
    if (!rc_parse_int((rc_str){equals + 1, (size_t)(dots - equals - 1)}, &low) ||
        !rc_parse_int((rc_str){dots + 2, (size_t)(end - dots - 2)}, &high) || low < 0 || low > high)
        rc_fail(setting->optimizer->context, RC_ERROR_ARGUMENT,
                "--dim takes NAME=LOW..HIGH with 0 <= LOW <= HIGH, not '%s'",
                rc_printable(arena, value));
    rc_named_sizes dim = {.name = {value.bytes, (size_t)(equals - value.bytes)}};
    RC_PUSH(arena, &dim.sizes, low);
    if (high > low)
        RC_PUSH(arena, &dim.sizes, high);
    RC_PUSH(arena, (rc_sizes_list *)setting->field, dim);
}

static void add_shape(const setting *setting)
{
    RC_PUSH(setting->optimizer->arena, (rc_sizes_list *)setting->field, named_sizes(setting, true));
}

static void add_tile(const setting *setting)
{
    rc_named_sizes tile = named_sizes(setting, false);
    if (tile.sizes.count == 0)
        refuse_value(setting);
    RC_PUSH(setting->optimizer->arena, &setting->optimizer->options.tiles,
            (rc_tile_override){tile.name, tile.sizes.items, tile.sizes.count});
}

static void set_precision(const setting *setting)
{
    if (!rc_str_is(setting->value, "fp16") && !rc_str_is(setting->value, "fp32"))
        refuse_value(setting);
    *(bool *)setting->field = rc_str_is(setting->value, "fp16");
}

static void add_assignment(const setting *setting)
{
    if (!memchr(setting->value.bytes, '=', setting->value.length))
        refuse_value(setting);
    add_name(setting);
}

static void set_tolerance(const setting *setting)
{
    double number;
    if (!rc_parse_real(setting->optimizer->context->call, setting->value, &number) ||
        !isfinite(number) || number < 0)
        refuse_value(setting);
    *(double *)setting->field = number;
    setting->optimizer->options.verify.has_tolerance = true;
}

static const option table[] = {
#define GROUP(title)
#define OPTION(name, value, setter, field, python, help, details) \
    {{name, value, help}, setter, offsetof(rc_options, field)},
#define COMMAND_OPTION(...)
#include "api/options.def"
};

/* With rulec-opt's own, so that a misspelling of one of those gets a suggestion too. */
static const char *const all_names[] = {
#define GROUP(title)
#define OPTION(name, ...) name,
#define COMMAND_OPTION(name, ...) name,
#include "api/options.def"
};

const rc_option_info *rc_option(size_t index)
{
    return index < RC_COUNT(table) ? &table[index].info : NULL;
}

static const option *option_named(rc_context *context, const char *name)
{
    for (size_t i = 0; i < RC_COUNT(table); i++)
        if (strcmp(table[i].info.name, name) == 0)
            return &table[i];
    rc_suggestion suggestion = {.word = rc_str_of(name)};
    for (size_t i = 0; i < RC_COUNT(all_names); i++)
        rc_suggest(&suggestion, all_names[i]);
    if (suggestion.best && strcmp(suggestion.best, name) == 0)
        rc_fail(context, RC_ERROR_ARGUMENT, "--%s is an option of rulec-opt, not of the library",
                name);
    rc_fail(context, RC_ERROR_ARGUMENT, "there is no option --%s%s",
            rc_printable(context->call, suggestion.word),
            suggestion.best ? rc_format(context->call, "; did you mean --%s?", suggestion.best)
                            : "");
}

void rc_options_set(rc_optimizer *optimizer, const char *name, const char *value)
{
    const option *option = option_named(optimizer->context, name);
    if ((value != NULL) != (option->info.value != NULL))
        rc_fail(optimizer->context, RC_ERROR_ARGUMENT, "--%s takes %s", name,
                value ? "no value" : option->info.value);

    rc_str copy = rc_str_copy(optimizer->arena, rc_str_of(value ? value : ""));
    option->set(&(setting){optimizer, option, copy, (char *)&optimizer->options + option->field});
    optimizer->options.verify.is_on |= strncmp(name, "verify-", strlen("verify-")) == 0;
}

void rc_options_select(const rc_options *options, rc_rulebook *book)
{
    if (options->only_listed)
        rc_rulebook_disable_all(book);
    for (size_t i = 0; i < options->enabled.count; i++)
        enable_list(book, options->enabled.items[i], true);
    for (size_t i = 0; i < options->skipped.count; i++)
        enable_list(book, options->skipped.items[i], false);
}
