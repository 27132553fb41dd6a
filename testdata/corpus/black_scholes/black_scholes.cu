// Prices of European calls and puts, in double precision.
struct Market {
    double rate, volatility;
};

__device__ double normal_cdf(double x) { return 0.5 * erfc(-x * rsqrt(2.0)); }

__global__ void black_scholes(const double *spot, const double *strike, const double *years, double2 *prices,
                              Market market, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        double spread = market.volatility * sqrt(years[i]);
        double d1 = (log(spot[i] / strike[i]) + market.rate * years[i]) / spread + 0.5 * spread, d2 = d1 - spread;
        double owed = strike[i] * exp(-market.rate * years[i]);
        prices[i] = make_double2(spot[i] * normal_cdf(d1) - owed * normal_cdf(d2),
                                 owed * normal_cdf(-d2) - spot[i] * normal_cdf(-d1));
    }
}
