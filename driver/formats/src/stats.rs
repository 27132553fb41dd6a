//! What `kpipe stats` counts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::tree::Element;

/// A struct of counts, which can be summed and listed by name.
macro_rules! counts {
    ($(#[$doc:meta])* $name:ident { $($field:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub struct $name { $(pub $field: u64,)* }

        impl $name {
            pub fn add(&mut self, other: &Self) {
                $(self.$field = self.$field.saturating_add(other.$field);)*
            }

            pub fn entries(&self) -> Vec<(&'static str, u64)> {
                vec![$((stringify!($field), self.$field),)*]
            }
        }
    };
}

counts!(
    /// What all three levels count. A vector operation counts once for each element.
    Operations {
        float_add, float_add_f16, float_add_bf16, float_add_f32, float_add_f64,
        float_mul, float_mul_f16, float_mul_bf16, float_mul_f32, float_mul_f64,
        float_div, float_div_f16, float_div_bf16, float_div_f32, float_div_f64,
        integer_ops, comparisons, builtin_calls, branches, loops, barriers,
    }
);

counts!(Accesses {
    global_loads,
    global_stores,
    global_atomics,
    shared_loads,
    shared_stores,
    shared_atomics,
    local_loads,
    local_stores,
    constant_loads,
    generic_loads,
    generic_stores,
    generic_atomics,
});

counts!(
    /// What only a run shows, for a launch or for one line.
    Traffic {
        flops, global_bytes, global_bytes_read, global_bytes_written, global_sectors,
        shared_bytes_moved, local_bytes_moved, constant_bytes_read,
        warp_instructions, thread_instructions,
        divergent_branches, uncoalesced_accesses, bank_conflicts,
    }
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    /// Subtraction too.
    Add,
    Multiply,
    Divide,
}

impl Operations {
    pub fn count(&mut self, what: Arithmetic, element: Element, times: u64) {
        let o = self;
        let (total, [f16, bf16, f32, f64]) = match what {
            Arithmetic::Add => (
                &mut o.float_add,
                [
                    &mut o.float_add_f16,
                    &mut o.float_add_bf16,
                    &mut o.float_add_f32,
                    &mut o.float_add_f64,
                ],
            ),
            Arithmetic::Multiply => (
                &mut o.float_mul,
                [
                    &mut o.float_mul_f16,
                    &mut o.float_mul_bf16,
                    &mut o.float_mul_f32,
                    &mut o.float_mul_f64,
                ],
            ),
            Arithmetic::Divide => (
                &mut o.float_div,
                [
                    &mut o.float_div_f16,
                    &mut o.float_div_bf16,
                    &mut o.float_div_f32,
                    &mut o.float_div_f64,
                ],
            ),
        };
        let counters = match element {
            Element::F16 => vec![total, f16],
            Element::Bf16 => vec![total, bf16],
            Element::F32 => vec![total, f32],
            Element::F64 => vec![total, f64],
            Element::Integer => vec![&mut o.integer_ops],
        };
        counters
            .into_iter()
            .for_each(|counter| *counter = counter.saturating_add(times));
    }

    pub fn flops(&self) -> u64 {
        self.float_add
            .saturating_add(self.float_mul)
            .saturating_add(self.float_div)
    }
}

/// A kernel's levels. Each is absent where it doesn't apply, as `written` for IR.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Levels {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<Written>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compiled: Option<Compiled>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Run>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Written {
    #[serde(flatten)]
    pub operations: Operations,
    /// `builtin_calls`, by name.
    pub builtins: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compiled {
    /// `None` for a PTX source, which has no IR.
    #[serde(flatten)]
    pub operations: Option<Operations>,
    #[serde(flatten)]
    pub accesses: Accesses,
    pub ptx_instructions: u64,
    /// Known once ptxas has run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub occupancy: Option<Occupancy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Occupancy {
    /// Resident warps, as a share of the most that a multiprocessor holds.
    pub ratio: f64,
    pub block_threads: u32,
    pub blocks: u32,
    pub limited_by: Limit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Warps,
    Blocks,
    Registers,
    SharedMemory,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub launches: u64,
    #[serde(flatten)]
    pub operations: Operations,
    #[serde(flatten)]
    pub accesses: Accesses,
    #[serde(flatten)]
    pub traffic: Traffic,
    /// `flops` for each of `global_bytes`, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arithmetic_intensity: Option<f64>,
    /// The lines that cause most of each of [`Traffic::BLAMED`].
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub file: String,
    pub line: u32,
    #[serde(flatten)]
    pub traffic: Traffic,
}

/// A figure's name, and how to read it.
pub type Figure = (&'static str, fn(&Traffic) -> u64);

impl Traffic {
    pub const BLAMED: [Figure; 5] = [
        ("flops", |traffic| traffic.flops),
        ("global_bytes", |traffic| traffic.global_bytes),
        ("divergent_branches", |traffic| traffic.divergent_branches),
        ("uncoalesced_accesses", |traffic| {
            traffic.uncoalesced_accesses
        }),
        ("bank_conflicts", |traffic| traffic.bank_conflicts),
    ];
}
