/* Without libc: its start, then one page that runs, one that does not, and one that does. */
#include "known.h"

#define NEW_PAGE __asm__(".pushsection .text; .balign 4096; .popsection")

NEW_PAGE;
ASSEMBLY("_start", "call near; call far; mov $60, %eax; xor %edi, %edi; syscall");
NEW_PAGE;
ASSEMBLY("near", "ret");
NEW_PAGE;
ASSEMBLY("unused", "ret");
NEW_PAGE;
ASSEMBLY("far", "ret");
