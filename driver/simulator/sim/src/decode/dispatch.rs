//! Which decoder each opcode has.

use kpipe_ptx::Type;
use kpipe_ptx::typed::Opcode::*;
use kpipe_ptx::typed::{Instruction, Modifier};

use super::{Decoded, Decoder, unsupported};
use crate::observe::AccessKind;

impl Decoder<'_, '_> {
    pub(super) fn dispatch(&mut self, instruction: &Instruction) -> Decoded {
        let opcode = instruction.opcode;
        let is_float = instruction.types().any(Type::is_float);
        match opcode {
            Add | Sub | Mul | Fma if instruction.has(Modifier::F32x2) => self.single_pairs(opcode),
            Add | Sub | Mul | Mad | Div if is_float => self.rounded(opcode),
            Fma | Rcp | Sqrt => self.rounded(opcode),
            Min | Max if is_float => self.float_extreme(opcode == Max),
            Abs | Neg if is_float => self.float_sign(opcode),
            Copysign => self.float_sign(opcode),
            Rsqrt | Sin | Cos | Lg2 | Ex2 | Tanh => self.approximation(opcode),

            Add | Sub | Mad if instruction.has(Modifier::Cc) => self.with_carry(opcode, false),
            Addc => self.with_carry(Add, true),
            Subc => self.with_carry(Sub, true),
            Madc => self.with_carry(Mad, true),
            Add | Sub | Neg | Abs | Div | Rem | Sad => self.integer(opcode),
            Min | Max => self.integer_extreme(opcode == Max),
            Mul | Mad | Mul24 | Mad24 => self.multiply(opcode),
            Dp4a | Dp2a => self.dot_product(opcode),
            Vadd | Vsub | Vabsdiff | Vmin | Vmax | Vshl | Vshr | Vset => self.scalar_video(opcode),
            Vadd2 | Vsub2 | Vavrg2 | Vabsdiff2 | Vmin2 | Vmax2 | Vset2 => {
                self.simd_video(opcode, 2)
            }
            Vadd4 | Vsub4 | Vavrg4 | Vabsdiff4 | Vmin4 | Vmax4 | Vset4 => {
                self.simd_video(opcode, 4)
            }
            Vmad => self.vmad(),

            And | Or | Xor | Not => self.logic(opcode),
            Shl | Shr => self.shift(opcode),
            Shf => self.funnel_shift(),
            Prmt => self.permute(),
            Lop3 => self.lookup_logic(),
            Cnot | Popc | Clz | Brev | Bfind | Bfe | Bfi | Bmsk | Szext | Fns => {
                self.bit_field(opcode)
            }

            Setp => self.setp(),
            Set => self.set(),
            Selp | Slct => self.select(opcode),
            Testp => self.testp(),
            Cvt => self.cvt(),
            CvtPack => self.saturate_and_pack(),
            Mov => self.mov(),
            Cvta => self.cvta(),
            Isspacep => self.isspacep(),

            Ld | Ldu => self.ld(),
            St => self.st(),
            Atom | Red => self.atomic(opcode == Atom),
            Fence | Membar => self.fence(),
            CpAsync => self.cp_async(),
            CpAsyncCommitGroup | CpAsyncWaitGroup | CpAsyncWaitAll => self.copy_group(opcode),
            Prefetch | Prefetchu | Applypriority | Createpolicy | Pmevent | Griddepcontrol => {
                self.hint(opcode)
            }

            Bra => self.bra(),
            BrxIdx => self.brx(),
            Call => self.call(),
            Ret => self.ret(),
            Exit | Trap | Brkpt => self.stop(opcode),
            Alloca | Stacksave | Stackrestore => self.stack(opcode),
            Nanosleep => self.nanosleep(),
            Bar | Barrier => self.barrier(opcode),

            BarWarpSync => self.warp_barrier(),
            Activemask => self.activemask(),
            Shfl => self.shfl(),
            Vote => self.vote(),
            Match => self.match_lanes(),
            Redux => self.redux(),
            Elect => self.elect(),

            Ldmatrix => self.transfer_tiles(AccessKind::Read),
            Stmatrix => self.transfer_tiles(AccessKind::Write),
            Movmatrix => self.movmatrix(),
            Mma => self.mma(),
            WmmaMma => self.wmma_mma(),
            WmmaLoad => self.transfer_fragment(AccessKind::Read),
            WmmaStore => self.transfer_fragment(AccessKind::Write),
            WgmmaFence | WgmmaCommitGroup | WgmmaWaitGroup | Setmaxnreg => {
                self.warpgroup_bookkeeping(opcode)
            }

            Unknown => unsupported(format!("the instruction `{}`", instruction.syntax.opcode)),
            _ => unsupported(format!("the instruction `{opcode}`")),
        }
    }
}
