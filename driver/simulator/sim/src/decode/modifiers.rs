//! Takes an instruction's modifiers, one by one.

use kpipe_ptx::Type;
use kpipe_ptx::typed::Modifier;

use super::{Decoded, Decoder, invalid, unsupported, wrong_type};

impl Decoder<'_, '_> {
    /// Takes the first modifier that means something to `meaning`.
    pub(super) fn take_where<T>(&mut self, meaning: impl Fn(Modifier) -> Option<T>) -> Option<T> {
        let position = self
            .modifiers
            .iter()
            .position(|&modifier| meaning(modifier).is_some())?;
        meaning(self.modifiers.remove(position))
    }

    /// Takes the first modifier that `table` lists, and gives what stands beside it.
    pub(super) fn take_from<T: Copy>(&mut self, table: &[(Modifier, T)]) -> Option<T> {
        self.take_where(|modifier| Some(table.iter().find(|(listed, _)| *listed == modifier)?.1))
    }

    pub(super) fn take_one(&mut self, choices: &[Modifier]) -> Option<Modifier> {
        self.take_where(|modifier| choices.contains(&modifier).then_some(modifier))
    }

    pub(super) fn take(&mut self, modifier: Modifier) -> bool {
        self.take_one(&[modifier]).is_some()
    }

    pub(super) fn require(&mut self, choices: &[Modifier]) -> Decoded<Modifier> {
        match self.take_one(choices) {
            Some(modifier) => Ok(modifier),
            None if self.modifiers.contains(&Modifier::Unknown) => self.refuse(Modifier::Unknown),
            None => {
                let names: Vec<_> = choices
                    .iter()
                    .map(|choice| format!("`.{choice}`"))
                    .collect();
                unsupported(format!("a form without {}", names.join(" or ")))
            }
        }
    }

    /// Takes modifiers that make no difference here.
    pub(super) fn ignore(&mut self, choices: &[Modifier]) {
        self.modifiers
            .retain(|modifier| !choices.contains(modifier));
    }

    /// The first type among the modifiers.
    pub(super) fn take_type(&mut self) -> Decoded<Type> {
        match (self.take_where(Modifier::ty), self.modifiers.last()) {
            (Some(ty), _) => Ok(ty),
            (None, Some(&last)) => unsupported(format!("the type `.{}`", self.spelling(last))),
            (None, None) => invalid("a type is missing"),
        }
    }

    pub(super) fn take_type_of(&mut self, choices: &[Type]) -> Decoded<Type> {
        let ty = self.take_type()?;
        if choices.contains(&ty) {
            Ok(ty)
        } else {
            wrong_type(ty)
        }
    }

    pub(super) fn refuse<T>(&self, modifier: Modifier) -> Decoded<T> {
        unsupported(format!("the modifier `.{}` here", self.spelling(modifier)))
    }

    fn spelling(&self, modifier: Modifier) -> &str {
        self.names.instructions[self.index]
            .spelling(modifier)
            .unwrap_or_default()
    }
}
