/* Prints the 24th Fibonacci number, found the slow way. */
int putchar(int c);

int print(int n) {
    if (n >= 10) print(n / 10);
    return putchar(48 + n % 10);
}

int fibonacci(int n) {
    if (n == 0 || n == 1) return n;
    return fibonacci(n - 1) + fibonacci(n - 2);
}

int main(void) {
    print(fibonacci(24));
    putchar(10);
    return 0;
}
