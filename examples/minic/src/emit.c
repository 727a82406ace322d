/* Writes x86-64 assembly for the System V ABI. Each expression leaves its value in %eax. */
#include "minic.h"

static const char *const argument_registers[MAX_PARAMETERS] = {"rdi", "rsi", "rdx", "rcx", "r8", "r9"};
static const char *const conditions[] = {
    [EQ] = "e", [NE] = "ne", [LT] = "l", [LE] = "le", [GT] = "g", [GE] = "ge",
};

static FILE *out;
static int label_count;
static int pushed_count;

static int frame_offset(const Node *variable) { return -8 * (variable->value + 1); }

static void push(void) {
    fputs("\tpush %rax\n", out);
    pushed_count++;
}

static void pop(const char *target) {
    fprintf(out, "\tpop %%%s\n", target);
    pushed_count--;
}

static void emit_node(const Node *node);

static void emit_call(const Node *call) {
    int count = 0;
    for (const Node *argument = call->left; argument; argument = argument->next, count++) {
        emit_node(argument);
        push();
    }
    while (count--) pop(argument_registers[count]);
    /* The ABI wants the stack aligned to 16 bytes at a call. */
    if (pushed_count % 2) fputs("\tsub $8, %rsp\n", out);
    fprintf(out, "\tcall %s@PLT\n", call->name);
    if (pushed_count % 2) fputs("\tadd $8, %rsp\n", out);
}

static void emit_operation(const Node *node) {
    emit_node(node->left);
    if (node->right->kind == NUMBER) {
        fprintf(out, "\tmov $%d, %%ecx\n", node->right->value);
    } else {
        push();
        emit_node(node->right);
        fputs("\tmov %eax, %ecx\n", out);
        pop("rax");
    }
    switch (node->kind) {
    case ADD: fputs("\tadd %ecx, %eax\n", out); break;
    case SUB: fputs("\tsub %ecx, %eax\n", out); break;
    case MUL: fputs("\timul %ecx, %eax\n", out); break;
    case DIV: fputs("\tcltd\n\tidiv %ecx\n", out); break;
    case MOD: fputs("\tcltd\n\tidiv %ecx\n\tmov %edx, %eax\n", out); break;
    default:
        fprintf(out, "\tcmp %%ecx, %%eax\n\tset%s %%al\n\tmovzbl %%al, %%eax\n", conditions[node->kind]);
    }
}

static void emit_jump_on(const Node *condition, bool truth, int label) {
    emit_node(condition);
    fprintf(out, "\ttest %%eax, %%eax\n\t%s .L%d\n", truth ? "jne" : "je", label);
}

static void emit_logical(const Node *node) {
    int decided = label_count++;
    emit_jump_on(node->left, node->kind == OR, decided);
    emit_node(node->right);
    fprintf(out, ".L%d:\n\ttest %%eax, %%eax\n\tsetne %%al\n\tmovzbl %%al, %%eax\n", decided);
}

static void emit_if(const Node *node) {
    int otherwise = label_count++, end = label_count++;
    emit_jump_on(node->left, false, otherwise);
    emit_node(node->right);
    if (node->otherwise) fprintf(out, "\tjmp .L%d\n", end);
    fprintf(out, ".L%d:\n", otherwise);
    if (!node->otherwise) return;
    emit_node(node->otherwise);
    fprintf(out, ".L%d:\n", end);
}

static void emit_while(const Node *node) {
    int top = label_count++, end = label_count++;
    fprintf(out, ".L%d:\n", top);
    emit_jump_on(node->left, false, end);
    emit_node(node->right);
    fprintf(out, "\tjmp .L%d\n.L%d:\n", top, end);
}

static void emit_store(const Node *variable, const Node *value) {
    emit_node(value);
    fprintf(out, "\tmov %%eax, %d(%%rbp)\n", frame_offset(variable));
}

static void emit_node(const Node *node) {
    switch (node->kind) {
    case NUMBER: fprintf(out, "\tmov $%d, %%eax\n", node->value); break;
    case VARIABLE: fprintf(out, "\tmov %d(%%rbp), %%eax\n", frame_offset(node)); break;
    case CALL: emit_call(node); break;
    case ASSIGN: emit_store(node->left, node->right); break;
    case AND:
    case OR: emit_logical(node); break;
    case IF: emit_if(node); break;
    case WHILE: emit_while(node); break;
    case DECLARE:
        if (node->left) emit_store(node, node->left);
        break;
    case BLOCK:
        for (const Node *statement = node->left; statement; statement = statement->next)
            emit_node(statement);
        break;
    case RETURN:
        emit_node(node->left);
        fputs("\tleave\n\tret\n", out);
        break;
    default: emit_operation(node);
    }
}

static void emit_function(const Function *function) {
    const char *name = function->name;
    fprintf(out, "\t.globl %s\n\t.type %s, @function\n%s:\n", name, name, name);
    int frame_bytes = (function->slot_count + 1) / 2 * 16;
    fprintf(out, "\tpush %%rbp\n\tmov %%rsp, %%rbp\n\tsub $%d, %%rsp\n", frame_bytes);
    int index = 0;
    for (const Node *parameter = function->parameters; parameter; parameter = parameter->next)
        fprintf(out, "\tmov %%%s, %d(%%rbp)\n", argument_registers[index++], frame_offset(parameter));
    emit_node(function->body);
    fprintf(out, "\txor %%eax, %%eax\n\tleave\n\tret\n\t.size %s, .-%s\n", name, name);
}

void emit_program(const Function *program, FILE *file) {
    out = file;
    fputs("\t.text\n", out);
    for (const Function *function = program; function; function = function->next)
        if (function->body) emit_function(function);
    fputs("\t.section .note.GNU-stack,\"\",@progbits\n", out);
}
