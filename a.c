int common(const char *a, const char *b, int n)
{
    int i = 0;
    while (i < n && a[i] == b[i])
        i++;
    return i;
}
int root(const int *parent, int at)
{
    while (parent[at] != at)
        at = parent[at];
    return at;
}
