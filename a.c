#include <math.h>
void lookup(double *out, const double *table, const int *at, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = sqrt(table[at[i]]) / 3;
}
void mix(double *a, double *b, double *c, const double *x, const double *y, const double *z, int n)
{
    for (int i = 0; i < n; i++) {
        a[i] = sqrt(x[i] + y[i]);
        b[i] = y[i] * z[i];
        c[i] = x[i] - z[i];
    }
}
