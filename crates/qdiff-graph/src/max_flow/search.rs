//! The residual network, and the two search trees that grow in it from the source and the sink.

use std::collections::VecDeque;

use qdiff_core::{Cancelled, Monitor};

/// Stand in for the arc to the parent, in a root and in a node that has lost its parent.
const TERMINAL: u32 = u32::MAX;
const ORPHAN: u32 = u32::MAX - 1;

/// The steps between two looks at the monitor.
const PATIENCE: u32 = 1 << 16;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Tree {
    #[default]
    Free,
    Source,
    Sink,
}

#[derive(Debug, Clone, Copy, Default)]
struct Node {
    /// What the source can still send here or, if negative, what the sink can still take.
    excess: f32,
    /// The arc to the parent.
    up: u32,
    /// The head of that arc, kept here so that a walk to the root reads only nodes.
    parent: u32,
    /// The distance to the terminal, as it was at time `stamp`.
    depth: u32,
    stamp: u32,
    tree: Tree,
    is_active: bool,
}

#[derive(Debug, Clone, Copy, Default)]
struct Arc {
    head: u32,
    reverse: u32,
    residual: f32,
}

#[derive(Debug, Clone)]
pub(super) struct Search {
    /// Where each node's arcs start.
    offsets: Vec<u32>,
    arcs: Vec<Arc>,
    nodes: Vec<Node>,
    active: VecDeque<u32>,
    orphans: VecDeque<u32>,
    /// The number of augmentations so far.
    time: u32,
}

impl Search {
    /// Also returns the forward arc of each edge.
    pub(super) fn new(n_nodes: usize, edges: &[(u32, u32)]) -> (Self, Vec<u32>) {
        let mut offsets = vec![0; n_nodes + 1];
        for end in edges.iter().flat_map(|&(a, b)| [a, b]) {
            offsets[end as usize] += 1;
        }
        for node in 0..n_nodes {
            offsets[node + 1] += offsets[node];
        }
        // Each node's arcs are filled from the end, which leaves its offset at their start.
        let mut arcs = vec![Arc::default(); 2 * edges.len()];
        let place = |&(a, b): &(u32, u32)| {
            let [forward, backward] = [a, b].map(|tail| {
                offsets[tail as usize] -= 1;
                offsets[tail as usize]
            });
            arcs[forward as usize] = Arc { head: b, reverse: backward, residual: 0.0 };
            arcs[backward as usize] = Arc { head: a, reverse: forward, residual: 0.0 };
            forward
        };
        let forward_arcs = edges.iter().map(place).collect();
        let (nodes, active, orphans) =
            (vec![Node::default(); n_nodes], VecDeque::new(), VecDeque::new());
        (Self { offsets, arcs, nodes, active, orphans, time: 0 }, forward_arcs)
    }

    #[inline]
    pub(super) fn set_excess(&mut self, node: usize, excess: f32) {
        self.nodes[node] = Node { excess, up: TERMINAL, depth: 1, ..Node::default() };
    }

    #[inline]
    pub(super) fn set_capacities(&mut self, arc: u32, (forward, backward): (f32, f32)) {
        let arc = &mut self.arcs[arc as usize];
        arc.residual = forward;
        let reverse = arc.reverse as usize;
        self.arcs[reverse].residual = backward;
    }

    pub(super) fn source_tree(&self) -> impl Iterator<Item = bool> {
        self.nodes.iter().map(|node| node.tree == Tree::Source)
    }

    /// Augments until the trees cannot meet, and returns the flow.
    pub(super) fn run(&mut self, monitor: &Monitor) -> Result<f64, Cancelled> {
        let mut flow = self.fill_short_paths();
        self.active.clear();
        self.time = 0;
        for node in &mut self.nodes {
            if node.excess != 0.0 {
                node.tree = if node.excess > 0.0 { Tree::Source } else { Tree::Sink };
                node.is_active = true;
            }
        }
        let (mut roots, mut steps) = (0..self.nodes.len(), 0u32);
        while let Some(node) = roots.next().or_else(|| Some(self.active.pop_front()? as usize)) {
            while self.nodes[node].is_active {
                let bridge = match self.nodes[node].tree {
                    Tree::Source => self.grow::<true>(node),
                    Tree::Sink => self.grow::<false>(node),
                    Tree::Free => None,
                };
                match bridge {
                    Some(bridge) => flow += f64::from(self.augment(bridge)),
                    None => self.nodes[node].is_active = false,
                }
                if steps.is_multiple_of(PATIENCE) {
                    monitor.advance(0)?;
                }
                steps = steps.wrapping_add(1);
            }
        }
        Ok(flow)
    }

    /// Sends what it can from the source over a single edge to the sink.
    fn fill_short_paths(&mut self) -> f64 {
        let mut flow = 0.0;
        for node in 0..self.nodes.len() {
            let mut excess = self.nodes[node].excess;
            if excess <= 0.0 {
                continue;
            }
            for arc in self.arcs_of(node) {
                let Arc { head, residual, .. } = self.arcs[arc];
                let other = &mut self.nodes[head as usize].excess;
                // Sending nothing costs less than a branch that cannot be predicted.
                let amount = larger(smaller(smaller(excess, residual), -*other), 0.0);
                *other += amount;
                excess -= amount;
                self.send(arc, amount);
                flow += f64::from(amount);
            }
            self.nodes[node].excess = excess;
        }
        flow
    }

    /// Takes free neighbours into the node's tree, until an arc from the source's tree to the
    /// sink's turns up.
    fn grow<const SOURCE: bool>(&mut self, node: usize) -> Option<usize> {
        let Node { tree, stamp, depth, .. } = self.nodes[node];
        for arc in self.arcs_of(node) {
            let Arc { head, reverse, .. } = self.arcs[arc];
            let downstream = if SOURCE { arc } else { reverse as usize };
            let other = &mut self.nodes[head as usize];
            let stays = other.tree == tree && (other.stamp > stamp || other.depth <= depth + 1);
            if stays || self.arcs[downstream].residual == 0.0 {
                continue;
            }
            if other.tree != tree && other.tree != Tree::Free {
                return Some(downstream);
            }
            let was_free = other.tree == Tree::Free;
            *other =
                Node { up: reverse, parent: node as u32, depth: depth + 1, stamp, tree, ..*other };
            if was_free {
                self.activate(head);
            }
        }
        None
    }

    /// Fills the path through `bridge`, and mends the trees.
    fn augment(&mut self, bridge: usize) -> f32 {
        let Arc { head, reverse, residual } = self.arcs[bridge];
        let tail = self.arcs[reverse as usize].head;
        let amount = self.bottleneck::<false>(head, self.bottleneck::<true>(tail, residual));
        self.send(bridge, amount);
        self.send_to_root::<true>(tail, amount);
        self.send_to_root::<false>(head, amount);

        if self.time == u32::MAX {
            self.forget_depths();
        }
        self.time += 1;
        while let Some(orphan) = self.orphans.pop_front() {
            match self.nodes[orphan as usize].tree {
                Tree::Source => self.adopt::<true>(orphan as usize),
                _ => self.adopt::<false>(orphan as usize),
            }
        }
        amount
    }

    fn bottleneck<const SOURCE: bool>(&self, start: u32, mut amount: f32) -> f32 {
        let mut node = &self.nodes[start as usize];
        while node.up != TERMINAL {
            amount = smaller(amount, self.arcs[self.carrier::<SOURCE>(node.up as usize)].residual);
            node = &self.nodes[node.parent as usize];
        }
        smaller(amount, node.excess.abs())
    }

    fn send_to_root<const SOURCE: bool>(&mut self, mut node: u32, amount: f32) {
        loop {
            let Node { up, parent, .. } = self.nodes[node as usize];
            let left = if up == TERMINAL {
                let excess = &mut self.nodes[node as usize].excess;
                *excess += if SOURCE { -amount } else { amount };
                *excess
            } else {
                self.send(self.carrier::<SOURCE>(up as usize), amount)
            };
            if left == 0.0 {
                // Orphans near the root go first, so that those below can find it again.
                self.nodes[node as usize].up = ORPHAN;
                self.orphans.push_front(node);
            }
            if up == TERMINAL {
                return;
            }
            node = parent;
        }
    }

    /// Gives an orphan the parent nearest to its terminal or, failing that, sets it free.
    fn adopt<const SOURCE: bool>(&mut self, orphan: usize) {
        let tree = self.nodes[orphan].tree;
        let (mut best, mut least) = (0, u32::MAX);
        for arc in self.arcs_of(orphan) {
            let head = self.arcs[arc].head as usize;
            if self.nodes[head].tree == tree
                && self.arcs[self.carrier::<SOURCE>(arc)].residual > 0.0
                && let Some(depth) = self.rooted_depth(head)
                && depth < least
            {
                (best, least) = (arc, depth);
            }
        }
        if least < u32::MAX {
            let (node, parent) = (&mut self.nodes[orphan], self.arcs[best].head);
            *node = Node { up: best as u32, parent, depth: least + 1, stamp: self.time, ..*node };
            return;
        }
        self.nodes[orphan].tree = Tree::Free;
        for arc in self.arcs_of(orphan) {
            let head = self.arcs[arc].head;
            let other = &mut self.nodes[head as usize];
            if other.tree != tree {
                continue;
            }
            if other.up < ORPHAN && other.parent as usize == orphan {
                other.up = ORPHAN;
                self.orphans.push_back(head);
            }
            if self.arcs[self.carrier::<SOURCE>(arc)].residual > 0.0 {
                self.activate(head);
            }
        }
    }

    /// The node's distance to its terminal, unless an orphan is in the way. The path is stamped,
    /// so that it is walked once for each augmentation.
    fn rooted_depth(&mut self, start: usize) -> Option<u32> {
        let (mut node, mut steps) = (&self.nodes[start], 0);
        while node.stamp != self.time && node.up < ORPHAN {
            node = &self.nodes[node.parent as usize];
            steps += 1;
        }
        if node.up == ORPHAN {
            return None;
        }
        let (total, mut next) = (node.depth + steps, start);
        for step in 0..=steps {
            let node = &mut self.nodes[next];
            (node.stamp, node.depth) = (self.time, total - step);
            next = node.parent as usize;
        }
        Some(total)
    }

    /// Restarts the clock. Equal depths keep `grow` from moving a node below its own child.
    #[cold]
    fn forget_depths(&mut self) {
        self.time = 0;
        for node in &mut self.nodes {
            (node.stamp, node.depth) = (0, 1);
        }
    }

    /// Of an arc towards the root and its reverse, the one that points the way of the flow.
    fn carrier<const SOURCE: bool>(&self, up: usize) -> usize {
        if SOURCE { self.arcs[up].reverse as usize } else { up }
    }

    /// Returns the capacity that is left.
    fn send(&mut self, arc: usize, amount: f32) -> f32 {
        let reverse = self.arcs[arc].reverse as usize;
        self.arcs[reverse].residual += amount;
        self.arcs[arc].residual -= amount;
        self.arcs[arc].residual
    }

    fn activate(&mut self, node: u32) {
        if !std::mem::replace(&mut self.nodes[node as usize].is_active, true) {
            self.active.push_back(node);
        }
    }

    fn arcs_of(&self, node: usize) -> std::ops::Range<usize> {
        self.offsets[node] as usize..self.offsets[node + 1] as usize
    }
}

// One instruction each, where `f32::min` and `f32::max` must also look for NaN.
fn smaller(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
