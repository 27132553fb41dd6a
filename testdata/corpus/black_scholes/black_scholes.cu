// Prices of European calls and puts, in double precision.
__device__ double normal_cdf(double x) { return 0.5 * erfc(-x * rsqrt(2.0)); }

__global__ void black_scholes(const double *spot, const double *strike, const double *years, double2 *prices,
                              double rate, double volatility, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        double spread = volatility * sqrt(years[i]);
        double d1 = (log(spot[i] / strike[i]) + rate * years[i]) / spread + 0.5 * spread, d2 = d1 - spread;
        double owed = strike[i] * exp(-rate * years[i]);
        prices[i] = make_double2(spot[i] * normal_cdf(d1) - owed * normal_cdf(d2),
                                 owed * normal_cdf(-d2) - spot[i] * normal_cdf(-d1));
    }
}
