//! The first phase: moving single nodes to the community that suits them best.

use qdiff_core::{Cancelled, Monitor};

use super::level::Level;
use crate::{groups::Groups, network::Weight, tally::Tally};

/// A gain must exceed this share of the terms it was computed from. That is far above their
/// rounding error, which could otherwise send a node back and forth for ever.
const MIN_RELATIVE_GAIN: f64 = 1e-11;

/// Bounds the time on graphs where each move enables just one more. Later phases carry on.
const MAX_SWEEPS: usize = 100;

/// A sweep that brings only this share of the gain so far is moving borders node by node. That can
/// go on for dozens of sweeps, where the next level would move them part by part.
const CREEPING_SHARE: f64 = 0.05;

/// Cutting the creep short can cost 0.002 of modularity, which is negligible only where there is
/// plenty. So this share of the total weight must have been gained first.
const AMPLE_GAIN: f64 = 1.0 / 3.0;

/// Leads do not follow the masses of communities, which decide much where structure is weak. So
/// once moves worth this share of the total weight have died down, every node is visited again.
const REVIEW_GAIN: f64 = 1e-3;

/// The lead of a node that must be visited.
const DUE: f32 = -1.0;

/// About how many recent visits decide whether the next tries a shortcut.
const MAX_STREAK: i32 = 16;

/// Moves nodes between `communities`, and returns the gain. If that is 0, no move gains anything.
pub(super) fn move_nodes(
    level: Level<'_, impl Weight>,
    communities: &mut Groups,
    order: &[u32],
    monitor: &Monitor,
) -> Result<f64, Cancelled> {
    let mut mover = Mover::new(level, communities);
    let (mut gain, mut gain_at_review) = (0.0, 0.0);
    for _ in 0..MAX_SWEEPS {
        monitor.advance(0)?;
        let swept = mover.sweep(order);
        gain += swept;
        if gain >= AMPLE_GAIN * level.total_weight && swept <= CREEPING_SHARE * gain {
            break;
        }
        if swept == 0.0 {
            if gain - gain_at_review <= REVIEW_GAIN * level.total_weight {
                break;
            }
            gain_at_review = gain;
            mover.leads.fill(DUE);
        }
    }
    *communities = Groups::renumber(mover.labels);
    Ok(gain)
}

struct Mover<'a, W> {
    level: Level<'a, W>,
    total_mass: f64,
    /// The community of each node.
    labels: Vec<u32>,
    /// How far each node's community leads the next best, less what its neighbours' moves since
    /// may have cost it. A node is due a visit when this is negative.
    leads: Vec<f32>,
    /// The mass of each community.
    masses: Vec<f64>,
    /// The number of nodes in each community.
    sizes: Vec<usize>,
    /// The communities without nodes.
    vacant: Vec<u32>,
    tally: Tally,
    /// Positive while most recent visits found the node's community beyond challenge.
    streak: i32,
}

impl<'a, W: Weight> Mover<'a, W> {
    fn new(level: Level<'a, W>, communities: &Groups) -> Self {
        let n_nodes = level.network.n_nodes();
        let (mut masses, mut sizes) =
            (communities.sum(level.masses.iter().copied()), communities.sizes());
        masses.resize(n_nodes, 0.0);
        sizes.resize(n_nodes, 0);
        Self {
            level,
            total_mass: masses.iter().sum(),
            labels: communities.labels.clone(),
            leads: vec![DUE; n_nodes],
            masses,
            sizes,
            vacant: (communities.count as u32..n_nodes as u32).rev().collect(),
            tally: Tally::new(n_nodes),
            streak: 0,
        }
    }

    fn sweep(&mut self, order: &[u32]) -> f64 {
        let mut gain = 0.0;
        for &node in order {
            if self.leads[node as usize] < 0.0 {
                gain += self.visit(node as usize);
            }
        }
        gain
    }

    /// Moves a node to its best community, and returns the gain.
    fn visit(&mut self, node: usize) -> f64 {
        let Level { network, masses, penalty, .. } = self.level;
        let home = self.labels[node];
        let price = penalty * masses[node];
        let home_cost = price * (self.masses[home as usize] - masses[node]);

        // No rival can score more than all the weight that leaves home. That bound is much cheaper
        // than a tally, but only worth trying while it keeps deciding.
        if self.streak > 0 {
            let (inside, outside) = network.split_strength(node, &self.labels);
            let lead = inside - home_cost - outside;
            if lead > 0.0 {
                self.leads[node] = lead as f32;
                self.record(true);
                return 0.0;
            }
        }

        self.tally.add(network.links(node, &self.labels));
        let home_link = self.tally.take(home);
        let stay = home_link - home_cost;
        // Standing alone is always open to a node, and scores 0.
        let (mut target, mut best, mut second) = (Groups::NONE, 0.0, 0.0);
        let mut outside = 0.0;
        let community_masses = &self.masses[..];
        self.tally.drain(|community, link| {
            let score = link - price * community_masses[community as usize];
            outside += link;
            let is_best = score > best;
            target = std::hint::select_unpredictable(is_best, community, target);
            let lower = if score < best { score } else { best };
            second = if lower > second { lower } else { second };
            best = if is_best { score } else { best };
        });
        self.record(stay > outside);

        let gain = best - stay;
        if gain <= MIN_RELATIVE_GAIN * (best + home_link + price * self.total_mass) {
            self.leads[node] = (-gain).max(0.0) as f32;
            return 0.0;
        }
        self.leads[node] = (best - stay.max(second)) as f32;
        self.relocate(node, target);
        gain
    }

    fn record(&mut self, was_beyond_challenge: bool) {
        let step = if was_beyond_challenge { 1 } else { -1 };
        self.streak = (self.streak + step).clamp(-MAX_STREAK, MAX_STREAK);
    }

    /// Moves a node to `target`, or to a community of its own if that is [`Groups::NONE`].
    fn relocate(&mut self, node: usize, mut target: u32) {
        let (home, mass) = (self.labels[node], self.level.masses[node]);
        self.sizes[home as usize] -= 1;
        self.masses[home as usize] -= mass;
        if self.sizes[home as usize] == 0 {
            self.masses[home as usize] = 0.0;
            self.vacant.push(home);
        }
        if target == Groups::NONE {
            target = self.vacant.pop().expect("n - 1 nodes cannot fill n communities");
        }
        self.sizes[target as usize] += 1;
        self.masses[target as usize] += mass;
        self.labels[node] = target;

        // A neighbour left behind loses the edge from its community and sees a rival gain it.
        let (labels, leads) = (&self.labels[..], &mut self.leads[..]);
        for (neighbor, weight) in self.level.network.neighbors(node) {
            let label = labels[neighbor];
            let loss = 1 + i32::from(label == home) - 2 * i32::from(label == target);
            leads[neighbor] -= loss as f32 * weight as f32;
        }
    }
}
