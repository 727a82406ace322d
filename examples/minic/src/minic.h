#ifndef MINIC_H
#define MINIC_H

#include <stdbool.h>
#include <stdio.h>

/* A profiler finds a phase by its function, so that must survive link-time optimisation. */
#if __has_attribute(noipa)
#define PHASE __attribute__((noipa))
#else
#define PHASE __attribute__((noinline))
#endif

enum { MAX_PARAMETERS = 6 };

typedef enum {
    NUMBER, VARIABLE, CALL, ASSIGN, AND, OR,
    ADD, SUB, MUL, DIV, MOD, EQ, NE, LT, LE, GT, GE,
    DECLARE, BLOCK, IF, WHILE, RETURN,
} Kind;

/* An expression or a statement. Names are interned, so they compare by address. */
typedef struct Node {
    Kind kind;
    int line;
    int value; /* a number's value, or a variable's slot in the frame */
    const char *name;
    struct Node *left;      /* operand, condition, initial value, or the head of a list */
    struct Node *right;     /* operand or body */
    struct Node *otherwise; /* the else branch */
    struct Node *next;      /* the next statement, argument or parameter */
} Node;

typedef struct Function {
    const char *name;
    int line;
    int parameter_count;
    int slot_count;
    Node *parameters;
    Node *body; /* NULL in a prototype */
    struct Function *next;
} Function;

PHASE Function *parse_program(const char *source);
PHASE void check_program(Function *program);
PHASE void optimise_program(Function *program);
PHASE void emit_program(const Function *program, FILE *out);

void trace_open(const char *path);
void trace_begin(const char *name);
void trace_end(void);
void trace_close(void);

extern const char *source_path;
_Noreturn void fail(int line, const char *format, ...) __attribute__((format(printf, 2, 3)));
void *allocate(size_t size);
FILE *open_file(const char *path, const char *mode);
void close_file(FILE *file, const char *path);

#endif
