/* Writing JSON, with the commas and the indentation taken care of. */
#ifndef RC_BASE_JSON_H
#define RC_BASE_JSON_H

#include "base/text.h"

typedef enum rc_json_layout { RC_JSON_INLINE, RC_JSON_LINES /* a line an item */ } rc_json_layout;

/* An object or array that is still open. Close it before adding to its parent again. */
typedef struct rc_json {
    rc_text *text;
    int indent; /* of its items, or 0 if they are inline */
    char closer;
    bool has_items;
} rc_json;

/* Opens the outermost object. */
rc_json rc_json_begin(rc_text *text, rc_json_layout layout);
void rc_json_close(rc_json *json);

/* Each of these adds an item. `key` is NULL in an array. */
rc_json rc_json_object(rc_json *parent, const char *key, rc_json_layout layout);
rc_json rc_json_array(rc_json *parent, const char *key, rc_json_layout layout);
void rc_json_string(rc_json *parent, const char *key, rc_str string);
void rc_json_int(rc_json *parent, const char *key, int64_t number);
/* The caller writes the item's value to the text that is returned. */
rc_text *rc_json_item(rc_json *parent, const char *key);

#endif
