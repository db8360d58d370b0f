/* From expat's events to a tree. The outermost element is the root, and attributes are left out. */
#include <string.h>

#include <expat.h>

#include "tree.h"

typedef struct xml_reader {
    XML_Parser parser;
    vxr_status status;
    vxr_yaml *open[VXR_MAX_YAML_DEPTH];
    int depth;        /* how many of them are open */
    char *characters; /* since the last tag; never more than the file has */
    size_t used, capacity;
} xml_reader;

static void keep_status(xml_reader *in, vxr_status status)
{
    in->status = status;
    if (status != VXR_OK)
        XML_StopParser(in->parser, XML_FALSE);
}

static vxr_status open_element(xml_reader *in, const char *name)
{
    vxr_yaml *parent = in->open[in->depth - 1];
    if (in->depth == VXR_MAX_YAML_DEPTH)
        return vxr_yaml_fail(parent, "this is nested more than %d deep", VXR_MAX_YAML_DEPTH);
    if (!parent->count && strcmp(name, "_") == 0) /* OpenCV's name for the items of a list */
        parent->kind = VXR_YAML_LIST;
    return vxr_yaml_add(parent, vxr_chars_of(name), (int)XML_GetCurrentLineNumber(in->parser),
                        &in->open[in->depth]);
}

static void on_start(void *data, const XML_Char *name, const XML_Char **attributes)
{
    (void)attributes;
    xml_reader *in = data;
    if (in->status != VXR_OK)
        return;
    if (in->depth)
        keep_status(in, open_element(in, name));
    in->depth++;
    in->used = 0;
}

static void on_characters(void *data, const XML_Char *characters, int count)
{
    xml_reader *in = data;
    for (int i = 0; i < count && in->used < in->capacity; i++)
        in->characters[in->used++] = (char)(characters[i] == '\n' ? ' ' : characters[i]);
}

static void on_end(void *data, const XML_Char *name)
{
    (void)name;
    xml_reader *in = data;
    if (in->status == VXR_OK && !in->open[--in->depth]->count)
        keep_status(in, vxr_yaml_set(in->open[in->depth], (vxr_chars){in->characters, in->used}));
}

/* Only there can entities be declared, which let a small file grow without bound. */
static void on_doctype(void *data, const XML_Char *name, const XML_Char *system_id,
                       const XML_Char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    xml_reader *in = data;
    keep_status(in, vxr_yaml_fail(in->open[0], "XML with a DOCTYPE is not read"));
}

static vxr_status parse(xml_reader *in, const vxr_text *text)
{
    XML_SetUserData(in->parser, in);
    XML_SetElementHandler(in->parser, on_start, on_end);
    XML_SetCharacterDataHandler(in->parser, on_characters);
    XML_SetStartDoctypeDeclHandler(in->parser, on_doctype);
    /* Expat wants the declaration on the first line, so what comes before it is passed over. */
    const size_t before = strcspn(text->data, "<");
    if (XML_Parse(in->parser, text->data + before, (int)(text->size - before), XML_TRUE) ||
        in->status)
        return in->status;
    const vxr_yaml place = {.file = text->name, .line = (int)XML_GetCurrentLineNumber(in->parser)};
    return vxr_yaml_fail(&place, "this is not valid XML: %s",
                         XML_ErrorString(XML_GetErrorCode(in->parser)));
}

vxr_status vxr_yaml_from_xml(vxr_yaml **root, const vxr_text *text)
{
    VXR_TRY(vxr_yaml_create(root, text));
    xml_reader in = {.parser = XML_ParserCreate("UTF-8"),
                     .open = {*root},
                     .characters = vxr_alloc(text->size + 1, 1, text->name),
                     .capacity = text->size};
    const vxr_status status =
        in.parser && in.characters
            ? parse(&in, text)
            : vxr_fail(VXR_ERROR_MEMORY, "%s: no memory to read it", text->name);
    XML_ParserFree(in.parser);
    vxr_free(in.characters);
    if (status != VXR_OK)
        vxr_yaml_destroy(root);
    return status;
}
