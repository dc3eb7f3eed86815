#include "cli/opt/arguments.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* An option, or with no name the title of a group of them. */
typedef struct option_row {
    const char *name, *value, *help;
    size_t field; /* in rc_arguments, of a string or a switch's bool; 0 for the library's options */
} option_row;

static const option_row rows[] = {
#define GROUP(title) {NULL, NULL, title, 0},
#define OPTION(name, value, setter, field, python, help, details) {name, value, help, 0},
#define COMMAND_OPTION(name, value, field, help, details) \
    {name, value, help, offsetof(rc_arguments, field)},
#include "api/options.def"
    {0}};

/* Each of these can be shortened to its first letter. */
static const char *const short_options[] = {"output", "passes", "quiet", "help", NULL};
static const char *const inspecting_options[] = {"print",   "dot",   "report", "verify",
                                                 "explain", "trace", NULL};

static bool is_standard_stream(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

__attribute__((format(printf, 2, 3))) static bool refuse(const rc_arguments *arguments,
                                                         const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fprintf(stderr, "%s: error: ", arguments->program);
    vfprintf(stderr, format, values);
    fprintf(stderr, "\nTry '%s --help'.\n", arguments->program);
    va_end(values);
    return false;
}

/* ---- Parsing ---- */

typedef struct parser {
    rc_arguments *arguments;
    rc_context *context;
    rc_optimizer *optimizer;
    char **next, **end;
} parser;

static const option_row *option_named(const char *name)
{
    for (const option_row *row = rows; row->help; row++)
        if (row->name && strcmp(row->name, name) == 0)
            return row;
    return NULL;
}

/* `value` is NULL unless it was in the same word. */
static bool take_option(parser *p, const char *name, const char *value)
{
    const option_row *row = option_named(name);
    if (row && row->value && !value && p->next < p->end)
        value = *p->next++;
    p->arguments->has_dumps |= strcmp(name, "print-after") == 0;
    p->arguments->is_inspecting |=
        p->arguments->has_dumps || is_among(name, inspecting_options) || strstr(name, "verify-");

    /* The library also writes the message for an unknown option. */
    if (!row || !row->field)
        return rc_optimizer_set(p->optimizer, name, value) == RC_OK ||
               refuse(p->arguments, "%s", rc_context_message(p->context));
    if (row->value ? !value || !*value : value != NULL)
        return refuse(p->arguments, "--%s takes %s", name, row->value ? row->value : "no value");

    void *field = (char *)p->arguments + row->field;
    if (value)
        *(const char **)field = value;
    else
        *(bool *)field = true;
    return true;
}

static bool take_long_option(parser *p, const char *word)
{
    char name[64];
    size_t length = strcspn(word, "=");
    snprintf(name, sizeof name, "%.*s", (int)length, word);
    return take_option(p, name, word[length] ? word + length + 1 : NULL);
}

static bool take_short_option(parser *p, const char *word)
{
    for (const char *const *name = short_options; *name; name++)
        if (**name == *word)
            return take_option(p, *name, word[1] ? word + 1 : NULL);
    return refuse(p->arguments, "there is no option -%s", word);
}

static bool take_input(parser *p, const char *word)
{
    if (p->arguments->input)
        return refuse(p->arguments, "there can be only one input; to write '%s', put -o before it",
                      word);
    p->arguments->input = word;
    return true;
}

/* ---- Checking ---- */

static bool check(const rc_arguments *a)
{
    if (a->help || a->version || a->list_passes)
        return true;
    if (a->list_ops)
        return a->target || refuse(a, "--list-ops needs a --target");
    if (!a->input)
        return refuse(a, "no input model; name an ONNX file");
    if (!a->output && (a->writes_folder || !a->is_inspecting))
        return refuse(a, "no output; add -o %s", a->writes_folder ? "FOLDER" : "OUT.onnx");
    if (a->external_data && a->single_file)
        return refuse(a, "--external-data and --single-file exclude each other");
    if (a->writes_folder && (a->external_data || a->single_file))
        return refuse(a, "--external-data and --single-file are for ONNX output, not --target");
    if ((a->writes_folder || a->external_data || a->depfile) &&
        (!a->output || is_standard_stream(a->output)))
        return refuse(a, "--target, --external-data and --depfile need -o with a path");
    int streams = (a->print || a->has_dumps) + is_standard_stream(a->output) +
                  is_standard_stream(a->report) + is_standard_stream(a->dot) +
                  is_standard_stream(a->depfile);
    return streams <= 1 || refuse(a, "only one output can go to standard output");
}

bool rc_parse_arguments(rc_arguments *arguments, int argc, char **argv, rc_context *context,
                        rc_optimizer *optimizer)
{
    parser p = {arguments, context, optimizer, argv + 1, argv + argc};
    bool options_ended = false;
    bool is_valid = true;
    while (is_valid && p.next < p.end) {
        const char *word = *p.next++;
        if (options_ended || word[0] != '-' || is_standard_stream(word))
            is_valid = take_input(&p, word);
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else if (word[1] == '-')
            is_valid = take_long_option(&p, word + 2);
        else
            is_valid = take_short_option(&p, word + 1);
    }
    arguments->writes_folder = rc_optimizer_writes_folder(optimizer, arguments->target);
    return is_valid && check(arguments);
}

/* ---- Help ---- */

static void print_row(const option_row *row)
{
    if (!row->name) {
        printf("\n%s:\n", row->help);
        return;
    }
    int width =
        is_among(row->name, short_options) ? printf("  -%c, ", *row->name) : printf("      ");
    width += printf("--%s %s", row->name, row->value ? row->value : "");
    printf("%*s %s\n", width < 30 ? 30 - width : 0, "", row->help);
}

void rc_print_help(const char *program, const rc_optimizer *optimizer)
{
    printf("Usage: %s IN.onnx -o OUT.onnx [OPTION]...\n"
           "       %s IN.onnx --target CHIP -o OUT.onnx|FOLDER [OPTION]...\n"
           "Optimize an ONNX model, or lower it for a chip. A path of - is a standard stream.\n",
           program, program);
    for (const option_row *row = rows; row->help; row++)
        print_row(row);

    printf("\nChips:");
    for (size_t i = 0; rc_optimizer_chip(optimizer, i); i++)
        printf(" %s", rc_optimizer_chip(optimizer, i));
    printf("\n\nExamples:\n"
           "  %s model.onnx -o small.onnx --verify\n"
           "  %s model.onnx -o small.onnx -p nops --dim batch=1\n"
           "  %s model.onnx --explain /attn/Reshape\n"
           "  %s model.onnx --target atlas_a2 --shape input_ids=1x128 -o kernels\n"
           "\nThe exit status is 0 for success, 1 for bad input or a failed check, and 2 for a "
           "wrong call.\n",
           program, program, program, program);
}
