/* Parts of a text, and names as people spell them. */
#include "text.h"

#include <string.h>

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

vxr_span vxr_span_of(const char *string)
{
    return (vxr_span){string, strlen(string)};
}

vxr_span vxr_span_trim(vxr_span span)
{
    while (span.length && vxr_is_space(span.start[span.length - 1]))
        span.length--;
    while (span.length && vxr_is_space(*span.start))
        span = (vxr_span){span.start + 1, span.length - 1};
    return span;
}

bool vxr_span_is(vxr_span span, const char *word)
{
    if (span.length != strlen(word))
        return false;
    for (size_t i = 0; i < span.length; i++)
        if (lower(span.start[i]) != lower(word[i]))
            return false;
    return true;
}

vxr_simple_name vxr_span_simplify(vxr_span span)
{
    vxr_simple_name simple = {""};
    for (size_t i = 0, length = 0; i < span.length && length + 1 < sizeof simple.text; i++) {
        const int c = lower(span.start[i]);
        if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'))
            simple.text[length++] = (char)c;
    }
    return simple;
}

bool vxr_name_among(const char *name, size_t length, const char *words)
{
    while (*words) {
        const bool any_start = *words == '*';
        const char *word = words + any_start;
        const size_t size = strcspn(word, " ");
        if ((any_start ? size <= length : size == length) &&
            memcmp(name + length - size, word, size) == 0)
            return true;
        words = word + size + (word[size] == ' ');
    }
    return false;
}
