/* Runs generated code, then a file's at the same address, which jumps to where the first began. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, ENTRY = 16 };

int main(void) {
    char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
    memcpy(page + ENTRY, "\xB8\1\0\0\0\xC3", 6); /* return 1 */
    int first = ((int (*)(void))(page + ENTRY))();

    static char code[PAGE] = "\xEB\x0E"; /* jump to ENTRY */
    memcpy(code + ENTRY, "\xB8\7\0\0\0\xC3", 6);
    int file = open("code", O_RDWR | O_CREAT, 0600);
    if (write(file, code, PAGE) != PAGE) return 1;
    mmap(page, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file, 0);
    printf("%d %d", first, ((int (*)(void))page)());
}
