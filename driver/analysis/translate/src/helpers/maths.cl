// CUDA's functions of floating-point numbers that OpenCL has under no name.

@T,P float,f double,d
@F,O add,+ sub,- mul,* div,/
// A function of its own, so that it is fused with nothing.
$T cuda_$P$F_rn($T x, $T y) { return x $O y; }

@T,P float,f double,d
$T cuda_$Prcp_rn($T x) { return 1 / x; }

float cuda_fdividef(float x, float y) { return x / y; }

float cuda_saturatef(float x) { return fmin(fmax(x, 0.0f), 1.0f); }

@T,F float,f double,
$T cuda_normcdf$F($T x) { return 0.5$F * erfc(-x * 0.70710678118654752440$F); }

@T,F float,f double,
$T cuda_rcbrt$F($T x) { return 1 / cbrt(x); }

@T,F float,f double,
$T cuda_rhypot$F($T x, $T y) { return 1 / hypot(x, y); }

@T,F float,f double,
$T cuda_norm3d$F($T x, $T y, $T z) { return hypot(hypot(x, y), z); }

@T,F float,f double,
$T cuda_rnorm3d$F($T x, $T y, $T z) { return 1 / cuda_norm3d$F(x, y, z); }

@T,F float,f double,
$T cuda_norm4d$F($T x, $T y, $T z, $T w) { return hypot(hypot(x, y), hypot(z, w)); }

@T,F float,f double,
$T cuda_rnorm4d$F($T x, $T y, $T z, $T w) { return 1 / cuda_norm4d$F(x, y, z, w); }

@T,F float,f double,
@L l ll
@R rint round
long cuda_$L$R$F($T x) { return convert_long_sat($R(x)); }

@T float double
@S private global local
@C private global local
void cuda_sincospi_$T_$S_$C($T x, $S $T *sine, $C $T *cosine) {
    *sine = sinpi(x);
    *cosine = cospi(x);
}
