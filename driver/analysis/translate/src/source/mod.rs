//! A CUDA source's device code, as `passes/llvm/shim/clang_program.cpp` reports it.

mod node;
mod text;

use serde::Deserialize;

pub use self::node::{Cast, Macro, Node, NodeKind};
pub use self::text::{File, Span};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Program {
    pub files: Vec<File>,
    types: Vec<Type>,
    pub records: Vec<Record>,
    pub enums: Vec<Enum>,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub nodes: Vec<Node>,
    pub kernels: Vec<FunctionId>,
}

macro_rules! tables {
    ($($id:ident $table:ident $row:ty,)*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
        pub struct $id(pub usize);

        impl std::ops::Index<$id> for Program {
            type Output = $row;

            fn index(&self, id: $id) -> &$row {
                &self.$table[id.0]
            }
        }
    )*};
}

tables! {
    FileId files File,
    TypeId types Type,
    RecordId records Record,
    EnumId enums Enum,
    VariableId variables Variable,
    FunctionId functions Function,
    NodeId nodes Node,
}

impl Program {
    pub fn aliases(&self) -> impl Iterator<Item = &Named> {
        self.types.iter().filter_map(|ty| ty.alias.as_ref())
    }

    pub fn is_reference(&self, ty: TypeId) -> bool {
        self[ty].kind == TypeKind::Reference
    }

    /// The record that a type is, or is an array of.
    pub fn record_in(&self, ty: TypeId) -> Option<RecordId> {
        match self[ty].kind {
            TypeKind::Record => Some(RecordId(self[ty].of)),
            TypeKind::Array => self.record_in(TypeId(self[ty].of)),
            _ => None,
        }
    }
}

/// What every declaration has.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Named {
    pub name: String,
    /// The namespaces, classes and functions around it, the innermost first.
    pub scopes: Vec<String>,
    /// Whether it comes from the toolkit or from the standard library.
    pub system: bool,
    pub at: Option<Span>,
}

impl Named {
    pub fn qualified(&self) -> String {
        let scopes = self.scopes.iter().rev();
        let parts: Vec<_> = scopes.chain([&self.name]).map(String::as_str).collect();
        parts.join("::")
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Type {
    pub kind: TypeKind,
    /// A number's bytes, or an array's elements.
    pub size: u64,
    /// The number of a record, or that of the type of what is pointed to or repeated.
    pub of: usize,
    pub constant: bool,
    pub volatile: bool,
    pub restrict: bool,
    pub spelling: String,
    /// The typedef or the enumeration by which it is named.
    pub alias: Option<Named>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TypeKind {
    Void,
    Bool,
    Signed,
    Unsigned,
    Float,
    Null,
    Pointer,
    Reference,
    Array,
    Record,
    Function,
    #[default]
    Other,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Record {
    #[serde(flatten)]
    pub named: Named,
    /// A template's, with their brackets.
    pub arguments: String,
    /// 0 for one that is only declared.
    pub size: u64,
    pub align: u64,
    pub union: bool,
    pub lambda: bool,
    /// Whether it has virtual functions or bases.
    pub dynamic: bool,
    pub mutable: bool,
    /// Whether destroying it runs any code.
    pub destructs: bool,
    pub bases: Vec<Base>,
    pub fields: Vec<Field>,
    /// One for each field of a lambda.
    pub captures: Vec<Capture>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Base {
    #[serde(rename = "type")]
    pub ty: TypeId,
    pub offset: u64,
    pub empty: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: TypeId,
    pub offset: u64,
    /// Whether it is a bit-field.
    pub bits: bool,
    pub extents: Vec<Option<NodeId>>,
    pub at: Option<Span>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Capture {
    pub variable: Option<VariableId>,
    pub this: bool,
}

#[derive(Debug, Deserialize)]
pub struct Enum {
    #[serde(flatten)]
    pub named: Named,
    pub members: Vec<Enumerator>,
}

#[derive(Debug, Deserialize)]
pub struct Enumerator {
    #[serde(flatten)]
    pub named: Named,
    pub value: Option<Value>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Variable {
    #[serde(flatten)]
    pub named: Named,
    #[serde(rename = "type")]
    pub ty: TypeId,
    pub automatic: bool,
    /// Whether the source lacks its definition.
    pub external: bool,
    pub shared: bool,
    /// Whether it is marked `__constant__`.
    pub constant: bool,
    pub host_uses: bool,
    /// What an attribute asks for, else 0.
    pub align: u64,
    pub init: Option<NodeId>,
    /// Its first value, for one that is `const` or not automatic.
    pub value: Option<Value>,
    /// An array's sizes as they are written.
    pub extents: Vec<Option<NodeId>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Function {
    #[serde(flatten)]
    pub named: Named,
    /// Its whole name, as messages spell it.
    pub title: String,
    /// A template's, with their brackets.
    pub arguments: String,
    pub operator: Option<String>,
    /// Only a kernel has one.
    pub symbol: Option<String>,
    pub result: TypeId,
    pub parameters: Vec<VariableId>,
    pub variadic: bool,
    pub instance: bool,
    /// Whether it does nothing, or only copies bytes.
    pub trivial: bool,
    pub builtin: bool,
    pub record: Option<RecordId>,
    pub this: Option<TypeId>,
    /// Whether it is virtual.
    pub dispatched: bool,
    pub constructs: bool,
    pub converts: bool,
    pub copies: bool,
    pub initializers: Vec<Initializer>,
    pub body: Option<NodeId>,
}

/// With neither fields nor a base, a constructor delegates.
#[derive(Debug, Deserialize)]
pub struct Initializer {
    /// More than one lead through members without a name.
    pub fields: Vec<usize>,
    pub base: Option<TypeId>,
    pub init: NodeId,
}

/// What clang computed. A part that is `None` is unknown.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Value {
    /// Extended by its sign. A null pointer is 0.
    Int(u64),
    /// The bits of a `double`.
    Float(u64),
    /// The last element also stands for all that are missing.
    Array(Vec<Option<Value>>),
    /// The bases, then the fields.
    Struct(Vec<Option<Value>>),
    Union(usize, Option<Box<Value>>),
}
