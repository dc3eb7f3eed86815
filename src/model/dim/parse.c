/* Reading the formulas that exporters write as the names of dimensions. */
#include "model/dim/dim.h"

static bool is_operator(char c)
{
    return c == '+' || c == '-' || c == '*';
}

static rc_str trimmed(const char *start, const char *end)
{
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    return (rc_str){start, (size_t)(end - start)};
}

rc_dim rc_dim_parse(rc_symbols *symbols, rc_str text, const rc_map *names)
{
    rc_dim sum = rc_dim_of(0), term = rc_dim_of(1);
    bool has_name = false;
    size_t words = 0;
    for (size_t start = 0, end = 0; text.length && end <= text.length; end++) {
        if (end < text.length && !is_operator(text.bytes[end]))
            continue;
        rc_str word = trimmed(text.bytes + start, text.bytes + end);
        int64_t number = 0;
        bool is_number = rc_parse_int(word, &number);
        const rc_dim *named = is_number ? NULL : rc_map_get(names, word);
        if (!is_number && !named)
            return RC_DIM_UNKNOWN;
        has_name |= !is_number;
        words++;
        term = rc_dim_mul(symbols, term, named ? *named : rc_dim_of(number));
        if (end == text.length || text.bytes[end] != '*') {
            sum = rc_dim_add(symbols, sum, term);
            term = rc_dim_of(end < text.length && text.bytes[end] == '-' ? -1 : 1);
        }
        start = end + 1;
    }
    return has_name && words > 1 ? sum : RC_DIM_UNKNOWN;
}
