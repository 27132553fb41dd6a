//! Which functions and variables each one refers to.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use kpipe_llvm::ir::{Global, Value};

/// Reads each global once, however many searches pass through it.
#[derive(Default)]
pub struct References<'m>(RefCell<HashMap<Global<'m>, Rc<[Global<'m>]>>>);

impl<'m> References<'m> {
    /// What the body or initializer of `global` names.
    pub fn direct(&self, global: Global<'m>) -> Rc<[Global<'m>]> {
        Rc::clone(
            self.0
                .borrow_mut()
                .entry(global)
                .or_insert_with(|| scan(global).into()),
        )
    }

    /// `roots` and all that they lead to, in an order that depends on nothing else in the module.
    pub fn closure(&self, roots: &[Global<'m>]) -> Vec<Global<'m>> {
        let mut seen = HashSet::new();
        let mut found: Vec<_> = roots
            .iter()
            .copied()
            .filter(|&root| seen.insert(root))
            .collect();
        let mut next = 0;
        while let Some(&global) = found.get(next) {
            found.extend(
                self.direct(global)
                    .iter()
                    .filter(|&&other| seen.insert(other)),
            );
            next += 1;
        }
        found
    }
}

fn scan(global: Global<'_>) -> Vec<Global<'_>> {
    global.materialize();
    let mut pending: Vec<Value<'_>> = global.operands().collect();
    if let Some(function) = global.as_function() {
        for instruction in function.instructions() {
            pending.extend(
                instruction
                    .operands()
                    .filter(|operand| operand.as_constant().is_some()),
            );
            // Inline asm may name a variable that nothing else does.
            let asm = instruction
                .as_call()
                .and_then(|call| call.callee().as_inline_asm());
            let names = asm
                .map(|asm| crate::asm::template::names(&asm.template()))
                .unwrap_or_default();
            pending.extend(
                names
                    .iter()
                    .filter_map(|name| Some(global.module().global(name)?.value())),
            );
        }
    }
    pending.reverse();
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    while let Some(constant) = pending.pop() {
        match constant.as_global() {
            _ if !seen.insert(constant) => {}
            Some(global) => found.push(global),
            None => pending.extend(
                constant
                    .operands()
                    .filter(|operand| operand.as_constant().is_some()),
            ),
        }
    }
    found
}
