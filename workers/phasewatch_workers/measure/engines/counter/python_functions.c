/* Preloaded into CPython for the run that finds its phases. It has every Python call pass through
 * phasewatch_python_call, where the counter sees the function's name. Allocations pass through
 * here too, since an optimised CPython has its allocator inlined.
 *
 * It needs CPython 3.9 or later but not its headers, and does nothing in another program. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

typedef void Object;
typedef Object *Evaluator(void *thread, void *frame, int is_throwing);

#define PYTHON extern __attribute__((weak))
PYTHON Evaluator _PyEval_EvalFrameDefault;
PYTHON void _PyInterpreterState_SetEvalFrameFunc(void *interpreter, Evaluator *evaluator);
PYTHON void *PyInterpreterState_Main(void);
PYTHON int PySys_AddAuditHook(int (*hook)(const char *, Object *, void *), void *data);
PYTHON const char *Py_GetVersion(void), *PyUnicode_AsUTF8(Object *text);
PYTHON Object *PyObject_GetAttrString(Object *object, const char *name);
PYTHON long PyLong_AsLong(Object *number);
PYTHON int Py_EnterRecursiveCall(const char *where);
PYTHON void Py_LeaveRecursiveCall(void);
PYTHON void Py_DecRef(Object *object);
PYTHON void PyErr_Fetch(Object **, Object **, Object **);
PYTHON void PyErr_Restore(Object *, Object *, Object *);

typedef struct {
    void *context;
    void *(*malloc)(void *context, size_t size);
    void *(*calloc)(void *context, size_t count, size_t size);
    void *(*realloc)(void *context, void *block, size_t size);
    void (*free)(void *context, void *block);
} Allocator;
enum { MEMORY_DOMAIN = 1, OBJECT_DOMAIN };
PYTHON void PyMem_GetAllocator(int domain, Allocator *allocator);
PYTHON void PyMem_SetAllocator(int domain, Allocator *allocator);

static Allocator usual;
static long (*request_slot)(void (*release)(void *));
static int (*get_slot)(Object *code, long slot, void **value);
static int (*set_slot)(Object *code, long slot, void *value);
static long slot = -1;
static int minor_version;

__attribute__((noinline)) Object *phasewatch_python_call(void *thread, void *frame, int is_throwing,
                                                         const char *name) {
    return _PyEval_EvalFrameDefault(thread, frame, is_throwing);
}

/* The code object keeps the text alive. */
static const char *text_of(Object *code, const char *attribute) {
    Object *value = PyObject_GetAttrString(code, attribute);
    const char *text = value ? PyUnicode_AsUTF8(value) : NULL;
    Py_DecRef(value);
    return text ? text : "?";
}

/* Never freed, since the counter knows a function by this address. */
static char *new_name(Object *code) {
    Object *type, *error, *traceback;
    char *name;
    PyErr_Fetch(&type, &error, &traceback);
    const char *function = text_of(code, minor_version < 11 ? "co_name" : "co_qualname");
    Object *line = PyObject_GetAttrString(code, "co_firstlineno");
    const char *file = text_of(code, "co_filename");
    if (asprintf(&name, "%ld:%s:%s", line ? PyLong_AsLong(line) : 0, file, function) < 0) abort();
    Py_DecRef(line);
    set_slot(code, slot, name);
    PyErr_Restore(type, error, traceback);
    return name;
}

/* No function gives a frame's code in every version. Since 3.14 the pointer may carry a tag. */
static Object *evaluate(void *thread, void *frame, int is_throwing) {
    Object *code = (Object *)(((uintptr_t *)frame)[minor_version < 12 ? 4 : 0] & ~(uintptr_t)3);
    void *name = NULL;
    get_slot(code, slot, &name);
    /* These versions allow only so many native calls, and count each frame as two. */
    int units = minor_version == 12 || minor_version == 13 ? 2 : 0;
    for (int i = 0; i < units; i++) Py_LeaveRecursiveCall();
    Object *result = phasewatch_python_call(thread, frame, is_throwing, name ?: new_name(code));
    for (int i = 0; i < units; i++) Py_EnterRecursiveCall("");
    return result;
}

void *phasewatch_python_malloc(void *context, size_t size) { return usual.malloc(context, size); }

void *phasewatch_python_calloc(void *context, size_t count, size_t size) {
    return usual.calloc(context, count, size);
}

void *phasewatch_python_realloc(void *context, void *block, size_t size) {
    return usual.realloc(context, block, size);
}

static void watch_allocations(int domain) {
    Allocator own;
    PyMem_GetAllocator(domain, &own);
    if (own.malloc != usual.malloc) return;
    Allocator watched = {own.context, phasewatch_python_malloc, phasewatch_python_calloc,
                         phasewatch_python_realloc, own.free};
    PyMem_SetAllocator(domain, &watched);
}

/* The first event comes once there is an interpreter, and before the program's code runs. */
static int take_over(const char *event, Object *arguments, void *data) {
    if (slot >= 0 || !PyInterpreterState_Main()) return 0;
    slot = request_slot(NULL);
    if (slot >= 0) _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState_Main(), evaluate);
    if (!usual.malloc) PyMem_GetAllocator(OBJECT_DOMAIN, &usual);
    watch_allocations(MEMORY_DOMAIN);
    watch_allocations(OBJECT_DOMAIN);
    return 0;
}

static void *either(const char *name, const char *former_name) {
    void *found = dlsym(RTLD_DEFAULT, name);
    return found ? found : dlsym(RTLD_DEFAULT, former_name);
}

/* Each Python call now takes room on the native stack, of which the counter has set more aside. */
static void use_whole_stack(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= STACK_BYTES) return;
    limit.rlim_cur = limit.rlim_max < STACK_BYTES ? limit.rlim_max : STACK_BYTES;
    setrlimit(RLIMIT_STACK, &limit);
}

__attribute__((constructor)) static void start(void) {
    if (!_PyInterpreterState_SetEvalFrameFunc) return;
    sscanf(Py_GetVersion(), "3.%d", &minor_version);
    use_whole_stack();
    request_slot = either("PyUnstable_Eval_RequestCodeExtraIndex", "_PyEval_RequestCodeExtraIndex");
    get_slot = either("PyUnstable_Code_GetExtra", "_PyCode_GetExtra");
    set_slot = either("PyUnstable_Code_SetExtra", "_PyCode_SetExtra");
    if (request_slot && get_slot && set_slot) PySys_AddAuditHook(take_over, NULL);
}
