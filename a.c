__attribute__((noinline)) void scale(double *out, const double *x, const double *y, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = x[i] + 0.5 * y[i];
}
double a[2000], b[2000];
int main(int argc, char **argv)
{
    for (int pass = 0; pass < 60000; pass++)
        scale(a + argc, a + 1, b, 1999);
}
