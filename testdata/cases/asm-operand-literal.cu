// Only a literal that is a constraint or a part of the template is asm's own. One in an operand is the user's.
// launch: grid=1 block=1
// expect: out = [67, 108, 3, 67, 0, 5]

constexpr char kind[] = "u32";

extern "C" __global__ void k(int *out) {
  asm("mov.u32 %0, %1;" : "=r"(out[0]) : "r"((int)"C"[0]));
  asm("mov.u32 %0, %1;" : "=r"(out[1]) : "r"((int)"%laneid"[1]));
  asm("mov.%1 %0, %2;" : "=r"(out[2]) : "C"(kind), "n"(sizeof("%a")));
  asm("mov.u32 %0, %1;" : "=r"(out[3]) : "r"(out[4] ? 0 : (int)*"C"));
  // An asm inside an operand has a template of its own, and the outer one goes on after it.
  asm("add.%2 %0, %1, 5;"
      : "=r"(out[5])
      : "r"(({
          int lane;
          asm("mov.u32 %0, %laneid;" : "=r"(lane));
          lane;
        })),
        "C"(kind));
}
