/* An XML file as a tree of elements with their attributes. */
#ifndef VXR_IO_URDF_ELEMENTS_H
#define VXR_IO_URDF_ELEMENTS_H

#include "io/formats/text/text.h"

enum {
    VXR_MAX_XML_DEPTH = 64
};

typedef struct vxr_element {
    const char *file, *name;
    int line;
    struct vxr_element *parent, *first, *last, *next;
    char text[128];           /* the start of its own characters */
    const char *attributes[]; /* names and values by turns, and then NULL */
} vxr_element;

/* The text's name must outlive the tree. */
vxr_status vxr_elements_parse(vxr_element **root, const vxr_text *text);
void vxr_elements_destroy(vxr_element **root);

/* Each gives NULL if there is none; the last two also if `element` is NULL. */
const vxr_element *vxr_element_next(const vxr_element *element); /* of the same name */
const vxr_element *vxr_element_child(const vxr_element *element, const char *name);
const char *vxr_element_attribute(const vxr_element *element, const char *name);

/* Puts "FILE, line N" in front of a failure's message. */
vxr_status vxr_element_blame(const vxr_element *element, vxr_status status);

#define vxr_element_fail(element, ...)                                                             \
    vxr_never_ok(vxr_element_blame(element, vxr_fail(VXR_ERROR_FORMAT, __VA_ARGS__)))

/* An attribute that must be there. */
vxr_status vxr_element_word(const vxr_element *element, const char *name, const char **word);

/* Exactly `count` finite numbers. They are left alone if the element or the attribute is absent. */
vxr_status vxr_element_numbers(const vxr_element *element, const char *name, double *values,
                               int count);

#endif
