//! A large change as a tree of functions, and the work on each.

use serde::{Deserialize, Serialize};

use super::{Patch, Record, Status, Trial};

/// One function of a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub name: String,
    pub path: String,
    pub signature: String,
    pub description: String,
    /// The names of its children.
    pub calls: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Work {
    /// Makes a file at the node's path that holds the function alone.
    pub code: Patch,
    pub own_tests: Vec<Patch>,
    pub critics_tests: Vec<Patch>,
    pub attempts: u32,
    /// The last attempt's first failure, or else its pass.
    pub trial: Option<Trial>,
}

impl Work {
    /// Whether its code has met its tests without failing one.
    pub fn is_done(&self) -> bool {
        !self.code.is_empty() && self.trial.as_ref().is_some_and(|trial| trial.status == Status::Passed)
    }

    pub fn source(&self) -> Option<String> {
        Some(String::from_utf8_lossy(&self.code.files.values().next()?.after.as_ref()?.bytes).into_owned())
    }
}

impl Record {
    pub fn node(&self, name: &str) -> Option<&Node> {
        self.tree.iter().find(|node| node.name == name)
    }

    pub fn is_done(&self, node: &str) -> bool {
        self.work.get(node).is_some_and(Work::is_done)
    }

    /// Each node once, below its first parent, with its depth.
    pub fn outline(&self) -> Vec<(usize, &Node)> {
        let is_root = |node: &&Node| self.tree.iter().all(|other| !other.calls.contains(&node.name));
        let mut waiting: Vec<_> = self.tree.iter().rev().filter(is_root).map(|root| (0, root)).collect();
        let mut rows: Vec<(usize, &Node)> = Vec::new();
        while let Some((depth, node)) = waiting.pop() {
            if rows.iter().all(|(_, shown)| shown.name != node.name) {
                rows.push((depth, node));
                waiting
                    .extend(node.calls.iter().rev().filter_map(|name| Some((depth + 1, self.node(name)?))));
            }
        }
        rows
    }

    /// Sound functions that a revision leaves as they were are kept, unless the whole was tried and fell.
    pub(super) fn plant(&mut self, nodes: Vec<Node>) {
        let was_whole = self.tree.iter().all(|node| self.is_done(&node.name));
        let old = std::mem::replace(&mut self.tree, nodes);
        let is_kept = |name: &str| self.tree.iter().any(|node| node.name == name && old.contains(node));
        self.work.retain(|name, work| !was_whole && work.is_done() && is_kept(name));
    }
}
