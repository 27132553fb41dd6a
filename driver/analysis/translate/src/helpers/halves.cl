// `__half` and `__nv_bfloat16`. Both compute in `float`, which has enough bits for each result to be rounded right.

// The bits of a `half`. A device can load and store these without cl_khr_fp16.
typedef struct { ushort x; } cuda_half;

// The upper bits of a `float`.
typedef struct { ushort x; } cuda_bfloat16;

@H half bfloat16
typedef struct __attribute__((aligned(4))) { cuda_$H x, y; } cuda_$H2;

float cuda_half2float(cuda_half a) { return vload_half(0, (private const half *)&a.x); }

float cuda_bfloat162float(cuda_bfloat16 a) { return as_float((uint)a.x << 16); }

@T,F,R float,,rte float,_rn,rte float,_rz,rtz float,_ru,rtp float,_rd,rtn double,,rte
cuda_half cuda_$T2half$F($T x) {
    ushort bits[1] = {0x7fff};
    if (!isnan(x))
        vstore_half_$R(x, 0, (private half *)bits);
    return (cuda_half){bits[0]};
}

cuda_bfloat16 cuda_float2bfloat16(float x) {
    uint bits = as_uint(x);
    return (cuda_bfloat16){isnan(x) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16};
}

cuda_bfloat16 cuda_float2bfloat16_rn(float x) { return cuda_float2bfloat16(x); }

cuda_bfloat16 cuda_float2bfloat16_rz(float x) { return (cuda_bfloat16){isnan(x) ? 0x7fff : as_uint(x) >> 16}; }

@F,O ru,> rd,<
cuda_bfloat16 cuda_float2bfloat16_$F(float x) {
    return (cuda_bfloat16){isnan(x) ? 0x7fff : (as_uint(x) + (x $O 0 ? 0xffff : 0)) >> 16};
}

@T double int uint long ulong
// An odd last bit stands for those that a `float` can't hold, so that rounding twice does no harm.
cuda_bfloat16 cuda_$T2bfloat16($T x) {
    float truncated = convert_float_rtz(x);
    return cuda_float2bfloat16(as_float(as_uint(truncated) | (($T)truncated != x)));
}

@F,T,W int,int,int uint,uint,uint short,short,int ushort,ushort,int ll,long,long ull,ulong,ulong
cuda_bfloat16 cuda_$F2bfloat16_rn($T x) { return cuda_$W2bfloat16(x); }

@F,T int,int uint,uint short,short ushort,ushort ll,long ull,ulong
@M,R rn,rte rz,rtz ru,rtp rd,rtn
cuda_half cuda_$F2half_$M($T x) { return cuda_float2half_$M(convert_float_$R(x)); }

@H half bfloat16
@F,T int,int uint,uint short,short ushort,ushort ll,long ull,ulong char,char uchar,uchar
@M,R rn,rte rz,rtz ru,rtp rd,rtn
$T cuda_$H2$F_$M(cuda_$H a) { return convert_$T_sat_$R(cuda_$H2float(a)); }

@H half bfloat16
@T short ushort
$T cuda_$H_as_$T(cuda_$H a) { return a.x; }

@H half bfloat16
@T short ushort
cuda_$H cuda_$T_as_$H($T bits) { return (cuda_$H){bits}; }

@H half bfloat16
@F,O hadd,+ hsub,- hmul,* hdiv,/ hadd_rn,+ hsub_rn,- hmul_rn,*
cuda_$H cuda_$F_$H(cuda_$H a, cuda_$H b) { return cuda_float2$H(cuda_$H2float(a) $O cuda_$H2float(b)); }

@H half bfloat16
cuda_$H cuda_hfma_$H(cuda_$H a, cuda_$H b, cuda_$H c) {
    float product = cuda_$H2float(a) * cuda_$H2float(b), addend = cuda_$H2float(c);
    float sum = fma(cuda_$H2float(a), cuda_$H2float(b), addend);
    // Where the sum is inexact it gets an odd last bit, so that rounding twice does no harm.
    float part = sum - product, error = (product - (sum - part)) + (addend - part);
    if (fabs(error) > 0 && isfinite(sum) && as_uint(sum) % 2 == 0)
        sum = nextafter(sum, error > 0 ? INFINITY : -INFINITY);
    return cuda_float2$H(sum);
}

@H half bfloat16
cuda_$H cuda_hneg_$H(cuda_$H a) { return cuda_float2$H(-cuda_$H2float(a)); }

@H half bfloat16
cuda_$H cuda_hrcp_$H(cuda_$H a) { return cuda_float2$H(1 / cuda_$H2float(a)); }

@H half bfloat16
@F,G abs,fabs ceil,ceil cos,cos exp,exp exp10,exp10 exp2,exp2 floor,floor log,log log10,log10 log2,log2 rint,rint rsqrt,rsqrt sin,sin sqrt,sqrt tanh,tanh trunc,trunc
cuda_$H cuda_h$F_$H(cuda_$H a) { return cuda_float2$H($G(cuda_$H2float(a))); }

@H half bfloat16
@F,Z max,& min,|
cuda_$H cuda_h$F_$H(cuda_$H a, cuda_$H b) {
    float x = cuda_$H2float(a), y = cuda_$H2float(b);
    // -0 counts as less than +0.
    return x == y ? (cuda_$H){a.x $Z b.x} : cuda_float2$H(f$F(x, y));
}

@H half bfloat16
bool cuda_hisnan_$H(cuda_$H a) { return isnan(cuda_$H2float(a)); }

@H half bfloat16
int cuda_hisinf_$H(cuda_$H a) { return isinf(cuda_$H2float(a)) ? (a.x >> 15 ? -1 : 1) : 0; }

@H half bfloat16
@F max min
cuda_$H cuda_h$F_nan_$H(cuda_$H a, cuda_$H b) {
    return cuda_hisnan_$H(a) || cuda_hisnan_$H(b) ? (cuda_$H){0x7fff} : cuda_h$F_$H(a, b);
}

@H half bfloat16
@F,G eq,isequal ne,islessgreater lt,isless le,islessequal gt,isgreater ge,isgreaterequal equ,!islessgreater neu,isnotequal ltu,!isgreaterequal leu,!isgreater gtu,!islessequal geu,!isless
bool cuda_h$F_$H(cuda_$H a, cuda_$H b) { return $G(cuda_$H2float(a), cuda_$H2float(b)); }

@H half bfloat16
@F eq ne lt le gt ge equ neu ltu leu gtu geu
cuda_$H2 cuda_h$F2_$H2(cuda_$H2 a, cuda_$H2 b) {
    return (cuda_$H2){cuda_float2$H(cuda_h$F_$H(a.x, b.x)), cuda_float2$H(cuda_h$F_$H(a.y, b.y))};
}

@H half bfloat16
@F eq ne lt le gt ge equ neu ltu leu gtu geu
bool cuda_hb$F2_$H2(cuda_$H2 a, cuda_$H2 b) { return cuda_h$F_$H(a.x, b.x) && cuda_h$F_$H(a.y, b.y); }

@H half bfloat16
@F,G hadd2,hadd hsub2,hsub hmul2,hmul h2div,hdiv hadd2_rn,hadd hsub2_rn,hsub hmul2_rn,hmul hmax2,hmax hmin2,hmin hmax2_nan,hmax_nan hmin2_nan,hmin_nan
cuda_$H2 cuda_$F_$H2(cuda_$H2 a, cuda_$H2 b) { return (cuda_$H2){cuda_$G_$H(a.x, b.x), cuda_$G_$H(a.y, b.y)}; }

@H half bfloat16
cuda_$H2 cuda_hfma2_$H2(cuda_$H2 a, cuda_$H2 b, cuda_$H2 c) {
    return (cuda_$H2){cuda_hfma_$H(a.x, b.x, c.x), cuda_hfma_$H(a.y, b.y, c.y)};
}

@H half bfloat16
@F,G hneg2,neg habs2,abs h2rcp,rcp h2ceil,ceil h2cos,cos h2exp,exp h2exp10,exp10 h2exp2,exp2 h2floor,floor h2log,log h2log10,log10 h2log2,log2 h2rint,rint h2rsqrt,rsqrt h2sin,sin h2sqrt,sqrt h2tanh,tanh h2trunc,trunc
cuda_$H2 cuda_$F_$H2(cuda_$H2 a) { return (cuda_$H2){cuda_h$G_$H(a.x), cuda_h$G_$H(a.y)}; }

@H half bfloat16
float2 cuda_$H22float2(cuda_$H2 a) { return (float2)(cuda_$H2float(a.x), cuda_$H2float(a.y)); }

@H half bfloat16
cuda_$H2 cuda_floats2$H2_rn(float x, float y) { return (cuda_$H2){cuda_float2$H(x), cuda_float2$H(y)}; }

@H half bfloat16
cuda_$H2 cuda_float22$H2_rn(float2 v) { return cuda_floats2$H2_rn(v.x, v.y); }

@H half bfloat16
cuda_$H2 cuda_float2$H2_rn(float x) { return cuda_floats2$H2_rn(x, x); }

@H half bfloat16
cuda_$H2 cuda_halves2$H2(cuda_$H x, cuda_$H y) { return (cuda_$H2){x, y}; }

@H half bfloat16
cuda_$H2 cuda_$H2$H2(cuda_$H a) { return (cuda_$H2){a, a}; }

@H half bfloat16
@F,X low,x high,y
float cuda_$F2float_$H2(cuda_$H2 a) { return cuda_$H2float(a.$X); }

@H half bfloat16
@F,X low,x high,y
cuda_$H cuda_$F2$H(cuda_$H2 a) { return a.$X; }

@H half bfloat16
@F,X low,x high,y
cuda_$H2 cuda_$F2$H2(cuda_$H2 a) { return (cuda_$H2){a.$X, a.$X}; }

@H half bfloat16
@F,X lows,x highs,y
cuda_$H2 cuda_$F2$H2(cuda_$H2 a, cuda_$H2 b) { return (cuda_$H2){a.$X, b.$X}; }

@H half bfloat16
cuda_$H2 cuda_lowhigh2highlow_$H2(cuda_$H2 a) { return (cuda_$H2){a.y, a.x}; }

@H half bfloat16
cuda_$H cuda_saturate_$H(cuda_$H a) {
    float x = cuda_$H2float(a);
    return cuda_float2$H(x > 0 ? fmin(x, 1.0f) : 0.0f);
}

@H half bfloat16
@F add sub mul
cuda_$H cuda_h$F_sat_$H(cuda_$H a, cuda_$H b) { return cuda_saturate_$H(cuda_h$F_$H(a, b)); }

@H half bfloat16
cuda_$H cuda_hfma_sat_$H(cuda_$H a, cuda_$H b, cuda_$H c) { return cuda_saturate_$H(cuda_hfma_$H(a, b, c)); }

@H half bfloat16
cuda_$H cuda_hfma_relu_$H(cuda_$H a, cuda_$H b, cuda_$H c) {
    return cuda_hmax_nan_$H(cuda_hfma_$H(a, b, c), (cuda_$H){0});
}

@H half bfloat16
@F add sub mul
cuda_$H2 cuda_h$F2_sat_$H2(cuda_$H2 a, cuda_$H2 b) {
    return (cuda_$H2){cuda_h$F_sat_$H(a.x, b.x), cuda_h$F_sat_$H(a.y, b.y)};
}

@H half bfloat16
@F sat relu
cuda_$H2 cuda_hfma2_$F_$H2(cuda_$H2 a, cuda_$H2 b, cuda_$H2 c) {
    return (cuda_$H2){cuda_hfma_$F_$H(a.x, b.x, c.x), cuda_hfma_$F_$H(a.y, b.y, c.y)};
}

float cuda_half_bits_to_float(ushort bits) { return cuda_half2float((cuda_half){bits}); }
