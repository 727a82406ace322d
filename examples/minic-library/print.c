/* The whole of minic's standard library. */
int putchar(int c);

int print_digits(int n) {
    if (n >= 10) print_digits(n / 10);
    return putchar(48 + n % 10);
}

int print_line(int n) {
    print_digits(n);
    return putchar(10);
}
