//! The syntax tree that `kpipe ast` prints.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    /// The file of every node that names no other.
    pub source: String,
    /// Each comes before its children, and is at the index that is its `id`.
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Node {
    pub id: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<usize>,
    /// clang's name for it, such as `BinaryOperator`.
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// A kernel's name in IR.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operator: Option<String>,
    /// What the operator computes with, on how many `lanes`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<Element>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lanes: Option<u32>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub ty: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address_space: Option<AddressSpace>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub points_to: Option<AddressSpace>,
    /// The node that a name or a call refers to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declaration: Option<usize>,
    /// Whether it was made from a template, whose bytes it shares.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub instance: bool,
    /// The macro whose body it comes from.
    #[serde(rename = "macro", skip_serializing_if = "Option::is_none")]
    pub macro_body: Option<String>,
    /// The macro to which it was given as an argument.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub macro_argument: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub line: u32,
    pub column: u32,
    /// Byte offsets into the file as saved. `end` is one past the last byte.
    pub start: u32,
    pub end: u32,
}

macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum $name { $(#[serde(rename = $word)] $variant,)* }

        impl $name {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }
    };
}

words!(Role {
    Kernel "kernel",
    DeviceFunction "device_function",
    HostFunction "host_function",
    Launch "launch",
    Builtin "builtin",
    Index "index",
});

words!(Element {
    F16 "f16",
    Bf16 "bf16",
    F32 "f32",
    F64 "f64",
    Integer "integer",
});

words!(
    /// In the source language's words: OpenCL's `local` is CUDA's `shared`.
    AddressSpace {
        Global "global",
        Local "local",
        Shared "shared",
        Constant "constant",
        Private "private",
        Generic "generic",
    }
);

impl Node {
    pub fn is_function(&self) -> bool {
        matches!(
            self.role,
            Some(Role::Kernel | Role::DeviceFunction | Role::HostFunction)
        )
    }
}

impl Tree {
    /// The ids of each node's children.
    pub fn children(&self) -> Vec<Vec<usize>> {
        let mut children = vec![Vec::new(); self.nodes.len()];
        for node in &self.nodes {
            node.parent
                .into_iter()
                .for_each(|parent| children[parent].push(node.id));
        }
        children
    }

    pub fn kernels(&self) -> impl Iterator<Item = &Node> {
        self.nodes
            .iter()
            .filter(|node| node.role == Some(Role::Kernel))
    }

    /// Keeps `roots`, all that they refer to directly or not, and the scopes around those.
    pub fn narrowed(self, mut roots: Vec<usize>) -> Self {
        let (children, mut kept) = (self.children(), vec![false; self.nodes.len()]);
        while let Some(id) = roots.pop() {
            if !std::mem::replace(&mut kept[id], true) {
                roots.extend(
                    children[id]
                        .iter()
                        .copied()
                        .chain(self.nodes[id].declaration),
                );
            }
        }
        for node in self.nodes.iter().rev() {
            if let Some(parent) = node.parent {
                kept[parent] |= kept[node.id];
            }
        }
        let mut new_ids = vec![None; kept.len()];
        let mut nodes: Vec<_> = self
            .nodes
            .into_iter()
            .filter(|node| kept[node.id])
            .collect();
        for (id, node) in nodes.iter_mut().enumerate() {
            new_ids[std::mem::replace(&mut node.id, id)] = Some(id);
        }
        for link in nodes
            .iter_mut()
            .flat_map(|node| [&mut node.parent, &mut node.declaration])
        {
            *link = link.and_then(|old| new_ids[old]);
        }
        Self {
            source: self.source,
            nodes,
        }
    }
}
