//! Finds kernels that count on more than OpenCL promises about which threads wait for each other.

use std::collections::HashSet;

use crate::c::{Caveat, Expr, Module, Op, Stmt, StmtKind};
use crate::source::Span;

pub fn is_barrier(expr: &Expr, module: &Module) -> bool {
    match &expr.op {
        Op::Builtin(name) => name == "barrier" || name.starts_with("cuda_syncthreads"),
        Op::Call { function, .. } => module.functions[*function].has_barrier,
        _ => false,
    }
}

/// For `v[i] += v[i + 16]` on volatile memory, which is how a warp that runs in step adds up without a barrier.
pub fn lockstep(target: &Expr, value: &Expr) -> Option<Caveat> {
    let array = |it: &Expr| match it
        .args
        .first()
        .filter(|_| it.op == Op::Index && it.ty.is_volatile)
    {
        Some(decayed) if decayed.op == Op::Decay => Some(decayed.args[0].op.clone()),
        pointer => pointer.map(|it| it.op.clone()),
    };
    let written = array(target)?;
    value.any(&|part| array(part).as_ref() == Some(&written)).then_some(Caveat {
        message: "this may count on a warp's threads running in step, which OpenCL doesn't promise",
        help: "put `__syncwarp()` or `__syncthreads()` between the steps",
        at: None,
    })
}

/// CUDA's barriers don't wait for threads that have returned, and OpenCL's do.
pub fn early_return(body: &Stmt, module: &Module) -> Option<Caveat> {
    let mut search = Search {
        module,
        varying: HashSet::new(),
        returned: None,
    };
    while search.spread(body) {}
    search.finds_barrier(body, false).then(|| Caveat {
        message: "some threads of a block may return here, while the others go on to a barrier",
        help: "CUDA allows that, and OpenCL leaves it undefined: have every thread reach the barrier",
        at: search.returned.flatten(),
    })
}

struct Search<'m> {
    module: &'m Module,
    /// The locals that depend on the thread's index.
    varying: HashSet<usize>,
    returned: Option<Option<Span>>,
}

impl Search<'_> {
    fn varies(&self, expr: &Expr) -> bool {
        expr.any(&|part| match &part.op {
            Op::Local(number) => self.varying.contains(number),
            Op::Builtin(name) => name == "get_local_id",
            Op::Call { function, .. } => {
                let mut found = false;
                self.module.functions[*function].body.walk_exprs(&mut |it| {
                    found |= matches!(&it.op, Op::Builtin(name) if name == "get_local_id");
                });
                found
            }
            _ => false,
        })
    }

    /// Gives whether it found more that varies.
    fn spread(&mut self, body: &Stmt) -> bool {
        let known = self.varying.len();
        body.walk(&mut |stmt| {
            if let StmtKind::Declare(locals) = &stmt.kind {
                for (number, init) in locals {
                    if init.as_ref().is_some_and(|init| self.varies(init)) {
                        self.varying.insert(*number);
                    }
                }
            }
        });
        body.walk_exprs(&mut |expr| {
            if let (Op::Assign(_), [target, value]) = (&expr.op, &expr.args[..])
                && let Op::Local(number) = target.root().op
                && self.varies(value)
                && target.is_place()
                && !target.any(&|part| part.op == Op::Decay)
            {
                self.varying.insert(number);
            }
        });
        self.varying.len() > known
    }

    fn finds_barrier(&mut self, stmt: &Stmt, is_divergent: bool) -> bool {
        let (exprs, stmts) = stmt.parts();
        let waits = |expr: &&Expr| expr.any(&|part| is_barrier(part, self.module));
        if self.returned.is_some() && exprs.iter().any(waits) {
            return true;
        }
        if is_divergent && matches!(stmt.kind, StmtKind::Return(_)) {
            self.returned.get_or_insert(stmt.at);
        }
        let is_divergent = is_divergent || exprs.iter().any(|expr| self.varies(expr));
        let mut search = || stmts.iter().any(|it| self.finds_barrier(it, is_divergent));
        search() || matches!(stmt.kind, StmtKind::Loop(_)) && search()
    }
}
