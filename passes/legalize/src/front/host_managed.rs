//! On the host's side of a CUDA file, reaches each `__managed__` variable through a pointer that the runtime sets.
//!
//! clang knows no such variables, and registers them as the device's alone.
//!
//! ```text
//! load i32, ptr @count   =>   %p = load ptr, ptr @count; load i32, ptr %p
//! ```

use kpipe_llvm::ir::{Builder, Call, Function, Linkage, Module, Opcode, Space, Variable};

use crate::unit::managed::is_managed;

pub fn run(module: Module<'_>) -> bool {
    let mut variables = module.variables();
    variables.retain(|&variable| is_managed(variable));
    for &variable in &variables {
        reach_through_pointer(variable);
    }
    let ends = module.function("__cudaRegisterFatBinaryEnd");
    let ends = ends.filter(|_| !variables.is_empty());
    for end in ends.into_iter().flat_map(Function::calls) {
        // The pointers are set when the module is loaded, which would otherwise wait for its first launch.
        if let Some(next) = end.next() {
            Builder::before(next).call_named("__cudaInitModule", module.int(8), &end.args());
        }
    }
    !variables.is_empty()
}

fn reach_through_pointer(variable: Variable<'_>) {
    let (module, name) = (variable.module(), variable.name());
    let ty = module.pointer(Space::Generic);
    variable.set_name("");
    let pointer = module.add_variable(&name, ty, Space::Generic);
    if !variable.is_declaration() {
        pointer.set_initializer(ty.zero());
        // clang keeps even an external variable's stand-in to its file, unless files are linked.
        pointer.set_linkage(if variable.is_local() {
            Linkage::Internal
        } else {
            variable.linkage()
        });
    }
    variable.expand_users();
    for user in variable.users() {
        let Some(at) = user.as_instruction() else {
            continue;
        };
        if let Some(call) = at
            .as_call()
            .filter(|_| at.callee_name() == "__cudaRegisterVar")
        {
            register(call, pointer);
            continue;
        }
        let builder = match at.op() {
            Opcode::Phi => Builder::at_start(at.function()),
            _ => Builder::before(at),
        };
        let address = builder.load(ty, pointer.value()).value();
        for (index, operand) in (0..).zip(at.operands().collect::<Vec<_>>()) {
            if operand == variable.value() {
                at.set_operand(index, address);
            }
        }
    }
    variable.global().erase();
}

/// The two functions differ only in their second parameter.
fn register<'m>(call: Call<'m>, pointer: Variable<'m>) {
    let module = call.module();
    let managed = module.declare("__cudaRegisterManagedVar", call.function_type());
    call.set_callee(managed.value());
    call.set_operand(1, pointer.value());
}
