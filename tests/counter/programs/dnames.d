module front;

struct Parser(T) {
    T parseModule(T depth) { return depth; }
}

int ctfeInterpret(int value) { return value; }

extern (C) int main() { return Parser!int().parseModule(0) + ctfeInterpret(0); }
