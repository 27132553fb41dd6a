//! On the host's side of a CUDA file, reaches each `__managed__` variable through a pointer that the runtime sets.
//!
//! clang knows no such variables, and registers them as the device's alone. The runtime sets the pointers when
//! it loads the module, so the first use asks for that, as in nvcc's code.
//!
//! ```text
//! load i32, ptr @count   =>   %p = call ptr @count.address(); load i32, ptr %p
//! ```

use kpipe_llvm::ir::{
    Builder, Call, Function, IntPredicate, Linkage, Module, Opcode, Space, Variable,
};

use crate::unit::managed::is_managed;

pub fn run(module: Module<'_>) -> bool {
    let mut variables = module.variables();
    variables.retain(|&variable| is_managed(variable));
    if variables.is_empty() {
        return false;
    }
    let handle = null_pointer(module, "kpipe.module", Linkage::Internal);
    for variable in variables {
        reach_through_pointer(variable, handle);
    }
    true
}

fn null_pointer<'m>(module: Module<'m>, name: &str, linkage: Linkage) -> Variable<'m> {
    let ty = module.pointer(Space::Generic);
    let pointer = module.add_variable(name, ty, Space::Generic);
    pointer.set_initializer(ty.zero());
    pointer.set_linkage(linkage);
    pointer
}

fn reach_through_pointer<'m>(variable: Variable<'m>, handle: Variable<'m>) {
    let (module, name) = (variable.module(), variable.name());
    variable.set_name("");
    let getter_type = module.pointer(Space::Generic).function(&[], false);
    let getter = module.add_function(&format!("{name}.address"), getter_type);
    // The file that defines the variable has its pointer and the getter's body.
    let pointer = (!variable.is_declaration()).then(|| {
        let pointer = null_pointer(module, &name, variable.linkage());
        define_getter(getter, pointer, handle);
        pointer
    });
    variable.expand_users();
    for user in variable.users() {
        let Some(at) = user.as_instruction() else {
            continue;
        };
        if at.callee_name() == "__cudaRegisterVar"
            && let (Some(call), Some(pointer)) = (at.as_call(), pointer)
        {
            register(call, pointer, handle);
            continue;
        }
        let builder = match at.op() {
            Opcode::Phi => Builder::at_start(at.function()),
            _ => Builder::before(at),
        };
        let address = builder.call(getter, &[]).value();
        for (index, operand) in (0..).zip(at.operands().collect::<Vec<_>>()) {
            if operand == variable.value() {
                at.set_operand(index, address);
            }
        }
    }
    variable.global().erase();
}

fn define_getter<'m>(getter: Function<'m>, pointer: Variable<'m>, handle: Variable<'m>) {
    let (module, ty) = (getter.module(), pointer.value_type());
    getter.set_linkage(pointer.linkage());
    let builder = Builder::at_end(getter.append_block());
    let known = builder.load(ty, pointer.value()).value();
    let is_unset = builder.compare(IntPredicate::EQ, known, ty.zero().value());
    let address = builder.load(ty, pointer.value());
    builder.ret(Some(address.value()));
    let first_use = Builder::before(address.split_if_else(is_unset).0);
    let binary = first_use.load(ty, handle.value()).value();
    first_use.call_named("__cudaInitModule", module.int(8), &[binary]);
}

/// The two functions differ only in their second parameter.
fn register<'m>(call: Call<'m>, pointer: Variable<'m>, handle: Variable<'m>) {
    Builder::before(call.instruction()).store(call.operand(0), handle.value());
    let module = call.module();
    let managed = module.declare("__cudaRegisterManagedVar", call.function_type());
    call.set_callee(managed.value());
    call.set_operand(1, pointer.value());
}
