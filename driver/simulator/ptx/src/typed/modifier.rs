//! The dotted words after an opcode.

use std::fmt;

use crate::{Space, Type};

macro_rules! modifiers {
    ($($variant:ident $name:literal,)*) => {
        /// What a word means can depend on its instruction: `lo` is a comparison, and half of a product.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Modifier {
            $($variant,)*
            Type(Type),
            /// With how many are packed: `e4m3x2` has 2.
            Narrow(Narrow, u8),
            Shape(Shape),
            /// `L1::evict_last`, `L2::128B` and their kin, which change no result.
            CacheAdvice,
            Unknown,
        }

        impl Modifier {
            fn keyword(word: &str) -> Option<Self> {
                match word { $($name => Some(Self::$variant),)* _ => None }
            }
        }

        impl fmt::Display for Modifier {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match *self {
                    $(Self::$variant => f.write_str($name),)*
                    Self::Type(ty) => ty.fmt(f),
                    Self::Narrow(ty, 1) => f.write_str(ty.name()),
                    Self::Narrow(ty, count) => write!(f, "{}x{count}", ty.name()),
                    Self::Shape(Shape { m, n, k: 0 }) => write!(f, "m{m}n{n}"),
                    Self::Shape(Shape { m, n, k }) => write!(f, "m{m}n{n}k{k}"),
                    Self::CacheAdvice => f.write_str("L1::... or .L2::..."),
                    Self::Unknown => f.write_str("?"),
                }
            }
        }
    };
}

modifiers! {
    // Rounding and ranges.
    Rn "rn", Rz "rz", Rm "rm", Rp "rp", Rna "rna", Rs "rs", Rni "rni", Rzi "rzi", Rmi "rmi",
    Rpi "rpi", Ftz "ftz", Noftz "noftz", Sat "sat", Satfinite "satfinite", Relu "relu", Oob "oob",
    Approx "approx", Full "full", KeepNan "NaN", Xorsign "xorsign", Abs "abs",
    // Integers and bits.
    Lo "lo", Hi "hi", Wide "wide", Cc "cc", L "l", R "r", Clamp "clamp", Wrap "wrap",
    Shiftamt "shiftamt", F4e "f4e", B4e "b4e", Rc8 "rc8", Ecl "ecl", Ecr "ecr", Rc16 "rc16",
    Po "po", Shr7 "shr7", Shr15 "shr15",
    // Comparisons and tests.
    Eq "eq", Ne "ne", Lt "lt", Le "le", Gt "gt", Ge "ge", Ls "ls", Hs "hs", Equ "equ", Neu "neu",
    Ltu "ltu", Leu "leu", Gtu "gtu", Geu "geu", Num "num", Nan "nan", Finite "finite",
    Infinite "infinite", Number "number", Notanumber "notanumber", Normal "normal",
    Subnormal "subnormal",
    // Operations within an atomic, a reduction or a comparison.
    Add "add", And "and", Or "or", Xor "xor", Min "min", Max "max", Inc "inc", Dec "dec",
    Exch "exch", Cas "cas", Popc "popc",
    // State spaces.
    Global "global", Const "const", Local "local", Shared "shared", SharedCta "shared::cta",
    SharedCluster "shared::cluster", Param "param", ParamEntry "param::entry",
    ParamFunc "param::func", To "to",
    // Vectors.
    V2 "v2", V4 "v4", V8 "v8", F32x2 "f32x2", B1024 "b1024",
    // Ordering and scope.
    Weak "weak", Volatile "volatile", Relaxed "relaxed", Acquire "acquire", Release "release",
    AcqRel "acq_rel", Sc "sc", Mmio "mmio", Cta "cta", Cluster "cluster", Gpu "gpu", Gl "gl",
    Sys "sys", Proxy "proxy", Alias "alias", Async "async", AsyncGeneric "async::generic",
    Tensormap "tensormap", TensormapGeneric "tensormap::generic", MbarrierInit "mbarrier_init",
    SyncRestrictSharedCta "sync_restrict::shared::cta",
    SyncRestrictSharedCluster "sync_restrict::shared::cluster",
    // Caches.
    Ca "ca", Cg "cg", Cs "cs", Cv "cv", Lu "lu", Nc "nc", Wb "wb", Wt "wt",
    L2CacheHint "L2::cache_hint",
    // Warps and barriers.
    Sync "sync", Aligned "aligned", Uni "uni", Arrive "arrive", Red "red", Up "up", Down "down",
    Bfly "bfly", Idx "idx", All "all", Any "any", Ballot "ballot",
    // Asynchronous operations.
    ExpectTx "expect_tx", NoComplete "noComplete", Noinc "noinc", Parity "parity", Read "read",
    BulkGroup "bulk_group", CompleteTxBytes "mbarrier::complete_tx::bytes",
    MulticastCluster "multicast::cluster", CpMask "cp_mask", Tile "tile", CtaGroup1 "cta_group::1",
    // The fields of a tensor map.
    GlobalAddress "global_address", Rank "rank", BoxDim "box_dim", GlobalDim "global_dim",
    GlobalStride "global_stride", ElementStride "element_stride", Elemtype "elemtype",
    InterleaveLayout "interleave_layout", SwizzleMode "swizzle_mode", FillMode "fill_mode",
    // Matrices.
    A "a", B "b", C "c", D "d", Row "row", Col "col", Trans "trans", X1 "x1", X2 "x2", X4 "x4",
    Sp "sp", SpOrderedMetadata "sp::ordered_metadata", KindF8f6f4 "kind::f8f6f4",
    // Textures and surfaces.
    Dim1 "1d", Dim2 "2d", Dim3 "3d", Dim4 "4d", Dim5 "5d", Layers1 "a1d", Layers2 "a2d",
    Cube "cube", CubeLayers "acube", Base "base", Level "level", Grad "grad", G "g", P "p",
    Trap "trap", Zero "zero", Width "width", Height "height", Depth "depth",
    ArraySize "array_size", NormalizedCoords "normalized_coords",
    NumMipmapLevels "num_mipmap_levels",
}

impl Modifier {
    /// `word` comes without its dot.
    pub fn from_name(word: &str) -> Self {
        let is_advice = word.starts_with("L1::") || word.starts_with("L2::");
        Type::from_name(word)
            .map(Self::Type)
            .or_else(|| Self::keyword(word))
            .or_else(|| Narrow::parse(word))
            .or_else(|| Shape::parse(word).map(Self::Shape))
            .unwrap_or(if is_advice {
                Self::CacheAdvice
            } else {
                Self::Unknown
            })
    }

    pub fn ty(self) -> Option<Type> {
        match self {
            Self::Type(ty) => Some(ty),
            _ => None,
        }
    }

    pub fn shape(self) -> Option<Shape> {
        match self {
            Self::Shape(shape) => Some(shape),
            _ => None,
        }
    }

    pub fn space(self) -> Option<Space> {
        Some(match self {
            Self::Global => Space::Global,
            Self::Const => Space::Const,
            Self::Local => Space::Local,
            Self::Shared | Self::SharedCta | Self::SharedCluster => Space::Shared,
            Self::Param | Self::ParamEntry | Self::ParamFunc => Space::Param,
            _ => return None,
        })
    }
}

/// The types of a byte or less that instructions name, but no register has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Narrow {
    E4m3,
    E5m2,
    E2m3,
    E3m2,
    E2m1,
    Ue8m0,
    U4,
    S4,
    U2,
    S2,
    B1,
}

impl Narrow {
    const ALL: [Self; 11] = [
        Self::E4m3,
        Self::E5m2,
        Self::E2m3,
        Self::E3m2,
        Self::E2m1,
        Self::Ue8m0,
        Self::U4,
        Self::S4,
        Self::U2,
        Self::S2,
        Self::B1,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::E4m3 => "e4m3",
            Self::E5m2 => "e5m2",
            Self::E2m3 => "e2m3",
            Self::E3m2 => "e3m2",
            Self::E2m1 => "e2m1",
            Self::Ue8m0 => "ue8m0",
            Self::U4 => "u4",
            Self::S4 => "s4",
            Self::U2 => "u2",
            Self::S2 => "s2",
            Self::B1 => "b1",
        }
    }

    fn parse(word: &str) -> Option<Modifier> {
        let (name, count) = word.split_once('x').unwrap_or((word, "1"));
        let ty = Self::ALL.into_iter().find(|ty| ty.name() == name)?;
        Some(Modifier::Narrow(ty, count.parse().ok()?))
    }
}

/// A matrix instruction's extents, as `m16n8k16`. `k` is 0 where there is none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Shape {
    pub m: u16,
    pub n: u16,
    pub k: u16,
}

impl Shape {
    fn parse(word: &str) -> Option<Self> {
        let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
        let (n, k) = rest.split_once('k').unwrap_or((rest, "0"));
        Some(Self {
            m: m.parse().ok()?,
            n: n.parse().ok()?,
            k: k.parse().ok()?,
        })
    }

    pub fn extents(self) -> [usize; 3] {
        [self.m, self.n, self.k].map(usize::from)
    }
}
