#include "elements.h"

#include <math.h>
#include <string.h>

#include <expat.h>

static const char blanks[] = " \t\n";

typedef struct reader {
    XML_Parser parser;
    const char *file;
    int lines_before;
    vxr_status status;
    vxr_element *root, *open;
    int depth;
} reader;

static vxr_element here(const reader *in)
{
    return (vxr_element){.file = in->file,
                         .line = in->lines_before + (int)XML_GetCurrentLineNumber(in->parser)};
}

static void stop(reader *in, vxr_status status)
{
    const vxr_element place = here(in);
    in->status = vxr_element_blame(&place, status);
    XML_StopParser(in->parser, XML_FALSE);
}

/* One allocation holds the element, and then its words. */
static vxr_element *make_element(const reader *in, const char *name, const char **attributes)
{
    size_t count = 0, bytes = strlen(name) + 1;
    for (; attributes[count]; count++)
        bytes += strlen(attributes[count]) + 1;
    const size_t head = sizeof(vxr_element) + (count + 1) * sizeof(char *);
    vxr_element *made = vxr_alloc(1, head + bytes, "an XML element");
    if (!made)
        return NULL;
    *made = here(in);
    char *words = (char *)made + head;
    made->name = words;
    words = stpcpy(words, name) + 1;
    for (size_t i = 0; i < count; i++) {
        made->attributes[i] = words;
        words = stpcpy(words, attributes[i]) + 1;
    }
    return made;
}

static void on_start(void *data, const XML_Char *name, const XML_Char **attributes)
{
    reader *in = data;
    if (++in->depth > VXR_MAX_XML_DEPTH) {
        stop(in, vxr_fail(VXR_ERROR_LIMIT, "this is nested more than %d deep", VXR_MAX_XML_DEPTH));
        return;
    }
    vxr_element *made = make_element(in, name, attributes), *parent = in->open;
    if (!made) {
        stop(in, VXR_ERROR_MEMORY);
        return;
    }
    made->parent = parent;
    *(!parent ? &in->root : parent->last ? &parent->last->next : &parent->first) = made;
    if (parent)
        parent->last = made;
    in->open = made;
}

static void on_characters(void *data, const XML_Char *characters, int count)
{
    reader *in = data;
    for (; count && strchr(blanks, *characters); count--)
        characters++;
    if (!in->status && count)
        vxr_append(in->open->text, sizeof in->open->text, "%.*s", count, characters);
}

static void on_end(void *data, const XML_Char *name)
{
    (void)name;
    reader *in = data;
    if (in->status)
        return;
    in->open = in->open->parent;
    in->depth--;
}

/* Only there can entities be declared, which let a small file grow without bound. */
static void on_doctype(void *data, const XML_Char *name, const XML_Char *system_id,
                       const XML_Char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id;
    if (has_subset)
        stop(data, vxr_fail(VXR_ERROR_FORMAT, "a DOCTYPE with declarations is not read"));
}

vxr_status vxr_elements_parse(vxr_element **root, const vxr_text *text)
{
    reader in = {.parser = XML_ParserCreate("UTF-8"), .file = text->name};
    if (!in.parser)
        return vxr_fail(VXR_ERROR_MEMORY, "%s: no memory to read it", text->name);
    XML_SetUserData(in.parser, &in);
    XML_SetElementHandler(in.parser, on_start, on_end);
    XML_SetCharacterDataHandler(in.parser, on_characters);
    XML_SetStartDoctypeDeclHandler(in.parser, on_doctype);
    /* Expat wants the declaration at the very start. */
    const size_t before = strspn(text->data, blanks);
    for (size_t i = 0; i < before; i++)
        in.lines_before += text->data[i] == '\n';
    if (!XML_Parse(in.parser, text->data + before, (int)(text->size - before), XML_TRUE) &&
        !in.status) {
        const vxr_element place = here(&in);
        in.status = vxr_element_fail(&place, "this is not valid XML: %s",
                                     XML_ErrorString(XML_GetErrorCode(in.parser)));
    }
    XML_ParserFree(in.parser);
    if (in.status)
        vxr_elements_destroy(&in.root);
    *root = in.root;
    return in.status;
}

void vxr_elements_destroy(vxr_element **root)
{
    for (vxr_element *each = *root, *next; each; each = next) {
        next = each->next;
        vxr_elements_destroy(&each->first);
        vxr_free(each);
    }
    *root = NULL;
}

static const vxr_element *first_named(const vxr_element *from, const char *name)
{
    while (from && strcmp(from->name, name) != 0)
        from = from->next;
    return from;
}

const vxr_element *vxr_element_next(const vxr_element *element)
{
    return first_named(element->next, element->name);
}

const vxr_element *vxr_element_child(const vxr_element *element, const char *name)
{
    return element ? first_named(element->first, name) : NULL;
}

const char *vxr_element_attribute(const vxr_element *element, const char *name)
{
    for (size_t i = 0; element && element->attributes[i]; i += 2)
        if (strcmp(element->attributes[i], name) == 0)
            return element->attributes[i + 1];
    return NULL;
}

vxr_status vxr_element_blame(const vxr_element *element, vxr_status status)
{
    if (!status)
        return VXR_OK;
    char place[512];
    snprintf(place, sizeof place, "%s, line %d", element->file, element->line);
    return vxr_blame(place, status);
}

vxr_status vxr_element_word(const vxr_element *element, const char *name, const char **word)
{
    *word = vxr_element_attribute(element, name);
    if (*word && **word)
        return VXR_OK;
    return vxr_element_fail(element, "<%.80s> has no %s", element->name, name);
}

vxr_status vxr_element_numbers(const vxr_element *element, const char *name, double *values,
                               int count)
{
    const char *text = vxr_element_attribute(element, name), *rest = text;
    if (!text)
        return VXR_OK;
    bool is_good = true;
    for (int i = 0; i < count && is_good; i++) {
        rest += strspn(rest, blanks);
        const vxr_chars word = {rest, strcspn(rest, blanks)};
        is_good = word.length && vxr_chars_number(word, &values[i]) && isfinite(values[i]);
        rest += word.length;
    }
    if (is_good && !rest[strspn(rest, blanks)])
        return VXR_OK;
    return vxr_element_fail(element, "%s of <%.80s> is \"%.80s\", and must be %d number%s%s", name,
                            element->name, text, count, count == 1 ? "" : "s",
                            strchr(text, '$') ? "; run the file through xacro first" : "");
}
