//! Gives each thread its own copy of a `thread_local` variable, or of one in the local space.
//!
//! The back end would make one copy for all. Each kernel keeps the copy on its stack, and other functions
//! find it through a table in shared memory.
//!
//! ```text
//! @count = thread_local global i32 11   =>   %count = alloca i32; store i32 11, ptr %count
//! ```

use std::collections::HashMap;

use kpipe_llvm::ir::{Builder, Function, Linkage, Module, Space, Type, Value, Variable};

use crate::support::finding::{Code, Finding, named};
use crate::support::reach::References;
use crate::support::thread::{MOST_THREADS, linear_index};

pub fn run<'m>(module: Module<'m>) -> bool {
    let is_per_thread =
        |variable: &Variable<'_>| variable.is_thread_local() || variable.space() == Space::Local;
    let mut variables: Vec<_> = module
        .variables()
        .into_iter()
        .filter(is_per_thread)
        .filter(|v| !v.is_declaration())
        .collect();
    if variables.is_empty() {
        return false;
    }
    let mut changed = false;
    for intrinsic in module
        .functions()
        .into_iter()
        .filter(|f| f.name().starts_with("llvm.threadlocal.address"))
    {
        intrinsic
            .calls()
            .into_iter()
            .for_each(|call| call.replace(call.args()[0]));
        intrinsic.erase();
        changed = true;
    }
    variables.retain(|variable| {
        variable.expand_users();
        variable.drop_dead_users();
        let is_only_in_code = variable
            .users()
            .iter()
            .all(|user| user.as_instruction().is_some());
        if !is_only_in_code {
            let body = format!(
                "an initializer holds the address of `{}`, of which each thread has its own",
                named(variable.global())
            );
            Finding::refusal(variable.global(), Code::Initializer, body)
                .report("take the address in the kernel");
        }
        is_only_in_code
    });
    if variables.is_empty() {
        return changed;
    }

    // One frame holds them all, so that one table serves.
    let frame = module.structure(
        &variables
            .iter()
            .map(|variable| padded(*variable))
            .collect::<Vec<_>>(),
    );
    let references = References::default();
    let reaches = |kernel: &Function<'m>| {
        variables
            .iter()
            .any(|v| references.closure(&[kernel.global()]).contains(&v.global()))
    };
    let kernels: Vec<_> = module.kernels().into_iter().filter(reaches).collect();
    let users = variables
        .iter()
        .flat_map(|variable| variable.users())
        .filter_map(Value::as_instruction)
        .collect::<Vec<_>>();
    let table = users
        .iter()
        .any(|user| !user.function().is_kernel())
        .then(|| add_table(module));

    let mut addresses = HashMap::new();
    for function in kernels
        .into_iter()
        .chain(users.iter().map(|user| user.function()))
    {
        addresses
            .entry(function)
            .or_insert_with(|| enter(function, frame, &variables, table));
    }
    for user in users {
        for (index, operand) in (0..).zip(user.operands()) {
            if let Some(position) = variables
                .iter()
                .position(|variable| variable.value() == operand)
            {
                user.set_operand(index, addresses[&user.function()][position]);
            }
        }
    }
    variables.into_iter().for_each(|variable| variable.erase());
    true
}

/// Room for the variable, in a type that has its alignment.
fn padded(variable: Variable<'_>) -> Type<'_> {
    let align = variable.alignment();
    variable
        .module()
        .int(8)
        .vector(align)
        .array(variable.size().div_ceil(align.into()))
}

fn add_table(module: Module<'_>) -> Variable<'_> {
    let table = module.add_variable(
        "thread_frames",
        module.pointer(Space::Generic).array(MOST_THREADS),
        Space::Shared,
    );
    table.set_linkage(Linkage::Internal);
    table.set_initializer(table.value_type().undef());
    table
}

/// Finds the frame at the start of `function`, or makes it if that is a kernel. Gives each variable's address.
fn enter<'m>(
    function: Function<'m>,
    frame: Type<'m>,
    variables: &[Variable<'m>],
    table: Option<Variable<'m>>,
) -> Vec<Value<'m>> {
    let builder = Builder::at_start(function);
    let pointer = builder.module.pointer(Space::Generic);
    let entry = table
        .map(|table| builder.element_address(pointer, table.value(), &[linear_index(&builder)]));
    let base = match entry {
        Some(entry) if !function.is_kernel() => builder.load(pointer, entry).value(),
        _ => builder.slot(frame, 1),
    };
    if let Some(entry) = entry.filter(|_| function.is_kernel()) {
        builder.store(base, entry);
    }
    let address = |(index, variable): (i64, &Variable<'m>)| {
        let address = builder.element_address(frame, base, &[builder.i32(0), builder.i32(index)]);
        if let Some(first) = variable.initializer().filter(|_| function.is_kernel()) {
            builder.store(first.value(), address);
        }
        builder.to_space(address, variable.space())
    };
    (0..).zip(variables).map(address).collect()
}
