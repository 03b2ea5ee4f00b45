/* A doubly linked list whose nodes lie inside its items, so that joining it cannot fail. */
#ifndef FY_LIST_H
#define FY_LIST_H

#include <stddef.h>

typedef struct fy_node {
    struct fy_node *previous, *next;
} fy_node;

/* Starts zeroed. */
typedef struct fy_list {
    fy_node *first, *last;
} fy_list;

static inline void *fy_item_at(const void *member, size_t offset)
{
    return member ? (char *)member - offset : NULL;
}

/* The `type` whose `member` is at `pointer`. NULL gives NULL. */
#define FY_ITEM(pointer, type, member) ((type *)fy_item_at((pointer), offsetof(type, member)))

static inline void fy_list_append(fy_list *self, fy_node *node)
{
    *node = (fy_node){.previous = self->last};
    *(self->last ? &self->last->next : &self->first) = node;
    self->last = node;
}

static inline void fy_list_remove(fy_list *self, fy_node *node)
{
    *(node->previous ? &node->previous->next : &self->first) = node->next;
    *(node->next ? &node->next->previous : &self->last) = node->previous;
}

/* Removes and returns the first node, or NULL. */
static inline fy_node *fy_list_take(fy_list *self)
{
    fy_node *node = self->first;
    if (node) {
        self->first = node->next;
        *(node->next ? &node->next->previous : &self->last) = NULL;
    }
    return node;
}

#endif
