/* Written by generate_big.py. Prints a checksum. */
int putchar(int c);

int print(int n) {
    if (n >= 10) print(n / 10);
    return putchar(48 + n % 10);
}

int step0(int a, int b, int c) {
    int d = (a - c * (17 * 65 % 7) + (b < a)) % 9973;
    int e = (d - c * (28 * 14 % 7) + (b < d)) % 9973;
    int f = (a * d + b) % 9973;
    int g = (f * d + c) % 9973;
    int h = (c * a + f) % 9973;
    int j = (g * f + b) % 9973;
    int k = (j * (58 + 65) - d / 65) % 9973;
    int m = ((f + d) * 99 + j * 1) % 9973;
    int i = 0;
    while (i < 3) {
        if (g > j && b % 3 != 0)
            g = (m - e * (97 * 44 % 7) + (b < m)) % 9973;
        else j = (j - d * (38 * 77 % 7) + (e < j)) % 9973;
        if (j > g || a % 3 != 0)
            j = ((d + g) * 87 + k * 1) % 9973;
        else g = (j * f + b) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (c * j + g) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step1(int a, int b, int c) {
    int d = (b - a * (92 * 80 % 7) + (c < b)) % 9973;
    int e = (b * (3 + 27) - a / 27) % 9973;
    int f = ((d + c) * 47 + e * 1) % 9973;
    int g = (f * (51 + 96) - e / 96) % 9973;
    int h = (e - g * (56 * 9 % 7) + (b < e)) % 9973;
    int j = (f - e * (27 * 66 % 7) + (g < f)) % 9973;
    int k = ((h + f) * 46 + d * 1) % 9973;
    int m = (h * (83 + 24) - a / 24) % 9973;
    int i = 0;
    while (i < 9) {
        if (b > j && e % 3 != 0)
            b = (m * b + k) % 9973;
        else j = (e * (16 + 81) - d / 81) % 9973;
        if (f > e && b % 3 != 0)
            f = ((c + e) * 23 + j * 1) % 9973;
        else e = (m - e * (91 * 43 % 7) + (h < m)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((h + b) * 41 + a * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step2(int a, int b, int c) {
    int d = (b * (15 + 34) - a / 34) % 9973;
    int e = (d * (4 + 52) - a / 52) % 9973;
    int f = (a - b * (92 * 66 % 7) + (d < a)) % 9973;
    int g = (e * b + d) % 9973;
    int h = (d - f * (43 * 86 % 7) + (e < d)) % 9973;
    int j = (a * f + c) % 9973;
    int k = ((e + b) * 11 + g * 1) % 9973;
    int m = (c * g + e) % 9973;
    int i = 0;
    while (i < 7) {
        if (d > k && h % 3 != 0)
            d = ((k + j) * 50 + a * 1) % 9973;
        else k = (b - d * (77 * 26 % 7) + (g < b)) % 9973;
        if (b > g || e % 3 != 0)
            b = (a * (38 + 4) - f / 4) % 9973;
        else g = (d * (45 + 56) - f / 56) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (e - b * (72 * 46 % 7) + (g < e)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step3(int a, int b, int c) {
    int d = (c * a + b) % 9973;
    int e = ((b + a) * 70 + c * 1) % 9973;
    int f = (c * e + b) % 9973;
    int g = (c * b + d) % 9973;
    int h = (c * (11 + 50) - a / 50) % 9973;
    int j = (c - h * (80 * 77 % 7) + (a < c)) % 9973;
    int k = ((b + d) * 12 + e * 1) % 9973;
    int m = (e * j + b) % 9973;
    int i = 0;
    while (i < 9) {
        if (a > e && m % 3 != 0)
            a = (b * (7 + 26) - g / 26) % 9973;
        else e = (k * (16 + 59) - g / 59) % 9973;
        if (m > d && c % 3 != 0)
            m = ((g + m) * 39 + j * 1) % 9973;
        else d = ((h + f) * 28 + b * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((a + m) * 39 + k * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step4(int a, int b, int c) {
    int d = (b * c + a) % 9973;
    int e = (c * (16 + 34) - d / 34) % 9973;
    int f = (e * (47 + 35) - d / 35) % 9973;
    int g = ((e + b) * 27 + c * 1) % 9973;
    int h = (a * c + g) % 9973;
    int j = ((f + b) * 41 + d * 1) % 9973;
    int k = (c * (76 + 40) - f / 40) % 9973;
    int m = (f * b + j) % 9973;
    int i = 0;
    while (i < 9) {
        if (d > g || b % 3 != 0)
            d = (j * b + k) % 9973;
        else g = (e * f + h) % 9973;
        if (j > f && b % 3 != 0)
            j = (c * m + k) % 9973;
        else f = (j * (18 + 28) - k / 28) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (j * (81 + 88) - a / 88) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step5(int a, int b, int c) {
    int d = (a * b + c) % 9973;
    int e = (b - d * (89 * 59 % 7) + (a < b)) % 9973;
    int f = (e - c * (58 * 70 % 7) + (d < e)) % 9973;
    int g = (a - d * (23 * 35 % 7) + (c < a)) % 9973;
    int h = (a * f + d) % 9973;
    int j = (f * (77 + 18) - e / 18) % 9973;
    int k = (e * (74 + 53) - j / 53) % 9973;
    int m = (k * (64 + 2) - b / 2) % 9973;
    int i = 0;
    while (i < 7) {
        if (f > j && h % 3 != 0)
            f = (d * (89 + 63) - f / 63) % 9973;
        else j = ((g + f) * 80 + j * 1) % 9973;
        if (m > d && a % 3 != 0)
            m = ((j + f) * 67 + c * 1) % 9973;
        else d = (e - m * (49 * 23 % 7) + (j < e)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (k - b * (79 * 67 % 7) + (m < k)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step6(int a, int b, int c) {
    int d = (a * c + b) % 9973;
    int e = ((d + c) * 93 + b * 1) % 9973;
    int f = (d * b + c) % 9973;
    int g = (c * (96 + 12) - a / 12) % 9973;
    int h = (g - e * (58 * 32 % 7) + (a < g)) % 9973;
    int j = (g * (43 + 58) - d / 58) % 9973;
    int k = (h - d * (57 * 78 % 7) + (a < h)) % 9973;
    int m = (b * e + j) % 9973;
    int i = 0;
    while (i < 4) {
        if (j > h && a % 3 != 0)
            j = (m * (35 + 28) - k / 28) % 9973;
        else h = ((e + c) * 27 + j * 1) % 9973;
        if (k > e && h % 3 != 0)
            k = (j * (55 + 17) - f / 17) % 9973;
        else e = (k * g + d) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (b * (71 + 39) - k / 39) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step7(int a, int b, int c) {
    int d = ((a + b) * 57 + c * 1) % 9973;
    int e = (c - a * (58 * 93 % 7) + (d < c)) % 9973;
    int f = (c - e * (53 * 45 % 7) + (d < c)) % 9973;
    int g = (a * d + e) % 9973;
    int h = (c * (94 + 96) - f / 96) % 9973;
    int j = ((h + e) * 54 + g * 1) % 9973;
    int k = (c * (87 + 69) - h / 69) % 9973;
    int m = (f - j * (88 * 51 % 7) + (a < f)) % 9973;
    int i = 0;
    while (i < 6) {
        if (f > k || b % 3 != 0)
            f = (d * (54 + 94) - e / 94) % 9973;
        else k = (m * g + e) % 9973;
        if (f > e || g % 3 != 0)
            f = (c - h * (64 * 23 % 7) + (e < c)) % 9973;
        else e = (j - a * (67 * 14 % 7) + (e < j)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (b * f + m) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step8(int a, int b, int c) {
    int d = ((a + c) * 53 + b * 1) % 9973;
    int e = ((c + a) * 32 + d * 1) % 9973;
    int f = ((a + e) * 68 + c * 1) % 9973;
    int g = ((d + e) * 23 + a * 1) % 9973;
    int h = (c - e * (52 * 73 % 7) + (b < c)) % 9973;
    int j = (c * (80 + 44) - d / 44) % 9973;
    int k = (e - d * (86 * 5 % 7) + (g < e)) % 9973;
    int m = (f * g + d) % 9973;
    int i = 0;
    while (i < 8) {
        if (c > k && h % 3 != 0)
            c = (k * (69 + 22) - e / 22) % 9973;
        else k = (c - h * (41 * 98 % 7) + (f < c)) % 9973;
        if (d > b || m % 3 != 0)
            d = (b - m * (52 * 43 % 7) + (d < b)) % 9973;
        else b = (b * c + a) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (d - a * (92 * 69 % 7) + (h < d)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step9(int a, int b, int c) {
    int d = (b * (80 + 90) - c / 90) % 9973;
    int e = (a - d * (31 * 65 % 7) + (b < a)) % 9973;
    int f = (d - b * (32 * 38 % 7) + (a < d)) % 9973;
    int g = ((e + f) * 29 + d * 1) % 9973;
    int h = (c * d + e) % 9973;
    int j = (a - h * (63 * 42 % 7) + (g < a)) % 9973;
    int k = (e * (22 + 99) - d / 99) % 9973;
    int m = (a * k + g) % 9973;
    int i = 0;
    while (i < 7) {
        if (g > e && c % 3 != 0)
            g = (h * e + a) % 9973;
        else e = (j - c * (37 * 17 % 7) + (a < j)) % 9973;
        if (b > d || a % 3 != 0)
            b = (m - c * (89 * 26 % 7) + (e < m)) % 9973;
        else d = (g * (35 + 84) - f / 84) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (d * a + c) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step10(int a, int b, int c) {
    int d = (b - c * (93 * 70 % 7) + (a < b)) % 9973;
    int e = (a * c + b) % 9973;
    int f = (c * (21 + 9) - b / 9) % 9973;
    int g = (d - a * (83 * 13 % 7) + (e < d)) % 9973;
    int h = (e * (42 + 7) - c / 7) % 9973;
    int j = (a - d * (18 * 52 % 7) + (f < a)) % 9973;
    int k = (a * e + j) % 9973;
    int m = ((e + a) * 9 + g * 1) % 9973;
    int i = 0;
    while (i < 5) {
        if (c > e && g % 3 != 0)
            c = (m * (56 + 33) - e / 33) % 9973;
        else e = (f - m * (52 * 76 % 7) + (j < f)) % 9973;
        if (b > c && h % 3 != 0)
            b = ((e + c) * 49 + d * 1) % 9973;
        else c = (b * g + f) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((a + e) * 42 + j * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step11(int a, int b, int c) {
    int d = (b * c + a) % 9973;
    int e = ((a + d) * 95 + b * 1) % 9973;
    int f = (e - a * (37 * 63 % 7) + (b < e)) % 9973;
    int g = (c * (76 + 9) - d / 9) % 9973;
    int h = (a * (75 + 34) - e / 34) % 9973;
    int j = ((f + c) * 49 + h * 1) % 9973;
    int k = (h * f + e) % 9973;
    int m = (c * e + d) % 9973;
    int i = 0;
    while (i < 4) {
        if (g > k && a % 3 != 0)
            g = (j * e + b) % 9973;
        else k = (m * k + j) % 9973;
        if (d > c || j % 3 != 0)
            d = ((a + k) * 64 + f * 1) % 9973;
        else c = (d - m * (32 * 56 % 7) + (h < d)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (m * f + j) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step12(int a, int b, int c) {
    int d = (b - c * (3 * 97 % 7) + (a < b)) % 9973;
    int e = (d - a * (80 * 67 % 7) + (b < d)) % 9973;
    int f = ((a + c) * 2 + b * 1) % 9973;
    int g = ((f + a) * 40 + e * 1) % 9973;
    int h = (g - e * (72 * 38 % 7) + (f < g)) % 9973;
    int j = (g - e * (76 * 41 % 7) + (f < g)) % 9973;
    int k = (e * (58 + 77) - c / 77) % 9973;
    int m = (j - c * (83 * 3 % 7) + (e < j)) % 9973;
    int i = 0;
    while (i < 8) {
        if (m > k || a % 3 != 0)
            m = (g * m + e) % 9973;
        else k = (b - m * (51 * 36 % 7) + (a < b)) % 9973;
        if (e > f || h % 3 != 0)
            e = (g * (63 + 47) - h / 47) % 9973;
        else f = ((g + c) * 24 + a * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((c + k) * 54 + e * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step13(int a, int b, int c) {
    int d = (c - b * (57 * 44 % 7) + (a < c)) % 9973;
    int e = (b - c * (53 * 93 % 7) + (d < b)) % 9973;
    int f = (a * (28 + 21) - e / 21) % 9973;
    int g = (f - a * (34 * 21 % 7) + (e < f)) % 9973;
    int h = (g * (85 + 94) - a / 94) % 9973;
    int j = (a * (80 + 8) - h / 8) % 9973;
    int k = (j * g + c) % 9973;
    int m = ((j + g) * 35 + b * 1) % 9973;
    int i = 0;
    while (i < 4) {
        if (h > a && d % 3 != 0)
            h = (g - b * (39 * 89 % 7) + (h < g)) % 9973;
        else a = (g - b * (15 * 21 % 7) + (h < g)) % 9973;
        if (k > d || c % 3 != 0)
            k = (g * (65 + 83) - j / 83) % 9973;
        else d = ((k + f) * 15 + h * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((e + a) * 82 + j * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step14(int a, int b, int c) {
    int d = (a * (36 + 92) - c / 92) % 9973;
    int e = (d - a * (34 * 26 % 7) + (c < d)) % 9973;
    int f = (e * (79 + 67) - a / 67) % 9973;
    int g = ((d + c) * 63 + e * 1) % 9973;
    int h = (c - d * (65 * 49 % 7) + (b < c)) % 9973;
    int j = (d * (79 + 99) - c / 99) % 9973;
    int k = (h * (66 + 43) - c / 43) % 9973;
    int m = (d * f + h) % 9973;
    int i = 0;
    while (i < 4) {
        if (c > e && d % 3 != 0)
            c = (m * j + a) % 9973;
        else e = ((d + k) * 66 + m * 1) % 9973;
        if (g > f && a % 3 != 0)
            g = (e * (12 + 97) - k / 97) % 9973;
        else f = (e - f * (78 * 94 % 7) + (m < e)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (a * b + f) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step15(int a, int b, int c) {
    int d = (b * a + c) % 9973;
    int e = (a * b + c) % 9973;
    int f = ((c + a) * 19 + d * 1) % 9973;
    int g = ((f + b) * 88 + a * 1) % 9973;
    int h = (a * (16 + 47) - e / 47) % 9973;
    int j = (e - d * (88 * 75 % 7) + (a < e)) % 9973;
    int k = ((g + j) * 30 + c * 1) % 9973;
    int m = (j * c + a) % 9973;
    int i = 0;
    while (i < 4) {
        if (d > m || g % 3 != 0)
            d = ((j + a) * 70 + e * 1) % 9973;
        else m = ((h + c) * 92 + g * 1) % 9973;
        if (b > j && f % 3 != 0)
            b = (k * (89 + 18) - e / 18) % 9973;
        else j = (b - k * (88 * 29 % 7) + (c < b)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (f - m * (22 * 21 % 7) + (e < f)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step16(int a, int b, int c) {
    int d = ((b + c) * 78 + a * 1) % 9973;
    int e = (c * (70 + 3) - d / 3) % 9973;
    int f = (d - a * (5 * 57 % 7) + (b < d)) % 9973;
    int g = (c - f * (53 * 79 % 7) + (d < c)) % 9973;
    int h = (a * g + d) % 9973;
    int j = ((a + g) * 77 + h * 1) % 9973;
    int k = ((j + e) * 74 + g * 1) % 9973;
    int m = ((h + d) * 15 + j * 1) % 9973;
    int i = 0;
    while (i < 9) {
        if (c > b || a % 3 != 0)
            c = (g * f + e) % 9973;
        else b = ((k + g) * 50 + m * 1) % 9973;
        if (f > h && d % 3 != 0)
            f = (a - f * (67 * 24 % 7) + (b < a)) % 9973;
        else h = (f - b * (63 * 28 % 7) + (a < f)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (m * c + g) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step17(int a, int b, int c) {
    int d = (a - b * (86 * 33 % 7) + (c < a)) % 9973;
    int e = (d * (85 + 86) - b / 86) % 9973;
    int f = (d - e * (71 * 17 % 7) + (b < d)) % 9973;
    int g = (c - b * (3 * 50 % 7) + (e < c)) % 9973;
    int h = (a - g * (25 * 60 % 7) + (f < a)) % 9973;
    int j = ((e + b) * 69 + g * 1) % 9973;
    int k = (a * (83 + 92) - h / 92) % 9973;
    int m = (j - g * (71 * 33 % 7) + (a < j)) % 9973;
    int i = 0;
    while (i < 4) {
        if (m > c && f % 3 != 0)
            m = (b - j * (22 * 24 % 7) + (k < b)) % 9973;
        else c = (k * (29 + 56) - a / 56) % 9973;
        if (a > j && d % 3 != 0)
            a = (d * g + h) % 9973;
        else j = (g - b * (14 * 84 % 7) + (j < g)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((a + j) * 3 + d * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step18(int a, int b, int c) {
    int d = (b * (23 + 78) - c / 78) % 9973;
    int e = (c * (66 + 55) - d / 55) % 9973;
    int f = ((d + e) * 65 + a * 1) % 9973;
    int g = (b * c + e) % 9973;
    int h = ((f + c) * 20 + g * 1) % 9973;
    int j = (e - c * (37 * 74 % 7) + (d < e)) % 9973;
    int k = (a * (34 + 30) - c / 30) % 9973;
    int m = (b * (71 + 56) - j / 56) % 9973;
    int i = 0;
    while (i < 7) {
        if (c > j || h % 3 != 0)
            c = (d * b + k) % 9973;
        else j = (a * (55 + 89) - g / 89) % 9973;
        if (k > m && c % 3 != 0)
            k = (d - g * (38 * 27 % 7) + (c < d)) % 9973;
        else m = (f * (40 + 92) - c / 92) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((f + h) * 39 + j * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step19(int a, int b, int c) {
    int d = (a * b + c) % 9973;
    int e = (c * b + d) % 9973;
    int f = (c * b + a) % 9973;
    int g = (d - e * (97 * 28 % 7) + (b < d)) % 9973;
    int h = (a * (51 + 86) - f / 86) % 9973;
    int j = (e * (93 + 17) - f / 17) % 9973;
    int k = ((g + h) * 80 + e * 1) % 9973;
    int m = (a - c * (54 * 37 % 7) + (d < a)) % 9973;
    int i = 0;
    while (i < 6) {
        if (e > h && b % 3 != 0)
            e = (c * j + a) % 9973;
        else h = ((h + d) * 95 + g * 1) % 9973;
        if (d > b && k % 3 != 0)
            d = (g * (24 + 78) - h / 78) % 9973;
        else b = (j * (48 + 27) - g / 27) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (f - k * (45 * 8 % 7) + (b < f)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step20(int a, int b, int c) {
    int d = (a * c + b) % 9973;
    int e = ((a + c) * 13 + b * 1) % 9973;
    int f = (d - c * (62 * 8 % 7) + (b < d)) % 9973;
    int g = ((a + d) * 77 + c * 1) % 9973;
    int h = ((g + b) * 77 + e * 1) % 9973;
    int j = (b - g * (48 * 55 % 7) + (e < b)) % 9973;
    int k = (j * a + e) % 9973;
    int m = ((k + j) * 14 + a * 1) % 9973;
    int i = 0;
    while (i < 5) {
        if (j > a && f % 3 != 0)
            j = (h * b + j) % 9973;
        else a = (c * (29 + 20) - f / 20) % 9973;
        if (k > b || g % 3 != 0)
            k = ((j + g) * 45 + f * 1) % 9973;
        else b = (a - b * (35 * 98 % 7) + (d < a)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (j * (11 + 92) - e / 92) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step21(int a, int b, int c) {
    int d = ((b + c) * 18 + a * 1) % 9973;
    int e = (b - a * (37 * 94 % 7) + (c < b)) % 9973;
    int f = ((a + c) * 71 + e * 1) % 9973;
    int g = ((c + f) * 6 + b * 1) % 9973;
    int h = (g - f * (5 * 42 % 7) + (a < g)) % 9973;
    int j = (c - e * (92 * 77 % 7) + (a < c)) % 9973;
    int k = (c * (16 + 77) - d / 77) % 9973;
    int m = (k - j * (94 * 36 % 7) + (b < k)) % 9973;
    int i = 0;
    while (i < 4) {
        if (a > f || h % 3 != 0)
            a = (k * f + d) % 9973;
        else f = (h * a + c) % 9973;
        if (a > d && b % 3 != 0)
            a = ((a + j) * 28 + d * 1) % 9973;
        else d = (d - h * (49 * 43 % 7) + (j < d)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (m * (78 + 25) - b / 25) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step22(int a, int b, int c) {
    int d = ((c + b) * 80 + a * 1) % 9973;
    int e = (a - b * (15 * 86 % 7) + (d < a)) % 9973;
    int f = (e - c * (11 * 84 % 7) + (b < e)) % 9973;
    int g = (b - e * (79 * 74 % 7) + (d < b)) % 9973;
    int h = (e - f * (59 * 79 % 7) + (g < e)) % 9973;
    int j = ((c + g) * 88 + h * 1) % 9973;
    int k = (g * e + c) % 9973;
    int m = (h - k * (31 * 67 % 7) + (f < h)) % 9973;
    int i = 0;
    while (i < 4) {
        if (h > f || c % 3 != 0)
            h = ((g + a) * 47 + b * 1) % 9973;
        else f = ((j + a) * 50 + e * 1) % 9973;
        if (f > e && a % 3 != 0)
            f = (b * f + m) % 9973;
        else e = (c * (79 + 45) - e / 45) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((a + c) * 97 + j * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step23(int a, int b, int c) {
    int d = (b - c * (55 * 69 % 7) + (a < b)) % 9973;
    int e = (a * d + b) % 9973;
    int f = (e - b * (30 * 33 % 7) + (c < e)) % 9973;
    int g = ((d + b) * 94 + e * 1) % 9973;
    int h = (a * (58 + 65) - f / 65) % 9973;
    int j = ((c + a) * 57 + h * 1) % 9973;
    int k = ((j + h) * 79 + c * 1) % 9973;
    int m = (j * e + g) % 9973;
    int i = 0;
    while (i < 8) {
        if (h > b && j % 3 != 0)
            h = (k * e + g) % 9973;
        else b = (b * (67 + 67) - k / 67) % 9973;
        if (c > e && a % 3 != 0)
            c = (d * a + k) % 9973;
        else e = ((b + a) * 6 + k * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (f - a * (73 * 29 % 7) + (k < f)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step24(int a, int b, int c) {
    int d = ((a + b) * 76 + c * 1) % 9973;
    int e = (b * (52 + 9) - a / 9) % 9973;
    int f = (e - d * (44 * 43 % 7) + (a < e)) % 9973;
    int g = (a * f + b) % 9973;
    int h = ((g + b) * 30 + f * 1) % 9973;
    int j = (b * a + c) % 9973;
    int k = ((h + c) * 7 + b * 1) % 9973;
    int m = (f * (58 + 27) - a / 27) % 9973;
    int i = 0;
    while (i < 8) {
        if (c > b && a % 3 != 0)
            c = ((a + b) * 97 + k * 1) % 9973;
        else b = (e * j + g) % 9973;
        if (e > d || f % 3 != 0)
            e = (f * h + g) % 9973;
        else d = (g * d + h) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((d + b) * 37 + g * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step25(int a, int b, int c) {
    int d = ((b + c) * 60 + a * 1) % 9973;
    int e = ((c + b) * 67 + d * 1) % 9973;
    int f = (b * (40 + 74) - c / 74) % 9973;
    int g = (e * (60 + 84) - b / 84) % 9973;
    int h = (b * (80 + 34) - g / 34) % 9973;
    int j = (f - h * (23 * 37 % 7) + (c < f)) % 9973;
    int k = ((e + b) * 21 + d * 1) % 9973;
    int m = (h * b + c) % 9973;
    int i = 0;
    while (i < 8) {
        if (c > h && j % 3 != 0)
            c = ((a + d) * 96 + f * 1) % 9973;
        else h = (j * (85 + 17) - f / 17) % 9973;
        if (g > a && e % 3 != 0)
            g = (a - d * (43 * 74 % 7) + (e < a)) % 9973;
        else a = (d * f + a) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((d + b) * 30 + c * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step26(int a, int b, int c) {
    int d = (a - c * (11 * 41 % 7) + (b < a)) % 9973;
    int e = ((d + c) * 25 + b * 1) % 9973;
    int f = (b * (37 + 28) - d / 28) % 9973;
    int g = (b - f * (4 * 22 % 7) + (e < b)) % 9973;
    int h = (c * (48 + 12) - b / 12) % 9973;
    int j = (d * (84 + 85) - a / 85) % 9973;
    int k = (f * c + e) % 9973;
    int m = (d * f + h) % 9973;
    int i = 0;
    while (i < 9) {
        if (f > h || j % 3 != 0)
            f = ((c + h) * 67 + b * 1) % 9973;
        else h = (k - f * (63 * 45 % 7) + (b < k)) % 9973;
        if (b > e || m % 3 != 0)
            b = ((a + c) * 30 + f * 1) % 9973;
        else e = ((e + m) * 55 + h * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (c - e * (16 * 57 % 7) + (a < c)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step27(int a, int b, int c) {
    int d = (c - a * (47 * 85 % 7) + (b < c)) % 9973;
    int e = ((c + d) * 88 + b * 1) % 9973;
    int f = (b * (52 + 47) - c / 47) % 9973;
    int g = (d * (63 + 91) - f / 91) % 9973;
    int h = (a * f + b) % 9973;
    int j = (a - e * (62 * 74 % 7) + (g < a)) % 9973;
    int k = (f - c * (92 * 65 % 7) + (e < f)) % 9973;
    int m = ((a + g) * 23 + h * 1) % 9973;
    int i = 0;
    while (i < 3) {
        if (f > m && h % 3 != 0)
            f = ((m + j) * 13 + e * 1) % 9973;
        else m = ((d + c) * 58 + k * 1) % 9973;
        if (k > f || c % 3 != 0)
            k = (h - a * (80 * 9 % 7) + (d < h)) % 9973;
        else f = (m - c * (28 * 53 % 7) + (j < m)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((b + f) * 19 + e * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step28(int a, int b, int c) {
    int d = (a - c * (31 * 72 % 7) + (b < a)) % 9973;
    int e = ((d + b) * 23 + c * 1) % 9973;
    int f = (e * b + d) % 9973;
    int g = (c * (50 + 93) - a / 93) % 9973;
    int h = ((e + d) * 70 + f * 1) % 9973;
    int j = (d * a + g) % 9973;
    int k = (j * (58 + 52) - g / 52) % 9973;
    int m = (h - k * (77 * 26 % 7) + (a < h)) % 9973;
    int i = 0;
    while (i < 6) {
        if (g > e && f % 3 != 0)
            g = (k * e + c) % 9973;
        else e = ((m + b) * 31 + j * 1) % 9973;
        if (h > f || b % 3 != 0)
            h = ((a + h) * 54 + e * 1) % 9973;
        else f = (j - b * (53 * 71 % 7) + (c < j)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (k * (21 + 42) - h / 42) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step29(int a, int b, int c) {
    int d = (b - a * (30 * 29 % 7) + (c < b)) % 9973;
    int e = (b - a * (56 * 8 % 7) + (c < b)) % 9973;
    int f = (b - c * (43 * 37 % 7) + (d < b)) % 9973;
    int g = ((a + d) * 93 + e * 1) % 9973;
    int h = (f - g * (84 * 76 % 7) + (c < f)) % 9973;
    int j = (f - g * (24 * 14 % 7) + (c < f)) % 9973;
    int k = (c * h + b) % 9973;
    int m = ((j + f) * 65 + k * 1) % 9973;
    int i = 0;
    while (i < 8) {
        if (k > f || j % 3 != 0)
            k = (f * (70 + 29) - h / 29) % 9973;
        else f = (d * j + m) % 9973;
        if (f > k || a % 3 != 0)
            f = (g - a * (48 * 48 % 7) + (f < g)) % 9973;
        else k = (d - e * (42 * 52 % 7) + (m < d)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((m + c) * 51 + a * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step30(int a, int b, int c) {
    int d = ((c + a) * 10 + b * 1) % 9973;
    int e = (d * a + b) % 9973;
    int f = (c * (21 + 16) - a / 16) % 9973;
    int g = ((c + b) * 57 + d * 1) % 9973;
    int h = (b * (23 + 70) - g / 70) % 9973;
    int j = (c * (76 + 68) - a / 68) % 9973;
    int k = ((g + c) * 44 + j * 1) % 9973;
    int m = (k * (47 + 24) - c / 24) % 9973;
    int i = 0;
    while (i < 4) {
        if (h > k && m % 3 != 0)
            h = (m * (70 + 62) - b / 62) % 9973;
        else k = ((d + f) * 37 + c * 1) % 9973;
        if (b > g && h % 3 != 0)
            b = (j * (94 + 32) - h / 32) % 9973;
        else g = (a * (36 + 68) - e / 68) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (b * m + k) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step31(int a, int b, int c) {
    int d = ((b + c) * 20 + a * 1) % 9973;
    int e = (c * (57 + 49) - b / 49) % 9973;
    int f = (b * a + d) % 9973;
    int g = (b * d + e) % 9973;
    int h = (a - b * (2 * 7 % 7) + (e < a)) % 9973;
    int j = ((e + d) * 32 + b * 1) % 9973;
    int k = (g - f * (97 * 8 % 7) + (e < g)) % 9973;
    int m = ((c + j) * 76 + f * 1) % 9973;
    int i = 0;
    while (i < 3) {
        if (d > b && g % 3 != 0)
            d = (a * f + c) % 9973;
        else b = (h - a * (10 * 98 % 7) + (m < h)) % 9973;
        if (b > h && j % 3 != 0)
            b = (c - j * (84 * 79 % 7) + (g < c)) % 9973;
        else h = ((d + j) * 63 + g * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((h + b) * 28 + k * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step32(int a, int b, int c) {
    int d = (a * c + b) % 9973;
    int e = ((a + d) * 32 + b * 1) % 9973;
    int f = ((d + a) * 56 + c * 1) % 9973;
    int g = (d - a * (37 * 81 % 7) + (e < d)) % 9973;
    int h = (d - b * (43 * 63 % 7) + (c < d)) % 9973;
    int j = (a - c * (24 * 97 % 7) + (e < a)) % 9973;
    int k = ((h + e) * 77 + j * 1) % 9973;
    int m = (j - g * (89 * 73 % 7) + (k < j)) % 9973;
    int i = 0;
    while (i < 6) {
        if (m > d && e % 3 != 0)
            m = ((b + c) * 16 + h * 1) % 9973;
        else d = (e * (19 + 15) - j / 15) % 9973;
        if (h > a || m % 3 != 0)
            h = (k * f + j) % 9973;
        else a = (j - d * (81 * 10 % 7) + (e < j)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (e * a + m) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step33(int a, int b, int c) {
    int d = ((c + b) * 14 + a * 1) % 9973;
    int e = (d * a + b) % 9973;
    int f = (b * e + a) % 9973;
    int g = (a * (98 + 27) - e / 27) % 9973;
    int h = ((e + b) * 29 + f * 1) % 9973;
    int j = (g * (19 + 38) - c / 38) % 9973;
    int k = ((b + e) * 4 + a * 1) % 9973;
    int m = (h * (10 + 25) - g / 25) % 9973;
    int i = 0;
    while (i < 9) {
        if (m > a || g % 3 != 0)
            m = (f * (20 + 24) - m / 24) % 9973;
        else a = ((d + a) * 10 + f * 1) % 9973;
        if (d > m && e % 3 != 0)
            d = (j * g + b) % 9973;
        else m = (h * (91 + 39) - e / 39) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (c * g + a) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step34(int a, int b, int c) {
    int d = ((a + c) * 84 + b * 1) % 9973;
    int e = (d * (14 + 33) - a / 33) % 9973;
    int f = (d - a * (65 * 47 % 7) + (e < d)) % 9973;
    int g = (d - e * (98 * 5 % 7) + (f < d)) % 9973;
    int h = ((g + b) * 18 + d * 1) % 9973;
    int j = (g * (83 + 14) - e / 14) % 9973;
    int k = (e * h + j) % 9973;
    int m = (f * c + e) % 9973;
    int i = 0;
    while (i < 7) {
        if (m > b || f % 3 != 0)
            m = (e - b * (19 * 12 % 7) + (m < e)) % 9973;
        else b = (g * (76 + 94) - a / 94) % 9973;
        if (j > g && h % 3 != 0)
            j = (j * a + g) % 9973;
        else g = (d * a + h) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((f + a) * 11 + b * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step35(int a, int b, int c) {
    int d = ((b + c) * 70 + a * 1) % 9973;
    int e = ((c + a) * 69 + b * 1) % 9973;
    int f = (e * (83 + 91) - b / 91) % 9973;
    int g = (c * f + e) % 9973;
    int h = (f * (86 + 31) - d / 31) % 9973;
    int j = (d - g * (12 * 35 % 7) + (b < d)) % 9973;
    int k = (d * c + b) % 9973;
    int m = (f - g * (22 * 6 % 7) + (d < f)) % 9973;
    int i = 0;
    while (i < 4) {
        if (g > b && e % 3 != 0)
            g = ((m + e) * 85 + j * 1) % 9973;
        else b = (b - m * (31 * 17 % 7) + (k < b)) % 9973;
        if (j > h && a % 3 != 0)
            j = (h * g + j) % 9973;
        else h = ((d + e) * 68 + m * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (e * m + f) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step36(int a, int b, int c) {
    int d = (a * c + b) % 9973;
    int e = (c * b + d) % 9973;
    int f = (b * a + d) % 9973;
    int g = (d * a + b) % 9973;
    int h = ((b + g) * 4 + a * 1) % 9973;
    int j = (b - e * (35 * 26 % 7) + (g < b)) % 9973;
    int k = (a - e * (35 * 71 % 7) + (c < a)) % 9973;
    int m = (g * (37 + 13) - j / 13) % 9973;
    int i = 0;
    while (i < 9) {
        if (h > k && g % 3 != 0)
            h = (k * d + j) % 9973;
        else k = (f * c + d) % 9973;
        if (g > k && h % 3 != 0)
            g = (a - c * (54 * 71 % 7) + (j < a)) % 9973;
        else k = ((j + e) * 29 + a * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((g + e) * 4 + j * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step37(int a, int b, int c) {
    int d = (a - c * (13 * 28 % 7) + (b < a)) % 9973;
    int e = (b * (38 + 3) - a / 3) % 9973;
    int f = (a - e * (77 * 57 % 7) + (c < a)) % 9973;
    int g = (b - f * (86 * 15 % 7) + (d < b)) % 9973;
    int h = (g - b * (18 * 45 % 7) + (a < g)) % 9973;
    int j = (h * (49 + 57) - e / 57) % 9973;
    int k = (h * (47 + 51) - e / 51) % 9973;
    int m = ((g + b) * 89 + c * 1) % 9973;
    int i = 0;
    while (i < 3) {
        if (a > g && h % 3 != 0)
            a = (h * b + d) % 9973;
        else g = ((f + a) * 77 + e * 1) % 9973;
        if (c > k || m % 3 != 0)
            c = (m - e * (95 * 33 % 7) + (h < m)) % 9973;
        else k = ((g + a) * 34 + j * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (e * (43 + 82) - a / 82) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step38(int a, int b, int c) {
    int d = ((a + b) * 23 + c * 1) % 9973;
    int e = (d * c + b) % 9973;
    int f = (e * d + c) % 9973;
    int g = ((a + f) * 6 + c * 1) % 9973;
    int h = ((b + e) * 81 + d * 1) % 9973;
    int j = ((a + d) * 32 + c * 1) % 9973;
    int k = (a - j * (67 * 27 % 7) + (d < a)) % 9973;
    int m = (c * k + d) % 9973;
    int i = 0;
    while (i < 4) {
        if (f > a && h % 3 != 0)
            f = (a - g * (34 * 88 % 7) + (d < a)) % 9973;
        else a = (d - a * (54 * 53 % 7) + (g < d)) % 9973;
        if (e > h && f % 3 != 0)
            e = (b * (22 + 57) - h / 57) % 9973;
        else h = (j * (95 + 66) - m / 66) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (e - g * (38 * 46 % 7) + (h < e)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step39(int a, int b, int c) {
    int d = (b * (32 + 47) - c / 47) % 9973;
    int e = (c - a * (35 * 92 % 7) + (d < c)) % 9973;
    int f = (b * c + d) % 9973;
    int g = (b * d + a) % 9973;
    int h = (d - a * (10 * 14 % 7) + (b < d)) % 9973;
    int j = (h * g + a) % 9973;
    int k = ((j + h) * 84 + f * 1) % 9973;
    int m = (k - h * (45 * 42 % 7) + (b < k)) % 9973;
    int i = 0;
    while (i < 8) {
        if (g > e && b % 3 != 0)
            g = (h - j * (56 * 57 % 7) + (f < h)) % 9973;
        else e = ((k + e) * 21 + c * 1) % 9973;
        if (f > g || b % 3 != 0)
            f = (k * c + m) % 9973;
        else g = ((j + d) * 92 + h * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (k * (28 + 40) - j / 40) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step40(int a, int b, int c) {
    int d = ((c + a) * 56 + b * 1) % 9973;
    int e = (a * (5 + 49) - c / 49) % 9973;
    int f = ((b + e) * 58 + d * 1) % 9973;
    int g = (d * e + c) % 9973;
    int h = (e - g * (19 * 73 % 7) + (a < e)) % 9973;
    int j = (c * (10 + 5) - a / 5) % 9973;
    int k = ((e + d) * 60 + f * 1) % 9973;
    int m = (e - j * (15 * 92 % 7) + (g < e)) % 9973;
    int i = 0;
    while (i < 6) {
        if (d > b && f % 3 != 0)
            d = (m - k * (82 * 92 % 7) + (a < m)) % 9973;
        else b = (m * a + e) % 9973;
        if (k > h && f % 3 != 0)
            k = (j * f + g) % 9973;
        else h = (k * h + b) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (k - a * (73 * 78 % 7) + (m < k)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step41(int a, int b, int c) {
    int d = (b * (96 + 7) - a / 7) % 9973;
    int e = (c - d * (84 * 23 % 7) + (b < c)) % 9973;
    int f = (c - e * (88 * 6 % 7) + (d < c)) % 9973;
    int g = (e * (20 + 43) - f / 43) % 9973;
    int h = (d * (73 + 86) - g / 86) % 9973;
    int j = ((b + e) * 80 + g * 1) % 9973;
    int k = ((g + h) * 6 + f * 1) % 9973;
    int m = ((c + e) * 37 + g * 1) % 9973;
    int i = 0;
    while (i < 3) {
        if (b > m && h % 3 != 0)
            b = (h * d + k) % 9973;
        else m = (b * m + a) % 9973;
        if (a > e && g % 3 != 0)
            a = (f * (51 + 80) - b / 80) % 9973;
        else e = (c - j * (23 * 47 % 7) + (h < c)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (j * k + c) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step42(int a, int b, int c) {
    int d = (c * a + b) % 9973;
    int e = ((d + a) * 86 + c * 1) % 9973;
    int f = ((e + c) * 81 + d * 1) % 9973;
    int g = ((d + f) * 84 + a * 1) % 9973;
    int h = (f * g + b) % 9973;
    int j = (f - g * (59 * 14 % 7) + (h < f)) % 9973;
    int k = (c * (49 + 34) - e / 34) % 9973;
    int m = (f * (80 + 2) - c / 2) % 9973;
    int i = 0;
    while (i < 8) {
        if (h > f || c % 3 != 0)
            h = (m * f + g) % 9973;
        else f = ((e + a) * 39 + j * 1) % 9973;
        if (d > m && k % 3 != 0)
            d = (g * (2 + 64) - f / 64) % 9973;
        else m = (g * h + b) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (d * b + g) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step43(int a, int b, int c) {
    int d = ((c + b) * 22 + a * 1) % 9973;
    int e = ((c + d) * 46 + b * 1) % 9973;
    int f = (e - b * (30 * 34 % 7) + (a < e)) % 9973;
    int g = (e * (45 + 4) - f / 4) % 9973;
    int h = (f * b + c) % 9973;
    int j = (g * (90 + 49) - f / 49) % 9973;
    int k = ((b + a) * 45 + d * 1) % 9973;
    int m = ((g + f) * 53 + e * 1) % 9973;
    int i = 0;
    while (i < 9) {
        if (f > k || b % 3 != 0)
            f = (d * k + h) % 9973;
        else k = (b * (8 + 23) - k / 23) % 9973;
        if (j > h || e % 3 != 0)
            j = (g * (10 + 52) - k / 52) % 9973;
        else h = (k - d * (87 * 52 % 7) + (h < k)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (b - g * (93 * 86 % 7) + (c < b)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step44(int a, int b, int c) {
    int d = (a * (40 + 39) - b / 39) % 9973;
    int e = (c - d * (62 * 19 % 7) + (b < c)) % 9973;
    int f = ((c + e) * 37 + a * 1) % 9973;
    int g = ((e + f) * 65 + c * 1) % 9973;
    int h = ((b + c) * 44 + f * 1) % 9973;
    int j = (g * (86 + 65) - f / 65) % 9973;
    int k = ((g + a) * 76 + h * 1) % 9973;
    int m = (a * j + e) % 9973;
    int i = 0;
    while (i < 7) {
        if (m > f && c % 3 != 0)
            m = (f * (68 + 57) - d / 57) % 9973;
        else f = (j - b * (44 * 4 % 7) + (a < j)) % 9973;
        if (a > c && e % 3 != 0)
            a = (g - e * (7 * 6 % 7) + (c < g)) % 9973;
        else c = (g - j * (50 * 38 % 7) + (b < g)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (a - d * (55 * 77 % 7) + (f < a)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step45(int a, int b, int c) {
    int d = (c - a * (45 * 83 % 7) + (b < c)) % 9973;
    int e = (b - a * (11 * 83 % 7) + (d < b)) % 9973;
    int f = (d * b + e) % 9973;
    int g = (c - a * (81 * 34 % 7) + (b < c)) % 9973;
    int h = (f * d + c) % 9973;
    int j = (h * (72 + 28) - b / 28) % 9973;
    int k = ((a + g) * 3 + e * 1) % 9973;
    int m = (a * (14 + 34) - g / 34) % 9973;
    int i = 0;
    while (i < 7) {
        if (d > b || c % 3 != 0)
            d = (j * k + a) % 9973;
        else b = (m * (55 + 99) - a / 99) % 9973;
        if (a > g && k % 3 != 0)
            a = ((c + d) * 80 + b * 1) % 9973;
        else g = ((m + e) * 66 + d * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (g * (81 + 34) - d / 34) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step46(int a, int b, int c) {
    int d = ((c + b) * 76 + a * 1) % 9973;
    int e = ((b + a) * 15 + c * 1) % 9973;
    int f = (b * c + a) % 9973;
    int g = (e * (35 + 34) - b / 34) % 9973;
    int h = (f * (7 + 6) - c / 6) % 9973;
    int j = ((h + d) * 48 + c * 1) % 9973;
    int k = (d * (35 + 63) - e / 63) % 9973;
    int m = (k * f + c) % 9973;
    int i = 0;
    while (i < 5) {
        if (b > h || d % 3 != 0)
            b = (e - a * (45 * 2 % 7) + (m < e)) % 9973;
        else h = (g - m * (98 * 48 % 7) + (k < g)) % 9973;
        if (d > g || k % 3 != 0)
            d = ((b + m) * 92 + c * 1) % 9973;
        else g = (k * g + m) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (g - k * (16 * 31 % 7) + (d < g)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step47(int a, int b, int c) {
    int d = (b * a + c) % 9973;
    int e = (c - b * (23 * 50 % 7) + (d < c)) % 9973;
    int f = (e * (66 + 27) - b / 27) % 9973;
    int g = (b * a + c) % 9973;
    int h = (c * (8 + 41) - g / 41) % 9973;
    int j = (c - a * (22 * 77 % 7) + (f < c)) % 9973;
    int k = (e * (26 + 99) - c / 99) % 9973;
    int m = (k - g * (52 * 71 % 7) + (d < k)) % 9973;
    int i = 0;
    while (i < 4) {
        if (k > b && h % 3 != 0)
            k = (d * (33 + 26) - b / 26) % 9973;
        else b = ((j + e) * 98 + b * 1) % 9973;
        if (b > f || j % 3 != 0)
            b = (c * (57 + 73) - k / 73) % 9973;
        else f = (c - j * (57 * 96 % 7) + (b < c)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (f - d * (88 * 73 % 7) + (h < f)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step48(int a, int b, int c) {
    int d = (b - a * (8 * 49 % 7) + (c < b)) % 9973;
    int e = ((b + c) * 75 + d * 1) % 9973;
    int f = ((b + d) * 71 + a * 1) % 9973;
    int g = ((e + b) * 79 + f * 1) % 9973;
    int h = (a - f * (85 * 31 % 7) + (g < a)) % 9973;
    int j = (d * f + c) % 9973;
    int k = ((g + d) * 91 + f * 1) % 9973;
    int m = (e - d * (3 * 99 % 7) + (g < e)) % 9973;
    int i = 0;
    while (i < 5) {
        if (g > d && b % 3 != 0)
            g = (j - a * (22 * 4 % 7) + (g < j)) % 9973;
        else d = (h - f * (56 * 5 % 7) + (j < h)) % 9973;
        if (g > d && j % 3 != 0)
            g = (j * a + d) % 9973;
        else d = (c * (59 + 20) - h / 20) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (e * j + g) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step49(int a, int b, int c) {
    int d = (a * b + c) % 9973;
    int e = (d * (27 + 23) - a / 23) % 9973;
    int f = (b - c * (91 * 40 % 7) + (d < b)) % 9973;
    int g = ((e + f) * 99 + b * 1) % 9973;
    int h = ((a + e) * 99 + g * 1) % 9973;
    int j = (b - g * (85 * 24 % 7) + (e < b)) % 9973;
    int k = (j * b + d) % 9973;
    int m = (c * (59 + 97) - f / 97) % 9973;
    int i = 0;
    while (i < 6) {
        if (h > b || g % 3 != 0)
            h = ((a + e) * 76 + d * 1) % 9973;
        else b = (m - a * (59 * 99 % 7) + (b < m)) % 9973;
        if (e > c && m % 3 != 0)
            e = (f * m + d) % 9973;
        else c = (c * k + h) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (e * (36 + 10) - k / 10) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step50(int a, int b, int c) {
    int d = (a - c * (46 * 36 % 7) + (b < a)) % 9973;
    int e = (a - b * (41 * 90 % 7) + (d < a)) % 9973;
    int f = ((b + e) * 76 + c * 1) % 9973;
    int g = (a * (62 + 92) - f / 92) % 9973;
    int h = (c * (33 + 73) - a / 73) % 9973;
    int j = ((c + d) * 80 + b * 1) % 9973;
    int k = (d * c + b) % 9973;
    int m = (c * a + e) % 9973;
    int i = 0;
    while (i < 4) {
        if (a > b || h % 3 != 0)
            a = ((g + e) * 52 + c * 1) % 9973;
        else b = ((h + f) * 62 + e * 1) % 9973;
        if (a > e && d % 3 != 0)
            a = (h - a * (12 * 78 % 7) + (k < h)) % 9973;
        else e = (a - d * (93 * 52 % 7) + (c < a)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (d * (25 + 94) - k / 94) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step51(int a, int b, int c) {
    int d = (a * c + b) % 9973;
    int e = (b - a * (73 * 70 % 7) + (d < b)) % 9973;
    int f = (a * (47 + 23) - d / 23) % 9973;
    int g = (e - a * (25 * 89 % 7) + (c < e)) % 9973;
    int h = (e * a + d) % 9973;
    int j = (b - f * (34 * 44 % 7) + (g < b)) % 9973;
    int k = (f * j + d) % 9973;
    int m = (d - g * (69 * 96 % 7) + (f < d)) % 9973;
    int i = 0;
    while (i < 5) {
        if (b > h && f % 3 != 0)
            b = (d * (87 + 88) - e / 88) % 9973;
        else h = (d * (80 + 7) - e / 7) % 9973;
        if (k > e && a % 3 != 0)
            k = (e - k * (25 * 92 % 7) + (b < e)) % 9973;
        else e = (k * (57 + 8) - d / 8) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (h - f * (39 * 97 % 7) + (j < h)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step52(int a, int b, int c) {
    int d = (a * (89 + 91) - b / 91) % 9973;
    int e = ((d + b) * 77 + a * 1) % 9973;
    int f = (e * (92 + 28) - b / 28) % 9973;
    int g = (a - c * (32 * 92 % 7) + (b < a)) % 9973;
    int h = (e * (32 + 2) - d / 2) % 9973;
    int j = (a * f + b) % 9973;
    int k = (c * (48 + 44) - e / 44) % 9973;
    int m = (b * e + g) % 9973;
    int i = 0;
    while (i < 7) {
        if (a > h || m % 3 != 0)
            a = (e - m * (41 * 51 % 7) + (g < e)) % 9973;
        else h = (e - b * (93 * 15 % 7) + (a < e)) % 9973;
        if (b > d && m % 3 != 0)
            b = (d * (29 + 45) - h / 45) % 9973;
        else d = (e * (61 + 91) - m / 91) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (h * g + b) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step53(int a, int b, int c) {
    int d = (b - c * (94 * 39 % 7) + (a < b)) % 9973;
    int e = (b - c * (50 * 95 % 7) + (d < b)) % 9973;
    int f = ((b + e) * 3 + d * 1) % 9973;
    int g = (d * f + c) % 9973;
    int h = (b - f * (51 * 29 % 7) + (d < b)) % 9973;
    int j = (a - f * (99 * 91 % 7) + (b < a)) % 9973;
    int k = (g * (20 + 10) - f / 10) % 9973;
    int m = ((a + d) * 85 + h * 1) % 9973;
    int i = 0;
    while (i < 6) {
        if (c > a || h % 3 != 0)
            c = ((m + k) * 57 + f * 1) % 9973;
        else a = (d - e * (87 * 61 % 7) + (m < d)) % 9973;
        if (e > k || g % 3 != 0)
            e = (e - h * (16 * 43 % 7) + (b < e)) % 9973;
        else k = ((m + e) * 31 + j * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (d * (34 + 92) - c / 92) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step54(int a, int b, int c) {
    int d = (b * (52 + 30) - a / 30) % 9973;
    int e = (a - d * (61 * 79 % 7) + (c < a)) % 9973;
    int f = (b * c + d) % 9973;
    int g = ((c + b) * 96 + a * 1) % 9973;
    int h = (f * g + c) % 9973;
    int j = (c - a * (68 * 64 % 7) + (b < c)) % 9973;
    int k = ((b + a) * 84 + c * 1) % 9973;
    int m = ((a + e) * 6 + h * 1) % 9973;
    int i = 0;
    while (i < 7) {
        if (m > d || e % 3 != 0)
            m = (c * e + j) % 9973;
        else d = ((a + c) * 51 + k * 1) % 9973;
        if (h > c && e % 3 != 0)
            h = (e * a + j) % 9973;
        else c = (g - j * (5 * 81 % 7) + (h < g)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (b - m * (51 * 13 % 7) + (a < b)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step55(int a, int b, int c) {
    int d = ((a + b) * 54 + c * 1) % 9973;
    int e = ((b + a) * 62 + c * 1) % 9973;
    int f = ((d + a) * 59 + b * 1) % 9973;
    int g = (a * (21 + 46) - f / 46) % 9973;
    int h = ((a + d) * 16 + c * 1) % 9973;
    int j = (b * (79 + 42) - g / 42) % 9973;
    int k = ((c + f) * 12 + g * 1) % 9973;
    int m = (j - b * (74 * 61 % 7) + (h < j)) % 9973;
    int i = 0;
    while (i < 6) {
        if (f > j || k % 3 != 0)
            f = (c * (24 + 41) - m / 41) % 9973;
        else j = (m * (19 + 90) - c / 90) % 9973;
        if (h > c || b % 3 != 0)
            h = (j - m * (52 * 80 % 7) + (g < j)) % 9973;
        else c = (j - m * (62 * 37 % 7) + (g < j)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (c * (6 + 37) - d / 37) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step56(int a, int b, int c) {
    int d = (b * a + c) % 9973;
    int e = ((c + d) * 87 + a * 1) % 9973;
    int f = (e * d + b) % 9973;
    int g = (f * e + d) % 9973;
    int h = ((a + g) * 13 + f * 1) % 9973;
    int j = ((a + b) * 45 + d * 1) % 9973;
    int k = (f - d * (89 * 22 % 7) + (g < f)) % 9973;
    int m = ((b + f) * 56 + k * 1) % 9973;
    int i = 0;
    while (i < 7) {
        if (b > a && k % 3 != 0)
            b = (g * (27 + 10) - k / 10) % 9973;
        else a = ((h + j) * 43 + a * 1) % 9973;
        if (m > e || c % 3 != 0)
            m = (a * m + e) % 9973;
        else e = (k * f + a) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (d * e + h) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step57(int a, int b, int c) {
    int d = (a * (84 + 32) - b / 32) % 9973;
    int e = (b * (15 + 2) - a / 2) % 9973;
    int f = ((e + c) * 83 + d * 1) % 9973;
    int g = ((a + f) * 31 + c * 1) % 9973;
    int h = (e * b + c) % 9973;
    int j = (e - h * (99 * 28 % 7) + (a < e)) % 9973;
    int k = (g * b + a) % 9973;
    int m = (e * (49 + 25) - h / 25) % 9973;
    int i = 0;
    while (i < 6) {
        if (j > d && m % 3 != 0)
            j = (c - g * (93 * 48 % 7) + (d < c)) % 9973;
        else d = (d * a + m) % 9973;
        if (a > d || g % 3 != 0)
            a = (g - h * (60 * 86 % 7) + (k < g)) % 9973;
        else d = (f * (89 + 35) - a / 35) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (j * b + g) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step58(int a, int b, int c) {
    int d = (a * (93 + 51) - c / 51) % 9973;
    int e = (c * (31 + 5) - b / 5) % 9973;
    int f = (e * c + b) % 9973;
    int g = (a - c * (90 * 74 % 7) + (b < a)) % 9973;
    int h = (g * (89 + 16) - d / 16) % 9973;
    int j = (f * (32 + 23) - a / 23) % 9973;
    int k = ((g + c) * 50 + f * 1) % 9973;
    int m = ((b + a) * 75 + h * 1) % 9973;
    int i = 0;
    while (i < 8) {
        if (f > m && k % 3 != 0)
            f = (b - g * (36 * 9 % 7) + (e < b)) % 9973;
        else m = (e - a * (42 * 92 % 7) + (h < e)) % 9973;
        if (h > k && j % 3 != 0)
            h = (c * (53 + 34) - j / 34) % 9973;
        else k = (f - d * (80 * 23 % 7) + (b < f)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (g * (79 + 94) - k / 94) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step59(int a, int b, int c) {
    int d = (a * (91 + 37) - b / 37) % 9973;
    int e = (d * (20 + 41) - b / 41) % 9973;
    int f = (b - d * (61 * 66 % 7) + (a < b)) % 9973;
    int g = ((e + a) * 15 + d * 1) % 9973;
    int h = (d - g * (85 * 70 % 7) + (a < d)) % 9973;
    int j = ((g + a) * 78 + c * 1) % 9973;
    int k = (e * f + j) % 9973;
    int m = (d - f * (22 * 40 % 7) + (b < d)) % 9973;
    int i = 0;
    while (i < 7) {
        if (c > b || j % 3 != 0)
            c = (j * (48 + 82) - b / 82) % 9973;
        else b = (h - g * (89 * 38 % 7) + (f < h)) % 9973;
        if (j > b && m % 3 != 0)
            j = ((a + b) * 79 + d * 1) % 9973;
        else b = (h * (24 + 91) - j / 91) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((g + a) * 47 + b * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step60(int a, int b, int c) {
    int d = (c - b * (49 * 41 % 7) + (a < c)) % 9973;
    int e = (d - b * (49 * 43 % 7) + (c < d)) % 9973;
    int f = ((b + e) * 63 + c * 1) % 9973;
    int g = ((d + e) * 79 + f * 1) % 9973;
    int h = (e - d * (65 * 18 % 7) + (c < e)) % 9973;
    int j = (c * (62 + 21) - f / 21) % 9973;
    int k = ((f + b) * 72 + j * 1) % 9973;
    int m = (c * (40 + 36) - g / 36) % 9973;
    int i = 0;
    while (i < 7) {
        if (a > h && f % 3 != 0)
            a = (e - h * (60 * 7 % 7) + (g < e)) % 9973;
        else h = (e * (21 + 43) - h / 43) % 9973;
        if (d > g && b % 3 != 0)
            d = (f - c * (82 * 68 % 7) + (h < f)) % 9973;
        else g = (j * (21 + 9) - c / 9) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (g * f + e) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step61(int a, int b, int c) {
    int d = ((b + a) * 5 + c * 1) % 9973;
    int e = ((d + b) * 40 + a * 1) % 9973;
    int f = (d * c + e) % 9973;
    int g = (f * c + a) % 9973;
    int h = ((e + f) * 4 + c * 1) % 9973;
    int j = ((b + d) * 39 + g * 1) % 9973;
    int k = (f - c * (9 * 15 % 7) + (d < f)) % 9973;
    int m = (h * (61 + 82) - f / 82) % 9973;
    int i = 0;
    while (i < 4) {
        if (f > c || d % 3 != 0)
            f = (c * (30 + 84) - e / 84) % 9973;
        else c = (k - a * (37 * 87 % 7) + (h < k)) % 9973;
        if (h > m || f % 3 != 0)
            h = ((g + b) * 46 + d * 1) % 9973;
        else m = (b - g * (93 * 90 % 7) + (j < b)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (f - c * (10 * 36 % 7) + (d < f)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step62(int a, int b, int c) {
    int d = (b * c + a) % 9973;
    int e = (d * c + b) % 9973;
    int f = (e * (13 + 97) - b / 97) % 9973;
    int g = (d * (95 + 73) - a / 73) % 9973;
    int h = (b * a + e) % 9973;
    int j = ((b + a) * 44 + f * 1) % 9973;
    int k = (g - j * (54 * 84 % 7) + (a < g)) % 9973;
    int m = (e * (52 + 81) - g / 81) % 9973;
    int i = 0;
    while (i < 6) {
        if (k > h && g % 3 != 0)
            k = (f * e + c) % 9973;
        else h = ((b + c) * 2 + a * 1) % 9973;
        if (a > c || g % 3 != 0)
            a = (k - a * (72 * 74 % 7) + (g < k)) % 9973;
        else c = (b * (5 + 19) - g / 19) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((j + h) * 42 + g * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step63(int a, int b, int c) {
    int d = (c * (72 + 20) - a / 20) % 9973;
    int e = (b - c * (5 * 29 % 7) + (a < b)) % 9973;
    int f = (e - d * (62 * 83 % 7) + (b < e)) % 9973;
    int g = (e - a * (32 * 92 % 7) + (d < e)) % 9973;
    int h = ((g + c) * 5 + e * 1) % 9973;
    int j = ((b + g) * 33 + e * 1) % 9973;
    int k = ((c + h) * 99 + e * 1) % 9973;
    int m = (e - b * (93 * 46 % 7) + (j < e)) % 9973;
    int i = 0;
    while (i < 6) {
        if (f > g || j % 3 != 0)
            f = (h - g * (5 * 8 % 7) + (j < h)) % 9973;
        else g = (f * d + b) % 9973;
        if (c > h && b % 3 != 0)
            c = ((c + h) * 23 + b * 1) % 9973;
        else h = ((h + f) * 31 + c * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((m + h) * 72 + j * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step64(int a, int b, int c) {
    int d = (a * (62 + 21) - c / 21) % 9973;
    int e = (b * (11 + 34) - a / 34) % 9973;
    int f = (d - c * (25 * 60 % 7) + (e < d)) % 9973;
    int g = (f * (79 + 47) - a / 47) % 9973;
    int h = (a * (23 + 60) - e / 60) % 9973;
    int j = ((e + d) * 45 + b * 1) % 9973;
    int k = (a * c + b) % 9973;
    int m = (a * k + h) % 9973;
    int i = 0;
    while (i < 8) {
        if (b > k && c % 3 != 0)
            b = (c - a * (22 * 23 % 7) + (g < c)) % 9973;
        else k = ((f + a) * 81 + h * 1) % 9973;
        if (e > k && c % 3 != 0)
            e = ((d + b) * 64 + h * 1) % 9973;
        else k = (b - e * (36 * 83 % 7) + (c < b)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (e * (2 + 49) - b / 49) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step65(int a, int b, int c) {
    int d = (a * b + c) % 9973;
    int e = (c - a * (94 * 39 % 7) + (d < c)) % 9973;
    int f = (e * (77 + 13) - d / 13) % 9973;
    int g = ((b + c) * 49 + a * 1) % 9973;
    int h = (b * d + f) % 9973;
    int j = ((d + b) * 32 + a * 1) % 9973;
    int k = ((j + f) * 17 + a * 1) % 9973;
    int m = (d * j + e) % 9973;
    int i = 0;
    while (i < 4) {
        if (g > d && h % 3 != 0)
            g = (d * (11 + 50) - b / 50) % 9973;
        else d = (k - d * (34 * 79 % 7) + (e < k)) % 9973;
        if (g > b || k % 3 != 0)
            g = ((h + m) * 29 + g * 1) % 9973;
        else b = (c * e + f) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (m * (43 + 15) - g / 15) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step66(int a, int b, int c) {
    int d = (a * b + c) % 9973;
    int e = (a - c * (19 * 60 % 7) + (b < a)) % 9973;
    int f = (e * (34 + 80) - b / 80) % 9973;
    int g = ((c + a) * 30 + f * 1) % 9973;
    int h = (b * (29 + 55) - a / 55) % 9973;
    int j = (b - d * (51 * 19 % 7) + (a < b)) % 9973;
    int k = (f * g + e) % 9973;
    int m = (j - d * (64 * 62 % 7) + (k < j)) % 9973;
    int i = 0;
    while (i < 9) {
        if (f > e && j % 3 != 0)
            f = (j - m * (5 * 50 % 7) + (e < j)) % 9973;
        else e = (c * m + e) % 9973;
        if (h > g || a % 3 != 0)
            h = (b - k * (30 * 45 % 7) + (m < b)) % 9973;
        else g = ((k + f) * 93 + m * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (d - g * (98 * 30 % 7) + (c < d)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step67(int a, int b, int c) {
    int d = (c * (26 + 74) - a / 74) % 9973;
    int e = (c * a + d) % 9973;
    int f = ((e + c) * 98 + d * 1) % 9973;
    int g = (c * d + b) % 9973;
    int h = ((b + d) * 47 + g * 1) % 9973;
    int j = ((b + d) * 55 + e * 1) % 9973;
    int k = ((b + h) * 87 + d * 1) % 9973;
    int m = ((a + j) * 56 + f * 1) % 9973;
    int i = 0;
    while (i < 8) {
        if (h > f && m % 3 != 0)
            h = ((c + d) * 30 + b * 1) % 9973;
        else f = ((d + k) * 58 + c * 1) % 9973;
        if (a > c || g % 3 != 0)
            a = ((f + j) * 40 + g * 1) % 9973;
        else c = ((h + b) * 15 + a * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (e * (73 + 76) - d / 76) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step68(int a, int b, int c) {
    int d = ((a + b) * 55 + c * 1) % 9973;
    int e = (c * (13 + 54) - d / 54) % 9973;
    int f = (b * d + a) % 9973;
    int g = (a * f + c) % 9973;
    int h = (b - a * (18 * 12 % 7) + (d < b)) % 9973;
    int j = (b * (20 + 65) - g / 65) % 9973;
    int k = ((h + g) * 39 + d * 1) % 9973;
    int m = ((j + b) * 82 + k * 1) % 9973;
    int i = 0;
    while (i < 3) {
        if (d > j && k % 3 != 0)
            d = (a - g * (18 * 44 % 7) + (m < a)) % 9973;
        else j = (j * (41 + 43) - b / 43) % 9973;
        if (g > h || b % 3 != 0)
            g = (e * (40 + 95) - a / 95) % 9973;
        else h = (k * m + g) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (m - k * (33 * 10 % 7) + (b < m)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step69(int a, int b, int c) {
    int d = (c * (66 + 6) - b / 6) % 9973;
    int e = (d * b + c) % 9973;
    int f = (b - c * (3 * 65 % 7) + (d < b)) % 9973;
    int g = ((b + f) * 53 + c * 1) % 9973;
    int h = (g - e * (77 * 49 % 7) + (d < g)) % 9973;
    int j = (b * (72 + 30) - a / 30) % 9973;
    int k = (f * g + e) % 9973;
    int m = (a * (32 + 94) - d / 94) % 9973;
    int i = 0;
    while (i < 7) {
        if (c > j && b % 3 != 0)
            c = ((a + e) * 77 + k * 1) % 9973;
        else j = (f - g * (28 * 2 % 7) + (m < f)) % 9973;
        if (c > m && g % 3 != 0)
            c = (c - a * (48 * 29 % 7) + (e < c)) % 9973;
        else m = (m * (55 + 86) - d / 86) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (g * k + m) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step70(int a, int b, int c) {
    int d = (c * (9 + 39) - a / 39) % 9973;
    int e = (d * (25 + 77) - c / 77) % 9973;
    int f = (b - e * (84 * 13 % 7) + (d < b)) % 9973;
    int g = (b * (46 + 58) - c / 58) % 9973;
    int h = (e * (95 + 31) - f / 31) % 9973;
    int j = ((e + b) * 92 + f * 1) % 9973;
    int k = (d * (64 + 54) - f / 54) % 9973;
    int m = (h * (7 + 31) - j / 31) % 9973;
    int i = 0;
    while (i < 7) {
        if (c > g && b % 3 != 0)
            c = (g - m * (50 * 78 % 7) + (j < g)) % 9973;
        else g = (b * (52 + 28) - d / 28) % 9973;
        if (g > j || k % 3 != 0)
            g = ((f + b) * 83 + g * 1) % 9973;
        else j = (j * (24 + 55) - f / 55) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (d - b * (12 * 34 % 7) + (m < d)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step71(int a, int b, int c) {
    int d = (c * a + b) % 9973;
    int e = (d * (61 + 55) - b / 55) % 9973;
    int f = ((a + c) * 21 + e * 1) % 9973;
    int g = (f - e * (80 * 76 % 7) + (c < f)) % 9973;
    int h = ((d + f) * 49 + c * 1) % 9973;
    int j = ((e + b) * 52 + d * 1) % 9973;
    int k = (a * (89 + 14) - d / 14) % 9973;
    int m = (d - f * (93 * 66 % 7) + (c < d)) % 9973;
    int i = 0;
    while (i < 9) {
        if (g > e || a % 3 != 0)
            g = (f - c * (10 * 28 % 7) + (m < f)) % 9973;
        else e = (d - g * (72 * 13 % 7) + (j < d)) % 9973;
        if (d > b || c % 3 != 0)
            d = (b * (77 + 94) - g / 94) % 9973;
        else b = (h * m + j) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (f - a * (19 * 98 % 7) + (h < f)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step72(int a, int b, int c) {
    int d = ((b + a) * 79 + c * 1) % 9973;
    int e = (b - d * (97 * 24 % 7) + (c < b)) % 9973;
    int f = (e * d + a) % 9973;
    int g = (c * d + a) % 9973;
    int h = (d * (20 + 38) - c / 38) % 9973;
    int j = ((c + h) * 31 + e * 1) % 9973;
    int k = (h * d + e) % 9973;
    int m = (d - g * (47 * 86 % 7) + (f < d)) % 9973;
    int i = 0;
    while (i < 9) {
        if (a > g && b % 3 != 0)
            a = (h * c + f) % 9973;
        else g = (h * (46 + 46) - m / 46) % 9973;
        if (j > c || d % 3 != 0)
            j = (m - b * (34 * 40 % 7) + (d < m)) % 9973;
        else c = (f - h * (64 * 92 % 7) + (a < f)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((c + a) * 51 + g * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step73(int a, int b, int c) {
    int d = (c - b * (77 * 88 % 7) + (a < c)) % 9973;
    int e = (a - d * (45 * 48 % 7) + (b < a)) % 9973;
    int f = (c * (68 + 42) - a / 42) % 9973;
    int g = (b * a + c) % 9973;
    int h = (g - a * (63 * 60 % 7) + (f < g)) % 9973;
    int j = (g * (24 + 15) - b / 15) % 9973;
    int k = (e * (5 + 15) - j / 15) % 9973;
    int m = ((g + e) * 98 + h * 1) % 9973;
    int i = 0;
    while (i < 3) {
        if (m > h || c % 3 != 0)
            m = ((f + e) * 45 + j * 1) % 9973;
        else h = (d * (66 + 94) - e / 94) % 9973;
        if (a > f && h % 3 != 0)
            a = (b * (34 + 7) - g / 7) % 9973;
        else f = (m - j * (49 * 45 % 7) + (e < m)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (c * (43 + 22) - a / 22) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step74(int a, int b, int c) {
    int d = (b * a + c) % 9973;
    int e = (c - a * (22 * 77 % 7) + (b < c)) % 9973;
    int f = (d - b * (10 * 5 % 7) + (c < d)) % 9973;
    int g = ((e + f) * 32 + b * 1) % 9973;
    int h = ((d + f) * 61 + e * 1) % 9973;
    int j = (f * (74 + 6) - e / 6) % 9973;
    int k = ((g + d) * 82 + h * 1) % 9973;
    int m = (d * b + e) % 9973;
    int i = 0;
    while (i < 5) {
        if (h > m && c % 3 != 0)
            h = (m * k + j) % 9973;
        else m = (k * m + j) % 9973;
        if (j > k && d % 3 != 0)
            j = (c * (83 + 92) - g / 92) % 9973;
        else k = (k * (2 + 99) - h / 99) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (a - m * (51 * 48 % 7) + (b < a)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step75(int a, int b, int c) {
    int d = (a * (56 + 6) - c / 6) % 9973;
    int e = (a * (49 + 49) - b / 49) % 9973;
    int f = (d * a + c) % 9973;
    int g = (d - b * (73 * 12 % 7) + (f < d)) % 9973;
    int h = ((g + e) * 50 + f * 1) % 9973;
    int j = ((e + b) * 65 + d * 1) % 9973;
    int k = (a * (79 + 56) - j / 56) % 9973;
    int m = (c - f * (20 * 64 % 7) + (d < c)) % 9973;
    int i = 0;
    while (i < 5) {
        if (a > f || k % 3 != 0)
            a = (b * g + c) % 9973;
        else f = (c * a + e) % 9973;
        if (b > c && k % 3 != 0)
            b = (f - d * (58 * 27 % 7) + (c < f)) % 9973;
        else c = (f - c * (77 * 25 % 7) + (e < f)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (a * k + c) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step76(int a, int b, int c) {
    int d = (a * (86 + 39) - c / 39) % 9973;
    int e = (a - d * (95 * 36 % 7) + (b < a)) % 9973;
    int f = (e * d + b) % 9973;
    int g = (e * c + a) % 9973;
    int h = (b - a * (24 * 85 % 7) + (g < b)) % 9973;
    int j = (g * (74 + 31) - f / 31) % 9973;
    int k = (h * c + f) % 9973;
    int m = (g - h * (87 * 4 % 7) + (f < g)) % 9973;
    int i = 0;
    while (i < 8) {
        if (h > a || d % 3 != 0)
            h = ((c + j) * 10 + h * 1) % 9973;
        else a = (b * (40 + 88) - e / 88) % 9973;
        if (j > a && f % 3 != 0)
            j = (c * j + m) % 9973;
        else a = ((k + j) * 9 + a * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (h * a + j) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step77(int a, int b, int c) {
    int d = (b - c * (37 * 47 % 7) + (a < b)) % 9973;
    int e = (a * b + d) % 9973;
    int f = (e * (74 + 87) - d / 87) % 9973;
    int g = (b - d * (46 * 69 % 7) + (a < b)) % 9973;
    int h = (e * (71 + 89) - a / 89) % 9973;
    int j = (e * a + c) % 9973;
    int k = ((f + h) * 96 + e * 1) % 9973;
    int m = (h * (70 + 61) - e / 61) % 9973;
    int i = 0;
    while (i < 5) {
        if (k > e || b % 3 != 0)
            k = (a - k * (93 * 18 % 7) + (g < a)) % 9973;
        else e = ((k + f) * 17 + e * 1) % 9973;
        if (g > d || k % 3 != 0)
            g = (j * (53 + 88) - k / 88) % 9973;
        else d = (e * a + m) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (e - g * (18 * 32 % 7) + (b < e)) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step78(int a, int b, int c) {
    int d = (b - c * (12 * 67 % 7) + (a < b)) % 9973;
    int e = ((a + b) * 52 + d * 1) % 9973;
    int f = (e * b + a) % 9973;
    int g = (f - a * (2 * 46 % 7) + (d < f)) % 9973;
    int h = (c * (94 + 58) - b / 58) % 9973;
    int j = ((d + h) * 92 + c * 1) % 9973;
    int k = (e * c + h) % 9973;
    int m = (j * h + d) % 9973;
    int i = 0;
    while (i < 6) {
        if (j > m && c % 3 != 0)
            j = (m * (93 + 50) - f / 50) % 9973;
        else m = (j * b + h) % 9973;
        if (h > e || j % 3 != 0)
            h = (a * (33 + 57) - f / 57) % 9973;
        else e = ((j + k) * 10 + h * 1) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = (g * j + k) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int step79(int a, int b, int c) {
    int d = (b * a + c) % 9973;
    int e = (c - a * (88 * 62 % 7) + (b < c)) % 9973;
    int f = (b - d * (35 * 52 % 7) + (a < b)) % 9973;
    int g = (d * (93 + 88) - f / 88) % 9973;
    int h = (e * (65 + 53) - b / 53) % 9973;
    int j = (b * (93 + 61) - g / 61) % 9973;
    int k = (g * j + d) % 9973;
    int m = (a * (18 + 78) - h / 78) % 9973;
    int i = 0;
    while (i < 8) {
        if (d > j || g % 3 != 0)
            d = (b * (54 + 92) - j / 92) % 9973;
        else j = ((h + c) * 7 + e * 1) % 9973;
        if (k > e || a % 3 != 0)
            k = (e - a * (13 * 22 % 7) + (h < e)) % 9973;
        else e = (m - h * (59 * 4 % 7) + (e < m)) % 9973;
        i = i + 1;
    }
    if (2 < 1) a = ((a + e) * 46 + m * 1) % 9973;
    return (a + b + c + d + e + f + g + h + j + k + m) % 9973;
}

int main(void) {
    int sum = 1;
    sum = (sum * 31 + step0(sum, 0, 7)) % 9973;
    sum = (sum * 31 + step1(sum, 1, 7)) % 9973;
    sum = (sum * 31 + step2(sum, 2, 7)) % 9973;
    sum = (sum * 31 + step3(sum, 3, 7)) % 9973;
    sum = (sum * 31 + step4(sum, 4, 7)) % 9973;
    sum = (sum * 31 + step5(sum, 5, 7)) % 9973;
    sum = (sum * 31 + step6(sum, 6, 7)) % 9973;
    sum = (sum * 31 + step7(sum, 7, 7)) % 9973;
    sum = (sum * 31 + step8(sum, 8, 7)) % 9973;
    sum = (sum * 31 + step9(sum, 9, 7)) % 9973;
    sum = (sum * 31 + step10(sum, 10, 7)) % 9973;
    sum = (sum * 31 + step11(sum, 11, 7)) % 9973;
    sum = (sum * 31 + step12(sum, 12, 7)) % 9973;
    sum = (sum * 31 + step13(sum, 13, 7)) % 9973;
    sum = (sum * 31 + step14(sum, 14, 7)) % 9973;
    sum = (sum * 31 + step15(sum, 15, 7)) % 9973;
    sum = (sum * 31 + step16(sum, 16, 7)) % 9973;
    sum = (sum * 31 + step17(sum, 17, 7)) % 9973;
    sum = (sum * 31 + step18(sum, 18, 7)) % 9973;
    sum = (sum * 31 + step19(sum, 19, 7)) % 9973;
    sum = (sum * 31 + step20(sum, 20, 7)) % 9973;
    sum = (sum * 31 + step21(sum, 21, 7)) % 9973;
    sum = (sum * 31 + step22(sum, 22, 7)) % 9973;
    sum = (sum * 31 + step23(sum, 23, 7)) % 9973;
    sum = (sum * 31 + step24(sum, 24, 7)) % 9973;
    sum = (sum * 31 + step25(sum, 25, 7)) % 9973;
    sum = (sum * 31 + step26(sum, 26, 7)) % 9973;
    sum = (sum * 31 + step27(sum, 27, 7)) % 9973;
    sum = (sum * 31 + step28(sum, 28, 7)) % 9973;
    sum = (sum * 31 + step29(sum, 29, 7)) % 9973;
    sum = (sum * 31 + step30(sum, 30, 7)) % 9973;
    sum = (sum * 31 + step31(sum, 31, 7)) % 9973;
    sum = (sum * 31 + step32(sum, 32, 7)) % 9973;
    sum = (sum * 31 + step33(sum, 33, 7)) % 9973;
    sum = (sum * 31 + step34(sum, 34, 7)) % 9973;
    sum = (sum * 31 + step35(sum, 35, 7)) % 9973;
    sum = (sum * 31 + step36(sum, 36, 7)) % 9973;
    sum = (sum * 31 + step37(sum, 37, 7)) % 9973;
    sum = (sum * 31 + step38(sum, 38, 7)) % 9973;
    sum = (sum * 31 + step39(sum, 39, 7)) % 9973;
    sum = (sum * 31 + step40(sum, 40, 7)) % 9973;
    sum = (sum * 31 + step41(sum, 41, 7)) % 9973;
    sum = (sum * 31 + step42(sum, 42, 7)) % 9973;
    sum = (sum * 31 + step43(sum, 43, 7)) % 9973;
    sum = (sum * 31 + step44(sum, 44, 7)) % 9973;
    sum = (sum * 31 + step45(sum, 45, 7)) % 9973;
    sum = (sum * 31 + step46(sum, 46, 7)) % 9973;
    sum = (sum * 31 + step47(sum, 47, 7)) % 9973;
    sum = (sum * 31 + step48(sum, 48, 7)) % 9973;
    sum = (sum * 31 + step49(sum, 49, 7)) % 9973;
    sum = (sum * 31 + step50(sum, 50, 7)) % 9973;
    sum = (sum * 31 + step51(sum, 51, 7)) % 9973;
    sum = (sum * 31 + step52(sum, 52, 7)) % 9973;
    sum = (sum * 31 + step53(sum, 53, 7)) % 9973;
    sum = (sum * 31 + step54(sum, 54, 7)) % 9973;
    sum = (sum * 31 + step55(sum, 55, 7)) % 9973;
    sum = (sum * 31 + step56(sum, 56, 7)) % 9973;
    sum = (sum * 31 + step57(sum, 57, 7)) % 9973;
    sum = (sum * 31 + step58(sum, 58, 7)) % 9973;
    sum = (sum * 31 + step59(sum, 59, 7)) % 9973;
    sum = (sum * 31 + step60(sum, 60, 7)) % 9973;
    sum = (sum * 31 + step61(sum, 61, 7)) % 9973;
    sum = (sum * 31 + step62(sum, 62, 7)) % 9973;
    sum = (sum * 31 + step63(sum, 63, 7)) % 9973;
    sum = (sum * 31 + step64(sum, 64, 7)) % 9973;
    sum = (sum * 31 + step65(sum, 65, 7)) % 9973;
    sum = (sum * 31 + step66(sum, 66, 7)) % 9973;
    sum = (sum * 31 + step67(sum, 67, 7)) % 9973;
    sum = (sum * 31 + step68(sum, 68, 7)) % 9973;
    sum = (sum * 31 + step69(sum, 69, 7)) % 9973;
    sum = (sum * 31 + step70(sum, 70, 7)) % 9973;
    sum = (sum * 31 + step71(sum, 71, 7)) % 9973;
    sum = (sum * 31 + step72(sum, 72, 7)) % 9973;
    sum = (sum * 31 + step73(sum, 73, 7)) % 9973;
    sum = (sum * 31 + step74(sum, 74, 7)) % 9973;
    sum = (sum * 31 + step75(sum, 75, 7)) % 9973;
    sum = (sum * 31 + step76(sum, 76, 7)) % 9973;
    sum = (sum * 31 + step77(sum, 77, 7)) % 9973;
    sum = (sum * 31 + step78(sum, 78, 7)) % 9973;
    sum = (sum * 31 + step79(sum, 79, 7)) % 9973;
    print(sum + 9973);
    putchar(10);
    return 0;
}
