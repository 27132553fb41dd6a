//! The GPU architectures that kpipe builds for.

mod limits;

use std::fmt;
use std::str::FromStr;

pub use limits::Limits;
use serde::{Deserialize, Serialize};

/// A version of the PTX instruction set, as in `.version 8.7`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PtxVersion {
    pub major: u8,
    pub minor: u8,
}

impl PtxVersion {
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    /// The newest that a CUDA release reads, in its ptxas or in its driver.
    pub fn newest_of_cuda(major: u8, minor: u8) -> Self {
        match (major, minor) {
            (..=11, _) => Self::new(7, minor.min(8)),
            (12, ..=5) => Self::new(8, minor),
            (12, _) => Self::new(8, minor.min(9) - 1),
            _ => Self::new(major - 4, minor),
        }
    }
}

impl fmt::Display for PtxVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// Which GPUs can run code for an architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// This one and all later ones.
    Forward,
    /// Later members of the same family: the `f` suffix.
    Family,
    /// This one alone: the `a` suffix.
    Exact,
}

macro_rules! architectures {
    ($($variant:ident $name:literal $capability:literal $reach:ident ($major:literal, $minor:literal),)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String", into = "String")]
        pub enum Arch { $($variant,)* }

        impl Arch {
            pub const ALL: &[Arch] = &[$(Arch::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Arch::$variant => $name,)* }
            }

            /// The compute capability as major * 10 + minor.
            pub const fn capability(self) -> u32 {
                match self { $(Arch::$variant => $capability,)* }
            }

            pub fn reach(self) -> Reach {
                match self { $(Arch::$variant => Reach::$reach,)* }
            }

            /// The first PTX version that knows this architecture.
            pub fn first_ptx_version(self) -> PtxVersion {
                match self { $(Arch::$variant => PtxVersion::new($major, $minor),)* }
            }
        }
    };
}

architectures! {
    Sm75 "sm_75" 75 Forward (6, 3),
    Sm80 "sm_80" 80 Forward (7, 0),
    Sm86 "sm_86" 86 Forward (7, 1),
    Sm87 "sm_87" 87 Forward (7, 4),
    Sm88 "sm_88" 88 Forward (9, 0),
    Sm89 "sm_89" 89 Forward (7, 8),
    Sm90 "sm_90" 90 Forward (7, 8),
    Sm90a "sm_90a" 90 Exact (8, 0),
    Sm100 "sm_100" 100 Forward (8, 6),
    Sm100f "sm_100f" 100 Family (8, 8),
    Sm100a "sm_100a" 100 Exact (8, 6),
    Sm103 "sm_103" 103 Forward (8, 8),
    Sm103f "sm_103f" 103 Family (8, 8),
    Sm103a "sm_103a" 103 Exact (8, 8),
    Sm110 "sm_110" 110 Forward (9, 0),
    Sm110f "sm_110f" 110 Family (9, 0),
    Sm110a "sm_110a" 110 Exact (9, 0),
    Sm120 "sm_120" 120 Forward (8, 7),
    Sm120f "sm_120f" 120 Family (8, 8),
    Sm120a "sm_120a" 120 Exact (8, 7),
    Sm121 "sm_121" 121 Forward (8, 8),
    Sm121f "sm_121f" 121 Family (8, 8),
    Sm121a "sm_121a" 121 Exact (8, 8),
}

impl Arch {
    /// The target when nothing names one and no GPU is attached.
    pub const DEFAULT: Arch = Arch::Sm80;
}

#[derive(Debug, thiserror::Error)]
#[error("unknown architecture `{0}`; kpipe builds for {known}", known = known_names())]
pub struct UnknownArch(pub String);

fn known_names() -> String {
    Arch::ALL
        .iter()
        .map(|arch| arch.name())
        .collect::<Vec<_>>()
        .join(", ")
}

impl FromStr for Arch {
    type Err = UnknownArch;

    fn from_str(name: &str) -> Result<Self, UnknownArch> {
        Arch::ALL
            .iter()
            .copied()
            .find(|arch| arch.name() == name)
            .ok_or_else(|| UnknownArch(name.to_owned()))
    }
}

impl TryFrom<String> for Arch {
    type Error = UnknownArch;

    fn try_from(name: String) -> Result<Self, UnknownArch> {
        name.parse()
    }
}

impl From<Arch> for String {
    fn from(arch: Arch) -> String {
        arch.name().to_owned()
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
