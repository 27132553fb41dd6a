//! OpenCL C's expressions. Every conversion is a node; the printer leaves out those that C makes anyway.

use super::{Kind, Scalar, Type};
use crate::source::{EnumId, NodeId, Span, VariableId};
use crate::spaces::Var;

#[derive(Clone, Debug)]
pub struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
    pub ty: Type,
    /// An integer's value, if it is known.
    pub value: Option<i128>,
    /// Where the user wrote just this.
    pub at: Option<Span>,
    /// The node whose macro expands to just this.
    pub expands: Option<NodeId>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// With its digits, if the user wrote them. A null pointer is one too.
    Integer(Option<String>),
    /// A floating-point literal, or one of OpenCL's macros.
    Word(String),
    String(Vec<u8>),
    SizeOf(Type),
    Local(usize),
    Constant(VariableId),
    Enumerator(EnumId, usize),
    Paren,
    /// An object that holds a copy of its argument. It gets a variable only if it needs an address.
    Temporary,
    Cast {
        is_implicit: bool,
    },
    Unary(&'static str),
    /// `++` or `--`.
    Step {
        operator: &'static str,
        is_postfix: bool,
    },
    Binary(&'static str),
    /// `<<` or `>>` as in CUDA, until `lower::shifts` has chosen how to say it.
    Shift(&'static str),
    /// `=`, `+=` and so on.
    Assign(&'static str),
    Comma,
    Conditional,
    Address,
    /// From an array to its first element's address.
    Decay,
    Deref,
    Index,
    Field(String),
    /// Gives a space for each of the function's `interface`.
    Call {
        function: usize,
        spaces: Vec<Var>,
    },
    /// One of OpenCL's functions, or a helper. Each `$` stands for the space of the next pointer among its arguments.
    Builtin(String),
    /// The parts of an array, a struct or a vector. An array's missing elements are zero.
    List,
    /// The one part of a union's list.
    Designated(String),
}

/// OpenCL's functions whose `size_t` is CUDA's `unsigned`.
pub const INDICES: [&str; 4] = [
    "get_local_id",
    "get_group_id",
    "get_local_size",
    "get_num_groups",
];

impl Expr {
    pub fn new(op: Op, args: impl Into<Vec<Expr>>, ty: impl Into<Type>) -> Self {
        Self {
            op,
            args: args.into(),
            ty: ty.into(),
            value: None,
            at: None,
            expands: None,
        }
    }

    pub fn integer(value: i128, ty: impl Into<Type>) -> Self {
        Self {
            value: Some(value),
            ..Self::new(Op::Integer(None), [], ty)
        }
    }

    pub fn int(value: i128) -> Self {
        Self::integer(value, Scalar::Int)
    }

    pub fn builtin(name: &str, args: impl Into<Vec<Expr>>, ty: impl Into<Type>) -> Self {
        Self::new(Op::Builtin(name.to_owned()), args, ty)
    }

    pub fn cast(self, ty: impl Into<Type>, is_implicit: bool) -> Self {
        Self::new(Op::Cast { is_implicit }, [self], ty)
    }

    pub fn assign(self, value: Expr) -> Self {
        let ty = self.ty.clone();
        Self::new(Op::Assign("="), [self, value], ty)
    }

    pub fn temporary(self) -> Self {
        let ty = self.ty.clone();
        Self::new(Op::Temporary, [self], ty)
    }

    /// Evaluates `first`, in order, before it.
    pub fn after(self, first: impl IntoIterator<Item = Expr>) -> Self {
        let steps = |step: Expr| {
            if step.op == Op::Comma && step.expands.is_none() {
                step.args
            } else {
                vec![step]
            }
        };
        let mut args: Vec<_> = first.into_iter().flat_map(steps).collect();
        if args.is_empty() {
            return self;
        }
        let ty = self.ty.clone();
        args.push(self);
        Self::new(Op::Comma, args, ty)
    }

    /// Does nothing.
    pub fn nothing() -> Self {
        Self::int(0).cast(Kind::Void, false)
    }

    pub fn deref(mut self) -> Self {
        if self.op == Op::Address {
            return self.args.remove(0);
        }
        let ty = self.pointee();
        Self::new(Op::Deref, [self], ty)
    }

    pub fn index(self, index: Expr) -> Self {
        let ty = self.pointee();
        Self::new(Op::Index, [self, index], ty)
    }

    fn pointee(&self) -> Type {
        let pointee = self.ty.pointee().map(|(pointee, _)| pointee.clone());
        pointee.unwrap_or(Kind::Void.into())
    }

    /// Converts a number as CUDA does.
    pub fn convert(mut self, to: impl Into<Type>, is_implicit: bool) -> Self {
        let ty = to.into().unqualified();
        let (from, Some(to)) = (self.ty.scalar(), ty.scalar()) else {
            return self;
        };
        if from == Some(to) {
            self
        } else if to == Scalar::UInt
            && self.is_implicit_cast()
            && self.args[0].is_index()
            && from == Some(Scalar::Int)
        {
            // clang's builtins give an `int` on the way.
            self.args.remove(0).cast(ty, is_implicit)
        } else if to == Scalar::Bool {
            let zero = match from {
                Some(from) => Self::int(0).convert(from.promoted(), true),
                None => Self::integer(0, self.ty.clone()),
            };
            Self::new(Op::Binary("!="), [self, zero], ty)
        } else if from.is_some_and(Scalar::is_float) && !to.is_float() && to.size() >= 4 {
            // A GPU saturates, where a cast in OpenCL gives anything.
            Self::builtin(&format!("convert_{}_sat", to.name()), [self], ty)
        } else {
            self.cast(ty, is_implicit)
        }
    }

    pub fn is_index(&self) -> bool {
        matches!(&self.op, Op::Builtin(name) if INDICES.contains(&name.as_str()))
    }

    pub fn is_implicit_cast(&self) -> bool {
        self.op == Op::Cast { is_implicit: true }
    }

    pub fn without_parens(&self) -> &Expr {
        match self.op {
            Op::Paren => self.args[0].without_parens(),
            _ => self,
        }
    }

    /// Calls `visit` for itself and all below, parents first.
    pub fn walk<'e>(&'e self, visit: &mut dyn FnMut(&'e Expr)) {
        visit(self);
        self.args.iter().for_each(|arg| arg.walk(visit));
    }

    pub fn any(&self, test: &dyn Fn(&Expr) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.any(test))
    }

    /// The whole object that a place is a part of.
    pub fn root(&self) -> &Expr {
        match self.op {
            Op::Paren | Op::Field(_) => self.args[0].root(),
            Op::Index if self.args[0].op == Op::Decay => self.args[0].args[0].root(),
            _ => self,
        }
    }

    /// Whether C can assign to it, or take its address.
    pub fn is_place(&self) -> bool {
        matches!(
            self.root().op,
            Op::Local(_) | Op::Constant(_) | Op::Deref | Op::Index | Op::String(_)
        )
    }

    pub fn is_zero(&self) -> bool {
        match self.op {
            Op::Integer(_) => self.value == Some(0),
            Op::List | Op::Designated(_) | Op::Cast { .. } => self.args.iter().all(Expr::is_zero),
            _ => false,
        }
    }
}
