//! Expressions, by their kind. A place and its value are the same node in C, so loads leave no trace.

use super::functions::Variant;
use super::{Lowered, Lowerer, refuse, required};
use crate::c::{Expr, Kind, Op, Scalar};
use crate::source::{Cast, Node, NodeId, NodeKind, Span, TypeKind, Value};

/// Macros that mean the same in both languages.
const COMMON_MACROS: &str = "CHAR_BIT DBL_EPSILON DBL_MAX DBL_MIN FLT_EPSILON FLT_MAX FLT_MIN INFINITY INT_MAX \
    INT_MIN LONG_MAX LONG_MIN M_1_PI M_2_PI M_2_SQRTPI M_E M_LN10 M_LN2 M_LOG10E M_LOG2E M_PI M_PI_2 M_PI_4 M_SQRT1_2 \
    M_SQRT2 NAN SHRT_MAX SHRT_MIN UCHAR_MAX UINT_MAX ULONG_MAX USHRT_MAX";

/// Whether clang has added it around what the user wrote.
fn is_wrapper(node: &Node) -> bool {
    use NodeKind::*;
    matches!(
        node.kind,
        ConstantExpr
            | CXXDefaultArgExpr
            | CXXDefaultInitExpr
            | CXXRewrittenBinaryOperator
            | ExprWithCleanups
            | OpaqueValueExpr
            | PredefinedExpr
    )
}

fn place_at(expr: &mut Expr, at: Span) {
    expr.at = Some(at);
    if expr.is_implicit_cast() || expr.op == Op::Temporary {
        place_at(&mut expr.args[0], at);
    }
}

impl<'p> Lowerer<'p> {
    pub(super) fn expr(&mut self, id: NodeId) -> Lowered<Expr> {
        self.expression(id, Variant::Plain)
    }

    /// For a place of which only the value is wanted.
    pub(super) fn loaded(&mut self, id: NodeId) -> Lowered<Expr> {
        self.expression(id, Variant::Loaded)
    }

    pub(super) fn operand(&mut self, node: &Node, index: usize) -> Lowered<Expr> {
        self.expr(required(node.child(index))?)
    }

    /// Where C itself compares an integer or a pointer with zero.
    pub(super) fn condition(&mut self, id: NodeId) -> Lowered<Expr> {
        let node = self.node(id);
        match node.cast {
            Some(Cast::IntegralToBoolean | Cast::PointerToBoolean) => self.operand(node, 0),
            _ => self.expr(id),
        }
    }

    /// Below the nodes that change nothing.
    pub(super) fn unwrapped(&self, id: NodeId) -> &'p Node {
        let node = self.node(id);
        let is_idle = is_wrapper(node) || node.cast == Some(Cast::NoOp) && node.implicit;
        match node.child(0) {
            Some(child) if is_idle => self.unwrapped(child),
            _ => node,
        }
    }

    pub(super) fn expression(&mut self, id: NodeId, variant: Variant) -> Lowered<Expr> {
        let node = self.node(id);
        let lowered = self.at(node, |this| this.by_kind(node, variant));
        let mut expr = lowered.or_else(|refusal| self.folded(node).ok_or(refusal))?;
        if let (Some(Value::Int(bits)), Some(ty)) = (&node.value, expr.ty.scalar()) {
            expr.value = Some(ty.wrap(*bits));
        }
        let is_added = is_wrapper(node)
            || node.kind == NodeKind::ImplicitCastExpr
            || node.kind == NodeKind::MaterializeTemporaryExpr;
        if is_added {
            return Ok(expr);
        }
        let is_common = |used: &str| COMMON_MACROS.split(' ').any(|name| name == used);
        match &node.expands {
            Some(used) if !used.system => expr.expands = Some(id),
            // A constructor that is called without a word has the same tokens.
            Some(used) if node.value.is_some() && is_common(&used.name) => {
                (expr.op, expr.args) = (Op::Word(used.name.clone()), Vec::new());
            }
            _ => {}
        }
        if let Some(at) = node.at.filter(|at| !at.is_in_macro) {
            place_at(&mut expr, at);
        }
        Ok(expr)
    }

    /// The value that clang has computed, if it has.
    pub(super) fn folded(&mut self, node: &Node) -> Option<Expr> {
        let value = node.value.as_ref()?;
        let ty = self.type_of(node).ok()?;
        self.literal(Some(value), &ty).ok()
    }

    fn by_kind(&mut self, node: &'p Node, variant: Variant) -> Lowered<Expr> {
        use NodeKind::*;
        let first = || required(node.child(0));
        if let Some(cast) = &node.cast {
            return self.cast(node, cast, variant);
        }
        match &node.kind {
            _ if is_wrapper(node) => self.expression(first()?, variant),
            PseudoObjectExpr => {
                // It takes in any brackets around `threadIdx.x`.
                let index = self.expr(first()?)?;
                let (ty, is_bare) = (index.ty.clone(), index.at.is_none() || index.at == node.at);
                Ok(if is_bare {
                    index
                } else {
                    Expr::new(Op::Paren, [index], ty)
                })
            }
            ParenExpr => {
                let inner = self.expression(first()?, variant)?;
                let ty = inner.ty.clone();
                Ok(Expr::new(Op::Paren, [inner], ty))
            }
            MaterializeTemporaryExpr | CompoundLiteralExpr => Ok(self.expr(first()?)?.temporary()),
            CXXBindTemporaryExpr => {
                self.check_destructor(required(node.ty)?)?;
                self.expr(first()?)
            }
            IntegerLiteral | FloatingLiteral | CharacterLiteral => self.number(node),
            StringLiteral if node.bytes.is_some() => {
                let bytes = node.bytes.clone().unwrap_or_default();
                Ok(Expr::new(Op::String(bytes), [], self.type_of(node)?))
            }
            SubstNonTypeTemplateParmExpr => self.template_parameter(node),
            UnaryExprOrTypeTraitExpr => self.size_of(node),
            DeclRefExpr => self.reference(node),
            MemberExpr => self.member_access(node),
            CXXThisExpr => match self.frame.this.clone() {
                Some(this) => Ok(this),
                None => refuse("a default member initializer that uses another member"),
            },
            ArraySubscriptExpr => {
                let (mut one, mut other) = (self.operand(node, 0)?, self.operand(node, 1)?);
                let first = self.in_order(vec![&mut one, &mut other]);
                if one.ty.pointee().is_none() {
                    (one, other) = (other, one);
                }
                Ok(one.index(other).after(first))
            }
            UnaryOperator => self.unary(node),
            BinaryOperator | CompoundAssignOperator => self.binary(node),
            ConditionalOperator => self.conditional(node, variant),
            CallExpr | CXXMemberCallExpr | CXXOperatorCallExpr | UserDefinedLiteral => {
                self.call(node, variant)
            }
            CXXConstructExpr | CXXTemporaryObjectExpr => self.construction(node),
            InitListExpr | CXXParenListInitExpr | LambdaExpr => self.list(node),
            ArrayInitLoopExpr => self.array_copy(node),
            CXXStdInitializerListExpr => self.initializer_list(node),
            ImplicitValueInitExpr | CXXScalarValueInitExpr => {
                let ty = self.type_of(node)?;
                self.zero(&ty)
            }
            CUDAKernelCallExpr => refuse("a launch from device code"),
            CXXNewExpr | CXXDeleteExpr => refuse("`new` or `delete`"),
            Other(kind) => refuse(format!("this kind of expression ({kind})")),
            _ => required(None),
        }
    }

    /// A literal keeps its digits.
    fn number(&mut self, node: &Node) -> Lowered<Expr> {
        let ty = self.type_of(node)?;
        let mut number = self.literal(node.value.as_ref(), &ty)?;
        let digits = node.text.replace('\'', "");
        let starts_like_number = digits.starts_with(|c: char| c.is_ascii_digit() || c == '.');
        match node.kind {
            NodeKind::FloatingLiteral if starts_like_number => number.op = Op::Word(digits),
            NodeKind::IntegerLiteral if digits.to_lowercase().starts_with("0x") => {
                let digits = digits.trim_end_matches(['u', 'U', 'l', 'L', 'z', 'Z']);
                number.op = Op::Integer(Some(digits.to_owned()));
            }
            NodeKind::CharacterLiteral
                if node.text.starts_with('\'')
                    && number.value.is_some_and(|code| (0..128).contains(&code)) =>
            {
                number.op = Op::Word(node.text.clone());
            }
            _ => {}
        }
        Ok(number)
    }

    fn size_of(&mut self, node: &Node) -> Lowered<Expr> {
        let measured = *required(node.types.first())?;
        // Its value stands in for any other, whose size OpenCL may choose differently.
        match self.program[measured].kind {
            TypeKind::Signed | TypeKind::Unsigned | TypeKind::Float | TypeKind::Record => {
                let ty = self.shape(measured)?.unqualified();
                required(ty.vars().is_empty().then_some(()))?;
                Ok(Expr::new(Op::SizeOf(ty), [], Scalar::ULong))
            }
            _ => required(None),
        }
    }

    fn reference(&mut self, node: &Node) -> Lowered<Expr> {
        match (node.variable, node.enumeration.zip(node.index)) {
            (Some(variable), _) => self.variable(variable),
            (_, Some((enumeration, index))) => self.enumerator(node, enumeration, index),
            _ if node
                .ty
                .is_some_and(|ty| self.program[ty].kind == TypeKind::Function) =>
            {
                refuse("a pointer to a function")
            }
            _ => refuse("a name of this kind"),
        }
    }

    fn member_access(&mut self, node: &Node) -> Lowered<Expr> {
        let (Some(index), None) = (node.index, node.enumeration) else {
            let first = self.effects_only(required(node.child(0))?)?;
            return Ok(self.reference(node)?.after(first));
        };
        let whole = self.operand(node, 0)?;
        let whole = if node.arrow { whole.deref() } else { whole };
        let is_reference = self.is_reference_field(&whole.ty, index);
        let field = self.field(whole, index)?;
        Ok(if is_reference { field.deref() } else { field })
    }

    /// For an object that is named only to reach a static member.
    pub(super) fn effects_only(&mut self, id: NodeId) -> Lowered<Option<Expr>> {
        let kind = &self.unwrapped(id).kind;
        if matches!(kind, NodeKind::DeclRefExpr | NodeKind::CXXThisExpr) {
            return Ok(None);
        }
        let expr = self.expr(id)?;
        Ok(self.has_effects(&expr).then_some(expr))
    }

    fn conditional(&mut self, node: &Node, variant: Variant) -> Lowered<Expr> {
        let condition = self.condition(required(node.child(0))?)?;
        if let Some(known) = condition.value.filter(|_| self.frame.prunes) {
            return self.expression(
                required(node.child(if known == 0 { 2 } else { 1 }))?,
                variant,
            );
        }
        let then = self.expression(required(node.child(1))?, variant)?;
        let otherwise = self.expression(required(node.child(2))?, variant)?;
        self.unify(&then.ty, &otherwise.ty)?;
        let ty = match then.ty.kind {
            Kind::Void | Kind::Scalar(_) => self.type_of(node)?,
            _ => then.ty.clone(),
        };
        Ok(Expr::new(Op::Conditional, [condition, then, otherwise], ty))
    }
}
