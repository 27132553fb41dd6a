//! What a translation needs of its device, beyond OpenCL 1.2.

use std::collections::BTreeSet;

use super::{MARK, Printer};
use crate::helpers;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Doubles,
    WideAtomics,
    MoreWideAtomics,
    SubGroups,
    Shuffles,
    Ballots,
    Fences,
    ExactDivision,
}

impl Need {
    fn of(word: &str) -> &'static [Self] {
        match word {
            "double" | "double2" | "as_double" => &[Self::Doubles],
            "atom_add" | "atom_sub" | "atom_xchg" | "atom_cmpxchg" => &[Self::WideAtomics],
            "atom_min" | "atom_max" | "atom_and" | "atom_or" | "atom_xor" => {
                &[Self::MoreWideAtomics]
            }
            "sub_group_barrier" | "get_sub_group_local_id" => &[Self::SubGroups],
            "sub_group_shuffle" => &[Self::SubGroups, Self::Shuffles],
            "sub_group_ballot" => &[Self::SubGroups, Self::Ballots],
            "cuda_threadfence" => &[Self::Fences],
            "sqrt" | "cuda_fdiv_rn" | "cuda_frcp_rn" => &[Self::ExactDivision],
            _ => &[],
        }
    }

    pub fn extension(self) -> Option<&'static str> {
        match self {
            Self::Doubles => Some("cl_khr_fp64"),
            Self::WideAtomics => Some("cl_khr_int64_base_atomics"),
            Self::MoreWideAtomics => Some("cl_khr_int64_extended_atomics"),
            Self::SubGroups => Some("cl_khr_subgroups"),
            Self::Shuffles => Some("cl_khr_subgroup_shuffle"),
            Self::Ballots => Some("cl_khr_subgroup_ballot"),
            Self::Fences | Self::ExactDivision => None,
        }
    }

    fn remark(self) -> Option<&'static str> {
        match self {
            Self::SubGroups => Some(
                "// A sub-group must be a warp: 32 work-items with consecutive local IDs, dimension 0 first.\n\
                 // The lanes of a warp function's mask must be in the same call of it, at the same time.",
            ),
            Self::Fences => {
                Some("// The device's `mem_fence` must order global memory between work-groups.")
            }
            Self::ExactDivision => Some(
                "// Build with -cl-fp32-correctly-rounded-divide-sqrt for division and `sqrt` to round as in CUDA.",
            ),
            _ => None,
        }
    }
}

pub fn preamble(options: &crate::Options<'_>, needs: &BTreeSet<Need>) -> String {
    let file = options.source.rsplit('/').next().unwrap_or_default();
    let file = file.replace(|letter: char| letter.is_control() || letter == '\\', "?");
    let mut lines = vec![format!(
        "// {MARK} {file}. OpenCL C 1.2, for a little-endian device with 64-bit addresses."
    )];
    let extensions: Vec<_> = needs.iter().filter_map(|need| need.extension()).collect();
    if !extensions.is_empty() {
        lines.push(format!("// The device needs {}.", extensions.join(", ")));
    }
    lines.extend(
        needs
            .iter()
            .filter_map(|need| need.remark())
            .map(str::to_owned),
    );
    if options.flushes_subnormals {
        lines.push(
            "// Build with -cl-denorms-are-zero, as the source's flags flush subnormals."
                .to_owned(),
        );
    }
    let enabled = needs.iter().filter(|&&need| need < Need::SubGroups);
    for extension in enabled.filter_map(|need| need.extension()) {
        lines.push(format!("#pragma OPENCL EXTENSION {extension} : enable"));
    }
    if !options.fuses {
        lines.push("#pragma OPENCL FP_CONTRACT OFF".to_owned());
    }
    lines.join("\n")
}

impl Printer<'_> {
    /// Notes that the text names a type or a function of OpenCL's, or a helper.
    pub(super) fn mention(&mut self, word: &str) {
        let mut reached = Vec::new();
        helpers::add(word, &mut reached);
        let words = reached.iter().flat_map(|helper| helper.words());
        self.needs
            .extend(words.flat_map(|word| Need::of(&word)).chain(Need::of(word)));
        helpers::add(word, &mut self.helpers);
    }
}
