// Shifts, and CUDA's intrinsics for integers.

@T,U,N int,uint,32 uint,uint,32 long,ulong,64 ulong,ulong,64
// As `<<` in CUDA. OpenCL's takes the count modulo $N.
$T cuda_shl_$T($T x, uint count) { return count < $N ? ($U)x << count : 0; }

@T,N uint,32 ulong,64
// As `>>` in CUDA. OpenCL's takes the count modulo $N.
$T cuda_shr_$T($T x, uint count) { return count < $N ? x >> count : 0; }

@T,N,M int,32,31 long,64,63
// As `>>` in CUDA. OpenCL's takes the count modulo $N.
$T cuda_shr_$T($T x, uint count) { return x >> min(count, $Mu); }

int cuda_ffs(int x) { return 32 - clz((uint)x & -(uint)x); }

int cuda_ffsll(long x) { return 64 - clz((ulong)x & -(ulong)x); }

uint cuda_brev(uint x) {
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
    return as_uint(as_uchar4(x).wzyx);
}

ulong cuda_brevll(ulong x) { return upsample(cuda_brev(x), cuda_brev(x >> 32)); }

uint cuda_byte_perm(uint x, uint y, uint selector) {
    ulong bytes = upsample(y, x);
    uint result = 0;
    for (int i = 0; i < 4; i++)
        result |= (uint)(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

uint cuda_funnelshift_l(uint low, uint high, uint count) { return upsample(high, low) << (count & 31) >> 32; }

uint cuda_funnelshift_lc(uint low, uint high, uint count) { return upsample(high, low) << min(count, 32u) >> 32; }

uint cuda_funnelshift_r(uint low, uint high, uint count) { return upsample(high, low) >> (count & 31); }

uint cuda_funnelshift_rc(uint low, uint high, uint count) { return upsample(high, low) >> min(count, 32u); }

int cuda_mul24(int x, int y) { return (uint)((int)((uint)x << 8) >> 8) * (uint)((int)((uint)y << 8) >> 8); }

uint cuda_umul24(uint x, uint y) { return (x & 0xffffff) * (y & 0xffffff); }

@F,T sad,int usad,uint
uint cuda_$F($T x, $T y, uint sum) { return abs_diff(x, y) + sum; }

@T,B int,char uint,uchar
$T cuda_dp4a_$B4($B4 a, $B4 b, $T sum) { return (uint)sum + (a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w); }

@T,B int,char uint,uchar
$T cuda_dp4a_$T($T a, $T b, $T sum) { return cuda_dp4a_$B4(as_$B4(a), as_$B4(b), sum); }

@T,B,S int,char4,short2 uint,uchar4,ushort2
@F,X,Y lo,x,y hi,z,w
$T cuda_dp2a_$F_$T($T a, $T b, $T sum) { return (uint)sum + (as_$S(a).x * as_$B(b).$X + as_$S(a).y * as_$B(b).$Y); }

@N,V 2,short2 4,char4
@F,O add,+ sub,-
uint cuda_v$F$N(uint a, uint b) { return as_uint(as_u$V(a) $O as_u$V(b)); }

@N,V 2,short2 4,char4
@F,G,U addss,add_sat, addus,add_sat,u subss,sub_sat, subus,sub_sat,u maxs,max, maxu,max,u mins,min, minu,min,u absdiffs,abs_diff, absdiffu,abs_diff,u avgu,rhadd,u haddu,hadd,u
uint cuda_v$F$N(uint a, uint b) { return as_uint($G(as_$U$V(a), as_$U$V(b))); }

@N,V 2,short2 4,char4
@F,O,U eq,==, ne,!=, ges,>=, geu,>=,u gts,>, gtu,>,u les,<=, leu,<=,u lts,<, ltu,<,u
uint cuda_vcmp$F$N(uint a, uint b) { return as_uint(as_$U$V(a) $O as_$U$V(b)); }

@N,V 2,short2 4,char4
uint cuda_vabs$N(uint a) { return as_uint(abs(as_$V(a))); }

@N,V 2,short2 4,char4
uint cuda_vneg$N(uint a) { return as_uint(-as_u$V(a)); }

int cuda_double2hiint(double x) { return as_ulong(x) >> 32; }

int cuda_double2loint(double x) { return as_ulong(x); }

double cuda_hiloint2double(int high, int low) { return as_double(upsample(high, (uint)low)); }
