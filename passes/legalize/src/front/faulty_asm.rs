//! Reports an asm statement that clang found fault with, in a function that might never have been needed.
//!
//! nvcc checks only the statements that it generates code for, so the error costs only the kernels that reach it.
//!
//! ```text
//! asm "// kpipe.faulty-asm invalid operand number in inline asm string"   =>   error
//! ```

use kpipe_llvm::clang::FAULTY_ASM;
use kpipe_llvm::ir::Module;

use crate::asm::Statement;
use crate::support::finding::{Code, Finding};

pub fn run(module: Module<'_>) -> bool {
    for statement in Statement::among(module.instructions()) {
        if let Some(error) = statement.template().strip_prefix(FAULTY_ASM) {
            let at = statement.call.instruction();
            Finding::refusal(at, Code::SourceError, error.replace("$$", "$")).report("");
        }
    }
    false
}
