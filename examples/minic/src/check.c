/* Binds each name to its declaration, gives each variable a slot, and checks calls. */
#include "minic.h"

typedef struct Binding {
    const Node *declaration;
    struct Binding *outer;
} Binding;

static const Function *functions;
static Function *current;
static Binding *innermost;
static const Binding *enclosing; /* the last binding from outside the current block */

static void declare(Node *node) {
    for (const Binding *binding = innermost; binding != enclosing; binding = binding->outer)
        if (binding->declaration->name == node->name)
            fail(node->line, "%s is declared twice", node->name);
    node->value = current->slot_count++;
    Binding *binding = allocate(sizeof *binding);
    *binding = (Binding){node, innermost};
    innermost = binding;
}

static int slot_of(const Node *variable) {
    for (const Binding *binding = innermost; binding; binding = binding->outer)
        if (binding->declaration->name == variable->name) return binding->declaration->value;
    fail(variable->line, "%s is not declared", variable->name);
}

static void check_call(const Node *call) {
    const Function *callee = functions;
    while (callee->name != call->name) {
        if (callee == current) fail(call->line, "%s is not declared", call->name);
        callee = callee->next;
    }
    int count = 0;
    for (const Node *argument = call->left; argument; argument = argument->next) count++;
    if (count != callee->parameter_count)
        fail(call->line, "%s takes %d arguments, not %d", call->name, callee->parameter_count, count);
}

static void check_nodes(Node *node);

static void check_block(Node *block) {
    const Binding *saved_enclosing = enclosing;
    Binding *saved_innermost = innermost;
    enclosing = innermost;
    check_nodes(block->left);
    innermost = saved_innermost;
    enclosing = saved_enclosing;
}

static void check_nodes(Node *node) {
    for (; node; node = node->next) {
        if (node->kind == BLOCK) {
            check_block(node);
            continue;
        }
        if (node->kind == DECLARE) declare(node);
        if (node->kind == VARIABLE) node->value = slot_of(node);
        if (node->kind == CALL) check_call(node);
        if (node->kind == ASSIGN && node->left->kind != VARIABLE)
            fail(node->line, "only a variable can be assigned to");
        check_nodes(node->left);
        check_nodes(node->right);
        check_nodes(node->otherwise);
    }
}

static void check_signature(const Function *function) {
    if (function->parameter_count > MAX_PARAMETERS)
        fail(function->line, "%s has more than %d parameters", function->name, MAX_PARAMETERS);
    for (const Function *earlier = functions; earlier != function; earlier = earlier->next) {
        if (earlier->name != function->name) continue;
        if (earlier->body && function->body)
            fail(function->line, "%s is defined twice", function->name);
        if (earlier->parameter_count != function->parameter_count)
            fail(function->line, "%s was declared with other parameters", function->name);
    }
}

void check_program(Function *program) {
    functions = program;
    for (current = program; current; current = current->next) {
        check_signature(current);
        enclosing = innermost = NULL;
        check_nodes(current->parameters);
        if (!current->body) continue;
        check_nodes(current->body->left);
    }
}
