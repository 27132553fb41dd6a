//! Which decoder each opcode has.

use kpipe_ptx::Type;
use kpipe_ptx::typed::Opcode::*;
use kpipe_ptx::typed::{Instruction, Modifier};

use super::{Decoded, Decoder, unsupported};
use crate::observe::AccessKind;
use crate::program::Control;

impl Decoder<'_, '_> {
    pub(super) fn dispatch(&mut self, instruction: &Instruction) -> Decoded {
        let opcode = instruction.opcode;
        let is_float = instruction.types().any(Type::is_float);
        match opcode {
            Add | Sub | Mul | Fma if instruction.has(Modifier::F32x2) => self.single_pairs(opcode),
            Add | Sub | Fma if instruction.types().count() == 2 => self.widening(opcode),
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
            Prefetch | Prefetchu | Applypriority | Createpolicy | Pmevent | Griddepcontrol
            | Discard | CpAsyncBulkPrefetch => self.hint(opcode),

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
            Redux if is_float => self.float_redux(),
            Redux => self.redux(),
            Elect => self.elect(),

            Ldmatrix => self.transfer_tiles(AccessKind::Read),
            Stmatrix => self.transfer_tiles(AccessKind::Write),
            Movmatrix => self.movmatrix(),
            Mma => self.mma(),
            WmmaMma => self.wmma_mma(),
            WmmaLoad => self.transfer_fragment(AccessKind::Read),
            WmmaStore => self.transfer_fragment(AccessKind::Write),
            WgmmaMmaAsync => self.wgmma(),
            WgmmaFence | WgmmaCommitGroup | WgmmaWaitGroup => self.warpgroup_order(opcode),
            Setmaxnreg => self.setmaxnreg(),

            BarrierClusterArrive => self.cluster_barrier(Control::ClusterArrive),
            BarrierClusterWait => self.cluster_barrier(Control::ClusterWait),
            Mapa => self.mapa(),
            Getctarank => self.getctarank(),
            MbarrierInit | MbarrierInval => self.set_mbarrier(opcode == MbarrierInit),
            MbarrierArrive | MbarrierArriveDrop | MbarrierExpectTx | MbarrierCompleteTx => {
                self.signal_mbarrier(opcode)
            }
            MbarrierTestWait | MbarrierTryWait => self.wait_for_mbarrier(),
            MbarrierPendingCount => self.pending_count(),
            CpAsyncMbarrierArrive => self.arrive_after_copies(),
            CpAsyncBulk | CpReduceAsyncBulk => self.bulk_copy(opcode == CpReduceAsyncBulk),
            CpAsyncBulkTensor | CpReduceAsyncBulkTensor => {
                self.tensor_copy(opcode == CpReduceAsyncBulkTensor)
            }
            CpAsyncBulkCommitGroup | CpAsyncBulkWaitGroup => self.bulk_group(opcode),
            StAsync | RedAsync => self.store_async(opcode == RedAsync),
            StBulk => self.zero_shared(),
            TensormapReplace => self.replace_field(),
            TensormapCpFenceproxy => self.publish_map(),

            Tex => self.tex(),
            Tld4 => self.tld4(),
            Txq | Suq => self.query_texture(),
            Suld => self.suld(),
            Sust => self.sust(),
            Sured => self.sured(),

            Unknown => unsupported(format!("the instruction `{}`", instruction.syntax.opcode)),
            _ => unsupported(format!("the instruction `{opcode}`")),
        }
    }
}
