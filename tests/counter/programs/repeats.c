/* Each function is a `mov`, a `rep` and a `ret`. All but the first handle 4,000 bytes. */
#define REPEAT(name, turns, instruction)                                     \
    void name(char *to, const char *from);                                   \
    __asm__(".globl " #name "; .type " #name ", @function\n" #name ":"       \
            "mov $" #turns ", %ecx; rep " #instruction "; ret; .size " #name ", . - " #name);

REPEAT(none, 0, stosb)
REPEAT(bytes, 4000, movsb)
REPEAT(words, 2000, stosw)
REPEAT(longs, 1000, movsl)
REPEAT(quads, 500, stosq)

static char to[4000], from[4000];

int main(void) { none(to, from), bytes(to, from), words(to, from), longs(to, from), quads(to, from); }
