/* Folds constants, drops operations that do nothing, and removes code that cannot run. */
#include "minic.h"

#include <limits.h>

static bool is_number(const Node *node, int value) {
    return node->kind == NUMBER && node->value == value;
}

static void replace(Node *node, Node replacement) {
    replacement.next = node->next;
    *node = replacement;
}

/* Overflow and division by zero are left for the program to meet when it runs. */
static bool evaluate(Kind kind, long long left, long long right, long long *result) {
    if ((kind == DIV || kind == MOD) && right == 0) return false;
    switch (kind) {
    case ADD: *result = left + right; break;
    case SUB: *result = left - right; break;
    case MUL: *result = left * right; break;
    case DIV: *result = left / right; break;
    case MOD: *result = left % right; break;
    case EQ: *result = left == right; break;
    case NE: *result = left != right; break;
    case LT: *result = left < right; break;
    case LE: *result = left <= right; break;
    case GT: *result = left > right; break;
    case GE: *result = left >= right; break;
    case AND: *result = left && right; break;
    case OR: *result = left || right; break;
    default: return false;
    }
    return INT_MIN <= *result && *result <= INT_MAX;
}

static void simplify_operation(Node *node) {
    const Node *left = node->left, *right = node->right;
    long long result;
    if (left->kind == NUMBER && right->kind == NUMBER) {
        if (evaluate(node->kind, left->value, right->value, &result))
            replace(node, (Node){.kind = NUMBER, .value = (int)result});
    } else if ((node->kind == ADD || node->kind == SUB) && is_number(right, 0)) {
        replace(node, *left);
    } else if ((node->kind == MUL || node->kind == DIV) && is_number(right, 1)) {
        replace(node, *left);
    } else if ((node->kind == ADD && is_number(left, 0)) || (node->kind == MUL && is_number(left, 1))) {
        replace(node, *right);
    }
}

static void simplify(Node *node) {
    static const Node nothing = {.kind = BLOCK};
    for (; node; node = node->next) {
        simplify(node->left);
        simplify(node->right);
        simplify(node->otherwise);
        if (node->kind == IF && node->left->kind == NUMBER) {
            const Node *taken = node->left->value ? node->right : node->otherwise;
            replace(node, taken ? *taken : nothing);
        } else if (node->kind == WHILE && is_number(node->left, 0)) {
            replace(node, nothing);
        } else if (AND <= node->kind && node->kind <= GE) {
            simplify_operation(node);
        }
        if (node->kind == RETURN) node->next = NULL;
    }
}

void optimise_program(Function *program) {
    for (Function *function = program; function; function = function->next)
        simplify(function->body);
}
