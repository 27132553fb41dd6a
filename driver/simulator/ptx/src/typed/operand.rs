//! The names within operands that the ISA itself defines.

use crate::Operand;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SpecialRegister {
    /// These come with an axis: 0 for `x`, up to 3 for `w`.
    Tid(u8),
    Ntid(u8),
    Ctaid(u8),
    Nctaid(u8),
    Clusterid(u8),
    Nclusterid(u8),
    ClusterCtaid(u8),
    ClusterNctaid(u8),
    Laneid,
    Warpid,
    Nwarpid,
    Smid,
    Nsmid,
    Gridid,
    IsExplicitCluster,
    ClusterCtarank,
    ClusterNctarank,
    LanemaskEq,
    LanemaskLt,
    LanemaskLe,
    LanemaskGt,
    LanemaskGe,
    Clock,
    ClockHi,
    Clock64,
    Globaltimer,
    GlobaltimerLo,
    GlobaltimerHi,
    TotalSmemSize,
    AggrSmemSize,
    DynamicSmemSize,
    ReservedSmemOffsetBegin,
    ReservedSmemOffsetEnd,
    ReservedSmemOffsetCap,
    ReservedSmemOffset0,
    ReservedSmemOffset1,
    CurrentGraphExec,
    Envreg(u8),
    /// `%pm0` to `%pm7_64`.
    PerformanceCounter,
}

impl SpecialRegister {
    /// A register that the function declares under the same name comes first; that is for the caller to see.
    pub fn of(operand: &Operand) -> Option<Self> {
        match operand {
            Operand::Name(name) => Self::scalar(name.strip_prefix('%')?),
            Operand::Component(name, axis) => match Selector::from_name(axis)? {
                Selector::Element(axis) => Self::vector(name.strip_prefix('%')?, axis),
                _ => None,
            },
            _ => None,
        }
    }

    fn vector(name: &str, axis: u8) -> Option<Self> {
        Some(match name {
            "tid" => Self::Tid(axis),
            "ntid" => Self::Ntid(axis),
            "ctaid" => Self::Ctaid(axis),
            "nctaid" => Self::Nctaid(axis),
            "clusterid" => Self::Clusterid(axis),
            "nclusterid" => Self::Nclusterid(axis),
            "cluster_ctaid" => Self::ClusterCtaid(axis),
            "cluster_nctaid" => Self::ClusterNctaid(axis),
            _ => return None,
        })
    }

    fn scalar(name: &str) -> Option<Self> {
        let numbered = |stem: &str| {
            name.strip_prefix(stem)?
                .trim_end_matches("_64")
                .parse::<u8>()
                .ok()
        };
        Some(match name {
            "laneid" => Self::Laneid,
            "warpid" => Self::Warpid,
            "nwarpid" => Self::Nwarpid,
            "smid" => Self::Smid,
            "nsmid" => Self::Nsmid,
            "gridid" => Self::Gridid,
            "is_explicit_cluster" => Self::IsExplicitCluster,
            "cluster_ctarank" => Self::ClusterCtarank,
            "cluster_nctarank" => Self::ClusterNctarank,
            "lanemask_eq" => Self::LanemaskEq,
            "lanemask_lt" => Self::LanemaskLt,
            "lanemask_le" => Self::LanemaskLe,
            "lanemask_gt" => Self::LanemaskGt,
            "lanemask_ge" => Self::LanemaskGe,
            "clock" => Self::Clock,
            "clock_hi" => Self::ClockHi,
            "clock64" => Self::Clock64,
            "globaltimer" => Self::Globaltimer,
            "globaltimer_lo" => Self::GlobaltimerLo,
            "globaltimer_hi" => Self::GlobaltimerHi,
            "total_smem_size" => Self::TotalSmemSize,
            "aggr_smem_size" => Self::AggrSmemSize,
            "dynamic_smem_size" => Self::DynamicSmemSize,
            "reserved_smem_offset_begin" => Self::ReservedSmemOffsetBegin,
            "reserved_smem_offset_end" => Self::ReservedSmemOffsetEnd,
            "reserved_smem_offset_cap" => Self::ReservedSmemOffsetCap,
            "reserved_smem_offset_0" => Self::ReservedSmemOffset0,
            "reserved_smem_offset_1" => Self::ReservedSmemOffset1,
            "current_graph_exec" => Self::CurrentGraphExec,
            _ if numbered("pm").is_some() => Self::PerformanceCounter,
            _ => Self::Envreg(numbered("envreg")?),
        })
    }
}

/// What follows the dot in [`Operand::Component`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Selector {
    /// Of a vector: `x` or `r` is 0.
    Element(u8),
    /// The numbers in a video instruction's `b3210`, as written.
    Bytes(Vec<u8>),
    /// Those in `h10`.
    Halves(Vec<u8>),
}

impl Selector {
    pub fn from_name(word: &str) -> Option<Self> {
        let numbers = |digits: &[u8]| {
            let number = |digit: &u8| digit.is_ascii_digit().then(|| digit - b'0');
            digits.iter().map(number).collect::<Option<Vec<_>>>()
        };
        Some(match word.as_bytes() {
            b"x" | b"r" => Self::Element(0),
            b"y" | b"g" => Self::Element(1),
            b"z" | b"b" => Self::Element(2),
            b"w" | b"a" => Self::Element(3),
            [b'b', digits @ ..] => Self::Bytes(numbers(digits)?),
            [b'h', digits @ ..] if !digits.is_empty() => Self::Halves(numbers(digits)?),
            _ => return None,
        })
    }
}

/// `array[register + offset]`: an element's address.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Indexed<'a> {
    pub array: &'a str,
    pub register: &'a str,
    pub offset: i64,
}

impl<'a> Indexed<'a> {
    pub fn of(operand: &'a Operand) -> Option<Self> {
        let Operand::List(parts) = operand else {
            return None;
        };
        match &parts[..] {
            [
                Operand::Name(array),
                Operand::Address {
                    base: Some(register),
                    offset,
                },
            ] => Some(Self {
                array,
                register,
                offset: *offset,
            }),
            _ => None,
        }
    }
}
