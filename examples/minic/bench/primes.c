/* Counts the primes under 20000 by trial division. */
int putchar(int c);

int print(int n) {
    if (n >= 10) print(n / 10);
    return putchar(48 + n % 10);
}

int is_prime(int n) {
    int divisor = 2;
    while (divisor * divisor <= n) {
        if (!(n % divisor)) return 0;
        divisor = divisor + 1;
    }
    return n > 1;
}

int main(void) {
    int count = 0;
    int n = 0;
    while (n < 20 * 1000) {
        count = count + is_prime(n);
        n = n + 1;
    }
    print(count);
    putchar(10);
    return 0;
}
