#include "timer_heap.h"

#include <stdbool.h>
#include <stddef.h>

static bool is_before(const struct eg_timer *a, const struct eg_timer *b)
{
    return a->deadline != b->deadline ? a->deadline < b->deadline : a->sequence < b->sequence;
}

static void attach(struct eg_timer **link, struct eg_timer *timer)
{
    *link = timer;
    if (timer)
        timer->link = link;
}

/* A root's `sibling` and `link` mean nothing. */
static struct eg_timer *merge(struct eg_timer *a, struct eg_timer *b)
{
    if (!a || !b)
        return a ? a : b;
    struct eg_timer *root = is_before(a, b) ? a : b;
    struct eg_timer *other = root == a ? b : a;
    attach(&other->sibling, root->child);
    attach(&root->child, other);
    return root;
}

/* Merges a list of siblings two by two, and returns the results as a list in reverse. */
static struct eg_timer *merge_pairs(struct eg_timer *list)
{
    struct eg_timer *pairs = NULL;
    while (list) {
        struct eg_timer *rest = list->sibling ? list->sibling->sibling : NULL;
        struct eg_timer *pair = merge(list, list->sibling);
        pair->sibling = pairs;
        pairs = pair;
        list = rest;
    }
    return pairs;
}

void eg_timer_heap_add(struct eg_timer_heap *heap, struct eg_timer *timer)
{
    *timer = (struct eg_timer){.deadline = timer->deadline, .sequence = heap->added++};
    heap->first = merge(heap->first, timer);
}

void eg_timer_heap_remove(struct eg_timer_heap *heap, struct eg_timer *timer)
{
    struct eg_timer *below = NULL;
    for (struct eg_timer *pair = merge_pairs(timer->child), *next; pair; pair = next) {
        next = pair->sibling;
        below = merge(below, pair);
    }
    if (timer == heap->first)
        heap->first = NULL;
    else
        attach(timer->link, timer->sibling);
    heap->first = merge(heap->first, below);
}
