#include <stdlib.h>

double dot(const float* restrict a, const float* restrict b, long n, long stride) {
    float* products = malloc(n * sizeof *products);
    double sum = 0;
    for (long i = 0; i < n; ++i)
        sum += products[i] = a[i * stride] * b[i];
    free(products);
    return sum;
}

int main(void) {
    return not_declared();
}
