//! Everything that a program can do with a value. No operation has undefined behaviour or gives poison.

mod atomic;
mod call;
mod convert;
mod float;
mod initializer;
mod integer;
mod memory;
mod vector;

use crate::draft::{Draft, Value};
use crate::types::Ty;

type Takes = dyn Fn(&Ty) -> bool + Sync;
type Emit = dyn Fn(&mut Draft, &Value) -> Value + Sync;

pub struct Operation {
    pub name: String,
    /// Whether its first operand can have that type. It asks the draft for its other operands.
    pub takes: Box<Takes>,
    pub emit: Box<Emit>,
    /// How far its results may differ between machines. Random programs use only exact operations.
    pub ulps: u32,
}

#[derive(Default)]
pub struct Family {
    pub operations: Vec<Operation>,
    /// How often random programs draw from it.
    pub weight: usize,
}

impl Family {
    fn add(
        &mut self,
        name: impl Into<String>,
        takes: impl Fn(&Ty) -> bool + Sync + 'static,
        emit: impl Fn(&mut Draft, &Value) -> Value + Sync + 'static,
    ) -> &mut Operation {
        let index = self.operations.len();
        self.operations.push(Operation {
            name: name.into(),
            takes: Box::new(takes),
            emit: Box::new(emit),
            ulps: 0,
        });
        &mut self.operations[index]
    }
}

pub fn all() -> Vec<Family> {
    let family = |weight, fill: fn(&mut Family)| {
        let mut family = Family {
            weight,
            ..Family::default()
        };
        fill(&mut family);
        family
    };
    vec![
        family(8, integer::instructions),
        family(3, integer::idioms),
        family(3, integer::intrinsics),
        family(6, float::instructions),
        family(4, float::intrinsics),
        family(0, float::approximations),
        family(5, convert::numbers),
        family(2, convert::bits),
        family(4, vector::parts),
        family(1, vector::intrinsics),
        family(2, memory::accesses),
        family(1, memory::blocks),
        family(1, memory::masked),
        family(1, atomic::updates),
        family(2, call::shapes),
        family(1, initializer::data),
        family(1, initializer::addresses),
    ]
}

fn any(_: &Ty) -> bool {
    true
}

/// For an operation that has no typed operand to speak of, so that the table lists it once.
fn is_i32(ty: &Ty) -> bool {
    *ty == crate::types::int(32)
}
