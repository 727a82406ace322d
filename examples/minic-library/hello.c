int print_line(int n);

int main(void) {
    print_line(6 * 7);
    return 0;
}
