//! The instructions of the PTX ISA.

macro_rules! opcodes {
    ($($variant:ident $name:literal,)*) => {
        /// An instruction's name. Where the ISA describes a dotted name by itself, as `cp.async.bulk`, that
        /// is one opcode.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Opcode {
            $($variant,)*
            /// One that is newer than this list, or misspelt.
            Unknown,
        }

        impl Opcode {
            /// All but [`Self::Unknown`].
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn from_name(name: &str) -> Self {
                match name { $($name => Self::$variant,)* _ => Self::Unknown }
            }

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* Self::Unknown => "?" }
            }
        }
    };
}

opcodes! {
    Abs "abs", Activemask "activemask", Add "add", Addc "addc", Alloca "alloca", And "and",
    Applypriority "applypriority", Atom "atom", Bar "bar", BarWarpSync "bar.warp.sync",
    Barrier "barrier", BarrierClusterArrive "barrier.cluster.arrive",
    BarrierClusterWait "barrier.cluster.wait", Bfe "bfe", Bfi "bfi", Bfind "bfind", Bmsk "bmsk",
    Bra "bra", Brev "brev", Brkpt "brkpt", BrxIdx "brx.idx", Call "call",
    Clusterlaunchcontrol "clusterlaunchcontrol", Clz "clz", Cnot "cnot", Copysign "copysign",
    Cos "cos", CpAsync "cp.async", CpAsyncBulk "cp.async.bulk",
    CpAsyncBulkCommitGroup "cp.async.bulk.commit_group",
    CpAsyncBulkPrefetch "cp.async.bulk.prefetch", CpAsyncBulkTensor "cp.async.bulk.tensor",
    CpAsyncBulkWaitGroup "cp.async.bulk.wait_group", CpAsyncCommitGroup "cp.async.commit_group",
    CpAsyncMbarrierArrive "cp.async.mbarrier.arrive", CpAsyncWaitAll "cp.async.wait_all",
    CpAsyncWaitGroup "cp.async.wait_group", CpReduceAsyncBulk "cp.reduce.async.bulk",
    CpReduceAsyncBulkTensor "cp.reduce.async.bulk.tensor", Createpolicy "createpolicy", Cvt "cvt",
    CvtPack "cvt.pack", Cvta "cvta", Discard "discard", Div "div", Dp2a "dp2a", Dp4a "dp4a",
    Elect "elect", Ex2 "ex2", Exit "exit", Fence "fence", Fma "fma", Fns "fns",
    Getctarank "getctarank", Griddepcontrol "griddepcontrol", Isspacep "isspacep",
    Istypep "istypep", Ld "ld", Ldmatrix "ldmatrix", Ldu "ldu", Lg2 "lg2", Lop3 "lop3", Mad "mad",
    Mad24 "mad24", Madc "madc", Mapa "mapa", Match "match", Max "max",
    MbarrierArrive "mbarrier.arrive", MbarrierArriveDrop "mbarrier.arrive_drop",
    MbarrierCompleteTx "mbarrier.complete_tx", MbarrierExpectTx "mbarrier.expect_tx",
    MbarrierInit "mbarrier.init", MbarrierInval "mbarrier.inval",
    MbarrierPendingCount "mbarrier.pending_count", MbarrierTestWait "mbarrier.test_wait",
    MbarrierTryWait "mbarrier.try_wait", Membar "membar", Min "min", Mma "mma", Mov "mov",
    Movmatrix "movmatrix", Mul "mul", Mul24 "mul24", Multimem "multimem", Nanosleep "nanosleep",
    Neg "neg", Not "not", Or "or", Pmevent "pmevent", Popc "popc", Prefetch "prefetch",
    Prefetchu "prefetchu", Prmt "prmt", Rcp "rcp", Red "red", RedAsync "red.async", Redux "redux",
    Rem "rem", Ret "ret", Rsqrt "rsqrt", Sad "sad", Selp "selp", Set "set",
    Setmaxnreg "setmaxnreg", Setp "setp", Shf "shf", Shfl "shfl", Shl "shl", Shr "shr", Sin "sin",
    Slct "slct", Sqrt "sqrt", St "st", StAsync "st.async", StBulk "st.bulk",
    Stackrestore "stackrestore", Stacksave "stacksave", Stmatrix "stmatrix", Sub "sub",
    Subc "subc", Suld "suld", Suq "suq", Sured "sured", Sust "sust", Szext "szext", Tanh "tanh",
    Tcgen05 "tcgen05", TensormapCpFenceproxy "tensormap.cp_fenceproxy",
    TensormapReplace "tensormap.replace", Testp "testp", Tex "tex", Tld4 "tld4", Trap "trap",
    Txq "txq", Vabsdiff "vabsdiff", Vabsdiff2 "vabsdiff2", Vabsdiff4 "vabsdiff4", Vadd "vadd",
    Vadd2 "vadd2", Vadd4 "vadd4", Vavrg2 "vavrg2", Vavrg4 "vavrg4", Vmad "vmad", Vmax "vmax",
    Vmax2 "vmax2", Vmax4 "vmax4", Vmin "vmin", Vmin2 "vmin2", Vmin4 "vmin4", Vote "vote",
    Vset "vset", Vset2 "vset2", Vset4 "vset4", Vshl "vshl", Vshr "vshr", Vsub "vsub",
    Vsub2 "vsub2", Vsub4 "vsub4", WgmmaCommitGroup "wgmma.commit_group", WgmmaFence "wgmma.fence",
    WgmmaMmaAsync "wgmma.mma_async", WgmmaWaitGroup "wgmma.wait_group", WmmaLoad "wmma.load",
    WmmaMma "wmma.mma", WmmaStore "wmma.store", Xor "xor",
}

impl std::fmt::Display for Opcode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
