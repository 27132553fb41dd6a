//! Instructions with their words as enums. Whatever reads instructions reads these, and compares no strings.
//!
//! ```
//! use kpipe_ptx::typed::{Modifier, Opcode};
//!
//! let module = kpipe_ptx::parse(".version 8.0 .entry k() { cp.async.bulk.wait_group.read 0; }")?;
//! let wait = module.functions[0].instructions()[0].typed();
//! assert_eq!(wait.opcode, Opcode::CpAsyncBulkWaitGroup);
//! assert_eq!(wait.modifiers, [Modifier::Read]);
//! # Ok::<(), kpipe_ptx::ParseError>(())
//! ```

mod modifier;
mod opcode;
mod operand;

pub use modifier::{Modifier, Narrow, Shape};
pub use opcode::Opcode;
pub use operand::{Indexed, Selector, SpecialRegister};

use crate::{Space, Type};

/// The longest opcode, `cp.reduce.async.bulk.tensor`, takes this many of the dotted words.
const MAX_OPCODE_WORDS: usize = 4;

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Instruction<'a> {
    pub opcode: Opcode,
    /// In the order written, less the words that belong to the opcode.
    pub modifiers: Vec<Modifier>,
    /// Has the guard, the operands and the place.
    pub syntax: &'a crate::Instruction,
}

impl crate::Instruction {
    pub fn typed(&self) -> Instruction<'_> {
        let mut name = self.opcode.clone();
        let mut opcode = Opcode::from_name(&name);
        let mut taken = 0;
        for (index, word) in self.modifiers.iter().take(MAX_OPCODE_WORDS).enumerate() {
            name.push('.');
            name.push_str(word);
            let longer = Opcode::from_name(&name);
            if longer != Opcode::Unknown {
                opcode = longer;
                taken = index + 1;
            }
        }
        let modifiers = self.modifiers[taken..]
            .iter()
            .map(|word| Modifier::from_name(word));
        Instruction {
            opcode,
            modifiers: modifiers.collect(),
            syntax: self,
        }
    }
}

impl<'a> Instruction<'a> {
    pub fn has(&self, modifier: Modifier) -> bool {
        self.modifiers.contains(&modifier)
    }

    pub fn types(&self) -> impl Iterator<Item = Type> {
        self.modifiers.iter().filter_map(|modifier| modifier.ty())
    }

    /// A copy has its target's first.
    pub fn spaces(&self) -> impl Iterator<Item = Space> {
        self.modifiers
            .iter()
            .filter_map(|modifier| modifier.space())
    }

    pub fn shape(&self) -> Option<Shape> {
        self.modifiers.iter().find_map(|modifier| modifier.shape())
    }

    /// How the first of its modifiers that equals `modifier` was written.
    pub fn spelling(&self, modifier: Modifier) -> Option<&'a str> {
        let from_end =
            self.modifiers.len() - self.modifiers.iter().position(|&own| own == modifier)?;
        let words = &self.syntax.modifiers;
        Some(words.get(words.len().checked_sub(from_end)?)?)
    }
}
