//! Statements and expressions, under clang's names.

use serde::Deserialize;

use super::{EnumId, FunctionId, NodeId, Span, TypeId, Value, VariableId};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub kind: NodeKind,
    /// `None` outside the user's files.
    pub at: Option<Span>,
    pub children: Vec<Option<NodeId>>,
    /// Only an expression has one.
    #[serde(rename = "type")]
    pub ty: Option<TypeId>,
    /// Whether it stands for an object, rather than for a value.
    pub place: bool,
    pub value: Option<Value>,
    /// The macro whose expansion is just this node.
    #[serde(rename = "macro")]
    pub expands: Option<Macro>,
    /// An operator, a literal, a label, a loop's pragma, or a template parameter's name.
    pub text: String,
    pub bytes: Option<Vec<u8>>,
    pub cast: Option<Cast>,
    pub implicit: bool,
    pub postfix: bool,
    pub arrow: bool,
    pub zeroes: bool,
    /// A copy that need not be made, braces that change nothing, or `if constexpr`.
    pub elidable: bool,
    /// The bases that a cast passes, the type of `sizeof`, or that in which `+=` computes.
    pub types: Vec<TypeId>,
    pub variable: Option<VariableId>,
    pub function: Option<FunctionId>,
    pub enumeration: Option<EnumId>,
    /// Of a field or of an enumerator.
    pub index: Option<usize>,
    /// The elements that a list leaves out, or how often a loop is unrolled.
    pub filler: Option<NodeId>,
    pub declared: Vec<VariableId>,
}

impl Node {
    pub fn child(&self, index: usize) -> Option<NodeId> {
        self.children.get(index).copied().flatten()
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Macro {
    pub name: String,
    /// `None` for one that takes no brackets.
    pub parameters: Option<Vec<String>>,
    pub system: bool,
    /// Its definition, from the name on.
    pub at: Option<Span>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
pub enum NodeKind {
    AttributedStmt,
    BreakStmt,
    CaseStmt,
    CompoundStmt,
    ContinueStmt,
    CXXForRangeStmt,
    DeclStmt,
    DefaultStmt,
    DoStmt,
    ForStmt,
    GCCAsmStmt,
    GotoStmt,
    IfStmt,
    LabelStmt,
    #[default]
    NullStmt,
    ReturnStmt,
    SwitchStmt,
    WhileStmt,

    ArrayInitLoopExpr,
    ArraySubscriptExpr,
    BinaryOperator,
    CallExpr,
    CharacterLiteral,
    CompoundAssignOperator,
    CompoundLiteralExpr,
    ConditionalOperator,
    ConstantExpr,
    CUDAKernelCallExpr,
    CXXBindTemporaryExpr,
    CXXConstructExpr,
    CXXDefaultArgExpr,
    CXXDefaultInitExpr,
    CXXDeleteExpr,
    CXXMemberCallExpr,
    CXXNewExpr,
    CXXOperatorCallExpr,
    CXXParenListInitExpr,
    CXXRewrittenBinaryOperator,
    CXXScalarValueInitExpr,
    CXXStdInitializerListExpr,
    CXXTemporaryObjectExpr,
    CXXThisExpr,
    DeclRefExpr,
    ExprWithCleanups,
    FloatingLiteral,
    ImplicitCastExpr,
    ImplicitValueInitExpr,
    InitListExpr,
    IntegerLiteral,
    LambdaExpr,
    MaterializeTemporaryExpr,
    MemberExpr,
    OpaqueValueExpr,
    ParenExpr,
    PredefinedExpr,
    PseudoObjectExpr,
    StringLiteral,
    SubstNonTypeTemplateParmExpr,
    UnaryExprOrTypeTraitExpr,
    UnaryOperator,
    UserDefinedLiteral,
    #[serde(untagged)]
    Other(String),
}

#[derive(Debug, PartialEq, Deserialize)]
pub enum Cast {
    ArrayToPointerDecay,
    BaseToDerived,
    #[serde(rename = "BitCast")]
    Pointer,
    ConstructorConversion,
    DerivedToBase,
    FloatingToBoolean,
    FloatingToIntegral,
    #[serde(rename = "FloatingCast")]
    Floating,
    #[serde(rename = "IntegralCast")]
    Integral,
    IntegralToBoolean,
    IntegralToFloating,
    IntegralToPointer,
    #[serde(rename = "LValueToRValue")]
    Load,
    #[serde(rename = "LValueToRValueBitCast")]
    LoadBits,
    NoOp,
    NullToPointer,
    #[serde(rename = "LValueBitCast")]
    Place,
    PointerToBoolean,
    PointerToIntegral,
    ToVoid,
    UncheckedDerivedToBase,
    UserDefinedConversion,
    #[serde(untagged)]
    Other(String),
}
