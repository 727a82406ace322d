/* Finds the start under 3000 with the longest Collatz sequence. */
int putchar(int c);

int print(int n) {
    if (n >= 10) print(n / 10);
    return putchar(48 + n % 10);
}

int steps(int n) {
    int count = 0;
    while (n != 1) {
        if (n % 2 == 0) n = n / 2;
        else n = 3 * n + 1;
        count = count + 1;
    }
    return count;
}

int main(void) {
    int best = 1;
    int most = 0;
    int start = 1;
    while (start < 3000) {
        int count = steps(start);
        if (count > most) {
            most = count;
            best = start;
        }
        start = start + 1;
    }
    print(best);
    putchar(10);
    return 0;
}
