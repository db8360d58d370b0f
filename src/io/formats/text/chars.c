/* Parts of a text, and names as people spell them. */
#include "text.h"

#include <string.h>

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

vxr_chars vxr_chars_of(const char *string)
{
    return (vxr_chars){string, strlen(string)};
}

vxr_chars vxr_chars_trim(vxr_chars chars)
{
    while (chars.length && vxr_is_space(chars.start[chars.length - 1]))
        chars.length--;
    while (chars.length && vxr_is_space(*chars.start))
        chars = (vxr_chars){chars.start + 1, chars.length - 1};
    return chars;
}

bool vxr_chars_is(vxr_chars chars, const char *word)
{
    if (chars.length != strlen(word))
        return false;
    for (size_t i = 0; i < chars.length; i++)
        if (lower(chars.start[i]) != lower(word[i]))
            return false;
    return true;
}

vxr_simple_name vxr_chars_simplify(vxr_chars chars)
{
    vxr_simple_name simple = {""};
    for (size_t i = 0, length = 0; i < chars.length && length + 1 < sizeof simple.text; i++) {
        const int c = lower(chars.start[i]);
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
