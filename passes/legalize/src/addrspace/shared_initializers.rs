//! Sets a shared variable's first value at the start of each kernel that uses it.
//!
//! PTX gives shared memory no first value, and the back end drops it in silence. A shared address is not
//! known before a launch either, so a constant table of them, such as the optimizer makes from a `switch`,
//! moves to shared memory and is set in the same way.
//!
//! ```text
//! @primes = addrspace(3) global [2, 3]   =>   if thread 0 { store [2, 3], @primes }; barrier
//! ```

use kpipe_llvm::ir::{
    Attributed, Builder, Constant, IntPredicate, Linkage, Module, Opcode, Slot, Space, Variable,
};

use super::constant_pointers;
use super::initializers::variables_in;
use crate::support::finding::{Code, Finding, named};
use crate::support::origin::derived;
use crate::support::reach::References;
use crate::support::thread::{barrier, linear_index};

/// A longer first value is copied from global memory, not stored piece by piece.
const MOST_STORED_BYTES: u64 = 256;

pub fn run(module: Module<'_>) -> bool {
    let is_set = |variable: &Variable<'_>| {
        variable.space() == Space::Shared
            && variable
                .initializer()
                .is_some_and(|first| !first.is_undef())
    };
    for variable in module
        .variables()
        .into_iter()
        .filter(is_set)
        .filter(|variable| variable.is_used())
    {
        let body = format!(
            "the shared variable `{}` has an initializer; each block now starts from it",
            named(variable.global())
        );
        Finding::repair(variable.global(), Code::Initializer, body)
            .report("leave it undefined, and set it in the kernel");
    }
    while let Some(table) = module
        .variables()
        .into_iter()
        .find(|&variable| is_table(variable) && is_never_written(variable))
    {
        move_to_shared(table);
    }
    for variable in module
        .variables()
        .into_iter()
        .filter(|&variable| is_table(variable))
    {
        let body = format!(
            "the initializer of `{}` holds an address in shared memory, which each block has to itself",
            named(variable.global())
        );
        Finding::refusal(variable.global(), Code::Initializer, body)
            .report("take the address in the kernel, or make the variable constant");
    }

    let variables: Vec<_> = module.variables().into_iter().filter(is_set).collect();
    if variables.is_empty() {
        return false;
    }
    let references = References::default();
    for kernel in module.kernels() {
        let reached = references.closure(&[kernel.global()]);
        let used: Vec<_> = variables
            .iter()
            .filter(|variable| reached.contains(&variable.global()))
            .collect();
        if used.is_empty() {
            continue;
        }
        ["memory", "nosync"]
            .into_iter()
            .for_each(|promise| kernel.remove_attribute(Slot::Function, promise));
        let builder = Builder::at_start(kernel);
        let is_first = builder.compare(IntPredicate::EQ, linear_index(&builder), builder.i32(0));
        let Some(wait) = barrier(&builder, builder.i32(0)).as_instruction() else {
            continue;
        };
        let first_thread = Builder::before(wait.split_if_else(is_first).0);
        used.into_iter()
            .filter_map(|variable| Some((*variable, variable.initializer()?)))
            .for_each(|(to, value)| set(&first_thread, to, value));
    }
    for variable in variables {
        variable.set_initializer(variable.value_type().undef());
        variable.set_constant(false);
    }
    true
}

fn holds_shared_address(value: Constant<'_>) -> bool {
    variables_in(value.value())
        .iter()
        .any(|target| target.space() == Space::Shared)
}

fn is_table(variable: Variable<'_>) -> bool {
    variable.space() != Space::Shared
        && !variable.name().starts_with("llvm.")
        && variable.initializer().is_some_and(holds_shared_address)
}

fn is_never_written(variable: Variable<'_>) -> bool {
    fn is_only_read(pointer: kpipe_llvm::ir::Value<'_>) -> bool {
        derived(pointer)
            .into_iter()
            .flat_map(|pointer| pointer.users())
            .all(|user| match user.opcode() {
                Some(Opcode::Load | Opcode::GetElementPtr | Opcode::Select | Opcode::Phi) => true,
                Some(Opcode::AddrSpaceCast) => is_only_read(user),
                _ => false,
            })
    }
    variable.is_constant() || is_only_read(variable.value())
}

fn move_to_shared(table: Variable<'_>) {
    let (module, space) = (table.module(), table.space());
    table.set_linkage(Linkage::Internal);
    table.set_externally_initialized(false);
    constant_pointers::relocate(module, space, &[table], Space::Shared);
}

fn set<'m>(builder: &Builder<'m>, variable: Variable<'m>, value: Constant<'m>) {
    if variable.size() <= MOST_STORED_BYTES || holds_shared_address(value) {
        return builder
            .store(value.value(), variable.value())
            .set_alignment(variable.alignment());
    }
    let source = builder
        .module
        .add_variable("first_value", value.ty(), Space::Global);
    source.set_linkage(Linkage::Private);
    source.set_constant(true);
    source.set_initializer(value);
    source.set_alignment(variable.alignment());
    builder.copy(
        variable.value(),
        variable.alignment(),
        source.value(),
        variable.alignment(),
        builder.i64(variable.size() as i64),
    );
}
