/* Source text to syntax trees, by recursive descent with one token of lookahead. */
#include "minic.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct Word {
    struct Word *next;
    char text[];
} Word;

static const char *cursor;
static int line = 1;
static struct {
    enum { END, INTEGER, IDENTIFIER, SYMBOL } type;
    const char *text;
    int value;
} token;

static const char *intern(const char *start, size_t length) {
    static Word *words;
    Word **link = &words;
    for (; *link; link = &(*link)->next)
        if (!strncmp((*link)->text, start, length) && !(*link)->text[length]) return (*link)->text;
    *link = allocate(sizeof(Word) + length + 1);
    return memcpy((*link)->text, start, length);
}

static void skip_spaces_and_comments(void) {
    for (;;) {
        if (isspace((unsigned char)*cursor)) {
            line += *cursor++ == '\n';
        } else if (cursor[0] == '/' && cursor[1] == '/') {
            cursor += strcspn(cursor, "\n");
        } else if (cursor[0] == '/' && cursor[1] == '*') {
            const char *end = strstr(cursor + 2, "*/");
            if (!end) fail(line, "unterminated comment");
            while (cursor < end + 2) line += *cursor++ == '\n';
        } else {
            return;
        }
    }
}

static void advance(void) {
    skip_spaces_and_comments();
    const char *start = cursor;
    if (isdigit((unsigned char)*cursor)) {
        long value = strtol(start, (char **)&cursor, 0);
        if (value > INT_MAX) fail(line, "number too large");
        token.type = INTEGER;
        token.value = (int)value;
        token.text = "a number";
        return;
    }
    if (!*cursor) {
        token.type = END;
        token.text = "the end of the file";
        return;
    }
    if (isalpha((unsigned char)*cursor) || *cursor == '_') {
        while (isalnum((unsigned char)*cursor) || *cursor == '_') cursor++;
        token.type = IDENTIFIER;
    } else {
        bool is_pair = (cursor[1] == '=' && strchr("=!<>", *cursor)) ||
                       (cursor[1] == *cursor && strchr("&|+-", *cursor));
        cursor += is_pair ? 2 : 1;
        token.type = SYMBOL;
    }
    token.text = intern(start, cursor - start);
}

/* Not strcmp: its instruction count depends on where the linker put the string, so a change
   to another phase would move this one's count. */
static bool accept(const char *text) {
    for (size_t i = 0; text[i] || token.text[i]; i++)
        if (text[i] != token.text[i]) return false;
    advance();
    return true;
}

static void expect(const char *text) {
    if (!accept(text)) fail(line, "expected %s before %s", text, token.text);
}

static const char *expect_name(void) {
    const char *name = token.text;
    if (token.type != IDENTIFIER) fail(line, "expected a name before %s", name);
    advance();
    return name;
}

static Node *new_node(Kind kind, Node *left, Node *right) {
    Node *node = allocate(sizeof *node);
    *node = (Node){.kind = kind, .line = line, .left = left, .right = right};
    return node;
}

static Node *parse_expression(void);

static Node *parse_operand(void) {
    if (accept("-")) return new_node(SUB, new_node(NUMBER, NULL, NULL), parse_operand());
    if (accept("!")) return new_node(EQ, parse_operand(), new_node(NUMBER, NULL, NULL));
    if (accept("(")) {
        Node *inner = parse_expression();
        expect(")");
        return inner;
    }
    Node *node = new_node(token.type == INTEGER ? NUMBER : VARIABLE, NULL, NULL);
    if (node->kind == NUMBER) {
        node->value = token.value;
        advance();
        return node;
    }
    node->name = expect_name();
    if (accept("(")) {
        node->kind = CALL;
        for (Node **link = &node->left; !accept(")"); link = &(*link)->next) {
            if (node->left) expect(",");
            *link = parse_expression();
        }
    }
    return node;
}

/* Tightest first, so that a search can stop at the first operator that binds too loosely. */
static const struct Operator { const char *text; Kind kind; int precedence; } operators[] = {
    {"*", MUL, 6}, {"/", DIV, 6}, {"%", MOD, 6}, {"+", ADD, 5}, {"-", SUB, 5},
    {"<", LT, 4},  {"<=", LE, 4}, {">", GT, 4},  {">=", GE, 4}, {"==", EQ, 3},
    {"!=", NE, 3}, {"&&", AND, 2}, {"||", OR, 1}, {NULL, NUMBER, 0},
};

static Node *parse_binary(int lowest_precedence) {
    Node *left = parse_operand();
    for (;;) {
        const struct Operator *op = operators;
        while (op->precedence >= lowest_precedence && !accept(op->text)) op++;
        if (op->precedence < lowest_precedence) return left;
        left = new_node(op->kind, left, parse_binary(op->precedence + 1));
    }
}

static Node *parse_expression(void) {
    Node *left = parse_binary(1);
    return accept("=") ? new_node(ASSIGN, left, parse_expression()) : left;
}

static Node *parse_statement(void);

static Node *parse_block(void) {
    Node *block = new_node(BLOCK, NULL, NULL);
    for (Node **link = &block->left; !accept("}"); link = &(*link)->next) *link = parse_statement();
    return block;
}

static Node *parse_conditional(Kind kind) {
    expect("(");
    Node *node = new_node(kind, parse_expression(), NULL);
    expect(")");
    node->right = parse_statement();
    if (kind == IF && accept("else")) node->otherwise = parse_statement();
    return node;
}

static Node *parse_statement(void) {
    if (accept("{")) return parse_block();
    if (accept("if")) return parse_conditional(IF);
    if (accept("while")) return parse_conditional(WHILE);
    Node *node;
    if (accept("int")) {
        node = new_node(DECLARE, NULL, NULL);
        node->name = expect_name();
        if (accept("=")) node->left = parse_expression();
    } else if (accept("return")) {
        node = new_node(RETURN, parse_expression(), NULL);
    } else {
        node = parse_expression();
    }
    expect(";");
    return node;
}

static Function *parse_function(void) {
    Function *function = allocate(sizeof *function);
    function->line = line;
    expect("int");
    function->name = expect_name();
    expect("(");
    accept("void");
    for (Node **link = &function->parameters; !accept(")"); link = &(*link)->next) {
        if (function->parameter_count++) expect(",");
        expect("int");
        *link = new_node(DECLARE, NULL, NULL);
        (*link)->name = expect_name();
    }
    if (!accept(";")) {
        expect("{");
        function->body = parse_block();
    }
    return function;
}

Function *parse_program(const char *source) {
    Function *program = NULL;
    cursor = source;
    advance();
    for (Function **link = &program; token.type != END; link = &(*link)->next)
        *link = parse_function();
    return program;
}
