/* The node's parameters. Each part declares its own, as rows that point at its variables. */
#ifndef VOXRIG_ROS_PARAMETERS_H
#define VOXRIG_ROS_PARAMETERS_H

#include <rcl_yaml_param_parser/types.h>

#include "node.h"

typedef struct text_list {
    const char *const *items;
    int count;
} text_list;

typedef struct number_list {
    const double *items;
    int count;
} number_list;

typedef enum parameter_kind {
    PARAMETER_BOOL = 1,    /* bool */
    PARAMETER_INT,         /* int */
    PARAMETER_BYTES,       /* size_t */
    PARAMETER_NUMBER,      /* double; a whole number will do */
    PARAMETER_TEXT,        /* const char *; "" is NULL */
    PARAMETER_TEXTS,       /* text_list; a lone text will do */
    PARAMETER_NUMBERS,     /* number_list */
    PARAMETER_UNSUPPORTED, /* no variable: it is not listed, and its description is a warning */
} parameter_kind;

typedef struct parameter {
    const char *name;
    parameter_kind kind;
    void *value; /* holds the default. Two rows that share one are two names of one parameter */
    const char *description;
    double zero_means; /* what tools are shown in place of a number that is 0 */

    /* For one that may change while the node runs; called on the thread of the services. */
    vxr_status (*on_set)(void *data);
    void *data;
} parameter;

/* Copies the rows, and gives their variables the user's values. Those last as long as the node. */
vxr_status parameters_declare(node *node, const parameter *rows, size_t count);

/* Whether the user gave a value under this very name. */
bool parameter_is_given(const node *node, const char *name);

/* For main.c and the services */

typedef struct parameter_table {
    parameter *rows;
    size_t count;
    rcl_params_t *given; /* for every node; NULL if there are none */
} parameter_table;

vxr_status parameters_open(node *node);
void parameters_warn_of_unknown(const node *node);
void parameters_close(node *node);

/* NULL if there is none, or it is unsupported. */
const parameter *parameter_named(const node *node, const char *name);

#endif
