#include <vector>
float total(const std::vector<float> &values)
{
    float sum = 0;
    #pragma omp simd reduction(+:sum)
    for (std::size_t i = 0; i < values.size(); ++i)
        sum += values[i] * values[i];
    return sum;
}
float walk(const std::vector<float> &values)
{
    float sum = 0;
    for (auto it = values.begin(); it != values.end(); ++it)
        sum += *it;
    return sum;
}
