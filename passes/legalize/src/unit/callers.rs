//! Gives what was inlined from a system header the line of the user's call, which is where a fault is looked for.
//!
//! ```text
//! <system>/math.h:900, inlined at k.cu:4   =>   k.cu:4
//! ```

use kpipe_llvm::ir::Module;

use crate::support::finding::SYSTEM_FILE_PREFIX;
use crate::support::rewrite::mend_each;

pub fn run(module: Module<'_>) -> bool {
    mend_each(module, |at| {
        let depth = at.places().len();
        at.blame_caller(SYSTEM_FILE_PREFIX);
        at.places().len() != depth
    })
}
