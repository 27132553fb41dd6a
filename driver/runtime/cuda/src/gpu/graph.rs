//! Graphs of work, and their instances.

use std::collections::{HashMap, HashSet};

use cudarc::driver::sys::CUgraphExecUpdateResult::{self, *};

use super::stream::Work;
use super::user_object::References;
use super::{Gpu, Handle};
use crate::status::{Outcome, Status, valid};

#[derive(Clone)]
pub struct Node {
    pub handle: Handle,
    pub work: Work,
    pub dependencies: Vec<Handle>,
    pub is_enabled: bool,
    /// The node that it is a clone of.
    pub original: Handle,
    /// The addresses of a kernel's arguments, once a program has asked for them.
    pub argument_table: Vec<u64>,
}

#[derive(Clone, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// What an instance was made with.
    pub flags: u64,
    pub references: References,
}

impl Graph {
    pub fn node_mut(&mut self, handle: Handle) -> Outcome<&mut Node> {
        // The node that is wanted is most often the latest.
        let found = self.nodes.iter_mut().rfind(|node| node.handle == handle);
        found.ok_or(Status::INVALID_VALUE)
    }

    /// Each from a node to one that depends on it.
    pub fn edges(&self) -> impl Iterator<Item = (Handle, Handle)> {
        self.nodes
            .iter()
            .flat_map(|node| node.dependencies.iter().map(|&from| (from, node.handle)))
    }

    pub fn leaves(&self) -> Vec<Handle> {
        let needed: HashSet<_> = self.edges().map(|(from, _)| from).collect();
        let handles = self.nodes.iter().map(|node| node.handle);
        handles.filter(|handle| !needed.contains(handle)).collect()
    }

    pub fn add_edge(&mut self, from: Handle, to: Handle) -> Outcome {
        self.node_mut(from)?;
        let dependencies = &mut self.node_mut(to)?.dependencies;
        valid(from != to && !dependencies.contains(&from))?;
        dependencies.push(from);
        Ok(())
    }

    pub fn remove_edge(&mut self, from: Handle, to: Handle) -> Outcome {
        let dependencies = &mut self.node_mut(to)?.dependencies;
        valid(dependencies.contains(&from))?;
        dependencies.retain(|&other| other != from);
        Ok(())
    }

    /// The same nodes, each after those that it depends on. A cycle is an error.
    pub fn sorted(&self) -> Outcome<Self> {
        let (mut sorted, mut done) = (Vec::new(), HashSet::new());
        while sorted.len() < self.nodes.len() {
            let before = sorted.len();
            for node in &self.nodes {
                if node.dependencies.iter().all(|it| done.contains(it)) && done.insert(node.handle)
                {
                    sorted.push(node.clone());
                }
            }
            valid(sorted.len() > before)?;
        }
        Ok(Self {
            nodes: sorted,
            flags: 0,
            references: self.references.clone(),
        })
    }

    /// For a graph that is sorted.
    pub fn work(&self) -> Work {
        let enabled = self.nodes.iter().filter(|node| node.is_enabled);
        Work::Graph {
            steps: enabled.map(|node| node.work.clone()).collect(),
            _kept: self.references.clone(),
        }
    }

    /// A copy whose nodes have handles of their own.
    pub fn duplicate(&self) -> Self {
        let fresh: HashMap<_, _> = self
            .nodes
            .iter()
            .map(|it| (it.handle, Handle::fresh()))
            .collect();
        let mut copy = self.clone();
        for node in &mut copy.nodes {
            node.original = node.handle;
            for handle in node.dependencies.iter_mut().chain([&mut node.handle]) {
                *handle = fresh[handle];
            }
        }
        copy
    }

    /// Each node's dependencies, by their places.
    fn topology(&self) -> Vec<Vec<usize>> {
        let places: HashMap<_, _> = self
            .nodes
            .iter()
            .enumerate()
            .map(|(at, it)| (it.handle, at))
            .collect();
        let of_node = |node: &Node| node.dependencies.iter().map(|it| places[it]).collect();
        self.nodes.iter().map(of_node).collect()
    }

    /// Takes the work of a graph of the same shape, for one that is sorted.
    pub fn update(&mut self, newer: &Self) -> Outcome<CUgraphExecUpdateResult> {
        let newer = newer.sorted()?;
        if self.topology() != newer.topology() {
            return Ok(CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
        }
        let mut pairs = self.nodes.iter().zip(&newer.nodes);
        if pairs.any(|(old, new)| old.work.node_type() != new.work.node_type()) {
            return Ok(CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED);
        }
        for (old, new) in self.nodes.iter_mut().zip(newer.nodes) {
            old.work = new.work;
        }
        self.references = newer.references;
        Ok(CU_GRAPH_EXEC_UPDATE_SUCCESS)
    }
}

impl Gpu {
    pub fn add_node(
        &mut self,
        graph: Handle,
        dependencies: &[Handle],
        work: Work,
    ) -> Outcome<Handle> {
        if let Work::Kernel(launch) = &work {
            self.check_launch(launch)?;
        }
        let graph = self.graphs.get_mut(graph)?;
        for &dependency in dependencies {
            graph.node_mut(dependency)?;
        }
        let handle = Handle::fresh();
        graph.nodes.push(Node {
            handle,
            work,
            dependencies: dependencies.to_vec(),
            is_enabled: true,
            original: Handle::NULL,
            argument_table: Vec::new(),
        });
        Ok(handle)
    }

    pub fn graph_of(&mut self, node: Handle) -> Outcome<&mut Graph> {
        let mut graphs = self.graphs.0.values_mut();
        let found = graphs.find(|graph| graph.nodes.iter().any(|it| it.handle == node));
        found.ok_or(Status::INVALID_VALUE)
    }

    pub fn destroy_node(&mut self, node: Handle) -> Outcome {
        let nodes = &mut self.graph_of(node)?.nodes;
        nodes.retain(|other| other.handle != node);
        for other in nodes {
            other.dependencies.retain(|&dependency| dependency != node);
        }
        Ok(())
    }

    /// Changes a node in its graph or, if one is given, in an instance. Its kind must stay.
    pub fn set_work(&mut self, executable: Option<Handle>, node: Handle, work: Work) -> Outcome {
        if let Work::Kernel(launch) = &work {
            self.check_launch(launch)?;
        }
        let graph = match executable {
            Some(executable) => self.executables.get_mut(executable)?,
            None => self.graph_of(node)?,
        };
        let node = graph.node_mut(node)?;
        valid(node.work.node_type() == work.node_type())?;
        node.work = work;
        Ok(())
    }
}
