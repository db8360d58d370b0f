/* From libyaml's events to a tree. Its own loader has no limits on nesting or anchors. */
#include <string.h>
#include <yaml.h>

#include "tree.h"

enum {
    MAX_ANCHORS = 256,
};

typedef struct anchor {
    char *name;
    vxr_yaml node;
} anchor;

typedef struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *file;
    const char *start;
    int first_line;
    int anchor_count;
    anchor anchors[MAX_ANCHORS];
} reader;

static void free_node(vxr_yaml *node)
{
    vxr_free(node->key);
    if (node->is_alias)
        return;
    for (int i = 0; i < node->count; i++)
        free_node(&node->items[i]);
    vxr_free(node->items);
    vxr_free(node->text);
}

/* JSON, which starts with a brace, may have them. */
static bool has_tab_indent(const char *text, int line)
{
    if (text[strspn(text, " \n")] == '{')
        return false;
    for (; line > 1 && *text; text++)
        line -= *text == '\n';
    return text[strspn(text, " ")] == '\t';
}

static vxr_status advance(reader *in)
{
    yaml_event_delete(&in->event);
    if (yaml_parser_parse(&in->parser, &in->event))
        return VXR_OK;
    const yaml_parser_t *parser = &in->parser;
    if (parser->error == YAML_MEMORY_ERROR)
        return vxr_fail(VXR_ERROR_MEMORY, "%s: no memory to read it", in->file);

    vxr_yaml place = {.file = in->file, .line = (int)parser->problem_mark.line + in->first_line};
    if (parser->error == YAML_READER_ERROR)
        for (size_t i = 0; i < parser->problem_offset && in->start[i]; i++)
            place.line += in->start[i] == '\n';
    if (has_tab_indent(in->start, place.line - in->first_line + 1))
        return vxr_yaml_fail(&place, "it is indented with a tab, and YAML needs spaces");
    if (!parser->context)
        return vxr_yaml_fail(&place, "this is not valid YAML: %s", parser->problem);
    return vxr_yaml_fail(&place, "this is not valid YAML: %s, %s from line %zu", parser->problem,
                         parser->context, parser->context_mark.line + (size_t)in->first_line);
}

static vxr_status copy_text(char **copy, const yaml_char_t *text)
{
    *copy = vxr_strdup((const char *)text);
    return *copy ? VXR_OK : VXR_ERROR_MEMORY;
}

static vxr_status read_key(reader *in, vxr_yaml *map, vxr_yaml *item)
{
    if (in->event.type != YAML_SCALAR_EVENT)
        return vxr_yaml_fail(item, "a key must be plain text");
    VXR_TRY(copy_text(&item->key, in->event.data.scalar.value));
    VXR_TRY(vxr_yaml_check_key(map, item));
    return advance(in);
}

static vxr_status read_node(reader *in, vxr_yaml *node, int depth);

static vxr_status read_items(reader *in, vxr_yaml *node, int depth)
{
    if (depth >= VXR_MAX_YAML_DEPTH)
        return vxr_yaml_fail(node, "this is nested more than %d deep", VXR_MAX_YAML_DEPTH);
    for (size_t capacity = 0;;) {
        VXR_TRY(advance(in));
        if (in->event.type == YAML_SEQUENCE_END_EVENT || in->event.type == YAML_MAPPING_END_EVENT)
            return VXR_OK;
        VXR_TRY(vxr_reserve(&node->items, &capacity, (size_t)node->count + 1, sizeof *node->items,
                            "a YAML file's values"));
        vxr_yaml *item = &node->items[node->count++];
        *item =
            (vxr_yaml){.file = in->file, .line = (int)in->event.start_mark.line + in->first_line};
        if (node->kind == VXR_YAML_MAP)
            VXR_TRY(read_key(in, node, item));
        VXR_TRY(read_node(in, item, depth + 1));
    }
}

/* An anchor counts only once its node is whole, so no alias can make a cycle. */
static vxr_status read_alias(const reader *in, vxr_yaml *node)
{
    const char *name = (const char *)in->event.data.alias.anchor;
    for (int i = in->anchor_count - 1; i >= 0; i--) {
        const vxr_yaml *source = &in->anchors[i].node;
        if (source->file && strcmp(in->anchors[i].name, name) == 0) {
            node->kind = source->kind;
            node->text = source->text;
            node->count = source->count;
            node->items = source->items;
            node->is_alias = true;
            return VXR_OK;
        }
    }
    return vxr_yaml_fail(node, "*%.80s refers to no earlier anchor", name);
}

static vxr_status read_node(reader *in, vxr_yaml *node, int depth)
{
    const yaml_event_t *event = &in->event;
    const yaml_char_t *name;
    switch (event->type) {
    case YAML_ALIAS_EVENT:
        return read_alias(in, node);
    case YAML_SCALAR_EVENT:
        name = event->data.scalar.anchor;
        break;
    case YAML_SEQUENCE_START_EVENT:
        node->kind = VXR_YAML_LIST;
        name = event->data.sequence_start.anchor;
        break;
    case YAML_MAPPING_START_EVENT:
        node->kind = VXR_YAML_MAP;
        name = event->data.mapping_start.anchor;
        break;
    default:
        return vxr_fail(VXR_ERROR_FORMAT, "%s is empty", in->file);
    }

    anchor *mark = NULL;
    if (name) {
        if (in->anchor_count == MAX_ANCHORS)
            return vxr_yaml_fail(node, "there are more than %d anchors", MAX_ANCHORS);
        mark = &in->anchors[in->anchor_count++];
        VXR_TRY(copy_text(&mark->name, name));
    }
    VXR_TRY(node->kind == VXR_YAML_SCALAR ? copy_text(&node->text, event->data.scalar.value)
                                          : read_items(in, node, depth));
    if (mark)
        mark->node = *node;
    return VXR_OK;
}

static vxr_status read_document(reader *in, vxr_yaml *root)
{
    do
        VXR_TRY(advance(in));
    while (in->event.type == YAML_STREAM_START_EVENT ||
           in->event.type == YAML_DOCUMENT_START_EVENT);
    *root = (vxr_yaml){.file = in->file, .line = (int)in->event.start_mark.line + in->first_line};
    return read_node(in, root, 0);
}

/* Makes YAML comments of directives, since OpenCV's is not YAML and the others change nothing, and
 * of lines that start with //. Blanks the tabs before nothing, a comment or JSON's opening brace.
 */
static void mend(char *text)
{
    for (char *line = text; *line;) {
        const size_t blank = strspn(line, " \t"), length = strcspn(line, "\n");
        if (line[0] == '%' || strncmp(line + blank, "//", 2) == 0)
            line[blank] = '#';
        if (blank == length || line[blank] == '#' || line[blank] == '{')
            memset(line, ' ', blank);
        line += length + (line[length] != 0);
    }
}

static vxr_status parse(reader *in, char *text, vxr_yaml *root)
{
    if (!yaml_parser_initialize(&in->parser))
        return vxr_fail(VXR_ERROR_MEMORY, "%s: no memory to read it", in->file);
    mend(text);
    in->start = text;
    yaml_parser_set_input_string(&in->parser, (const unsigned char *)text, strlen(text));
    const vxr_status status = read_document(in, root);
    for (int i = 0; i < in->anchor_count; i++)
        vxr_free(in->anchors[i].name);
    yaml_event_delete(&in->event);
    yaml_parser_delete(&in->parser);
    return status;
}

/* OpenCV's own parser needs no space after a key's colon, and ORB-SLAM's files have "data:[". */
static char *copy_as_yaml(vxr_chars part)
{
    const bool is_opencv = part.length > 6 && memcmp(part.start, "%YAML:", 6) == 0;
    char *copy = vxr_alloc(part.length + 1, is_opencv ? 2 : 1, "a YAML file");
    bool in_key = true;
    for (size_t i = 0, used = 0; copy && i < part.length; i++) {
        const char c = copy[used++] = part.start[i];
        if (is_opencv && in_key && c == ':')
            copy[used++] = ' ';
        in_key = c == '\n' || (in_key && !strchr(":\"'[{", c));
    }
    return copy;
}

vxr_status vxr_yaml_parse(vxr_yaml **root, const vxr_text *text)
{
    if (text->size > VXR_MAX_YAML_BYTES)
        return vxr_fail(VXR_ERROR_LIMIT, "%s has %s; the limit for YAML is %s", text->name,
                        vxr_bytes_text(text->size).text, vxr_bytes_text(VXR_MAX_YAML_BYTES).text);
    return vxr_yaml_parse_part(root, text->name, (vxr_chars){text->data, text->size}, 1);
}

vxr_status vxr_yaml_parse_part(vxr_yaml **root, const char *file, vxr_chars part, int first_line)
{
    reader in = {.file = file, .first_line = first_line};
    char *copy = copy_as_yaml(part);
    vxr_yaml *made = copy ? vxr_alloc(1, sizeof *made, "a YAML file's values") : NULL;
    const vxr_status status = made ? parse(&in, copy, made) : VXR_ERROR_MEMORY;
    vxr_free(copy);
    if (status == VXR_OK)
        *root = made;
    else
        vxr_yaml_destroy(&made);
    return status;
}

vxr_status vxr_yaml_read(vxr_yaml **root, const char *path)
{
    vxr_text text = {0};
    VXR_TRY(vxr_text_read(&text, path));
    const vxr_status status = vxr_yaml_parse(root, &text);
    vxr_text_destroy(&text);
    return status;
}

void vxr_yaml_destroy(vxr_yaml **root)
{
    if (*root)
        free_node(*root);
    vxr_free(*root);
    *root = NULL;
}
