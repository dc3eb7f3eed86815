#include "base/json.h"

enum { INDENT = 2 };

static rc_json open_with(const char *brackets, rc_text *text, int indent, rc_json_layout layout)
{
    rc_text_add(text, (rc_str){brackets, 1});
    return (rc_json){text, layout == RC_JSON_LINES ? indent + INDENT : 0, brackets[1], false};
}

rc_json rc_json_begin(rc_text *text, rc_json_layout layout)
{
    return open_with("{}", text, 0, layout);
}

void rc_json_close(rc_json *json)
{
    if (json->indent)
        rc_text_printf(json->text, "\n%*s", json->indent - INDENT, "");
    rc_text_add(json->text, (rc_str){&json->closer, 1});
}

rc_text *rc_json_item(rc_json *parent, const char *key)
{
    if (parent->indent)
        rc_text_printf(parent->text, "%s\n%*s", parent->has_items ? "," : "", parent->indent, "");
    else if (parent->has_items)
        rc_text_add(parent->text, rc_str_of(", "));
    parent->has_items = true;
    if (key) {
        rc_text_json(parent->text, rc_str_of(key));
        rc_text_add(parent->text, rc_str_of(": "));
    }
    return parent->text;
}

rc_json rc_json_object(rc_json *parent, const char *key, rc_json_layout layout)
{
    return open_with("{}", rc_json_item(parent, key), parent->indent, layout);
}

rc_json rc_json_array(rc_json *parent, const char *key, rc_json_layout layout)
{
    return open_with("[]", rc_json_item(parent, key), parent->indent, layout);
}

void rc_json_string(rc_json *parent, const char *key, rc_str string)
{
    rc_text_json(rc_json_item(parent, key), string);
}

void rc_json_int(rc_json *parent, const char *key, int64_t number)
{
    rc_text_printf(rc_json_item(parent, key), "%jd", (intmax_t)number);
}
