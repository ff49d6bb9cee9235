//! The second phase: dividing each community into well-connected parts.
//!
//! The parts, and not the communities, become the nodes of the next level. That lets a part leave
//! its community later, and keeps every community connected.

use rayon::prelude::*;

use super::level::Level;
use crate::{groups::Groups, network::Weight, tally::Tally};

/// Starts with every node alone, and lets each that is still alone at its turn in `order` join the
/// part of its community with which it gains most.
///
/// Communities do not affect one another. So they are refined in parallel, each in tables of its
/// own, which fit in the cache when those of the whole graph would not.
pub(super) fn refine(level: Level<'_, impl Weight>, communities: &Groups, order: &[u32]) -> Groups {
    let members = communities.members(order.iter().copied());
    let mut places = vec![0; order.len()];
    for (place, &node) in (0..).zip(&members.nodes) {
        places[node as usize] = place;
    }
    let founders_of = |community| Refiner::new(level, members.of(community), &places).founders();
    let founders: Vec<u32> = members
        .batches()
        .into_par_iter()
        .flat_map_iter(|batch| batch.flat_map(founders_of))
        .collect();
    Groups::renumber(places.iter().map(|&place| founders[place as usize]).collect())
}

/// The refinement of one community.
///
/// Its members are numbered by their turn, and a part after the member it grew from. One more
/// number stands for everything outside the community.
struct Refiner<'a, W> {
    level: Level<'a, W>,
    nodes: &'a [u32],
    /// The place of every node of the level in a list where `nodes` lie together.
    places: &'a [u32],
    total_mass: f64,
    /// The part of each member.
    labels: Vec<u32>,
    /// The mass of each part. It is infinite, so that joining never pays, once a part is closed.
    masses: Vec<f64>,
    /// The weight between each part that has grown and the rest of the community.
    cuts: Vec<Option<f64>>,
    tally: Tally,
}

impl<'a, W: Weight> Refiner<'a, W> {
    /// The mass of a part that may not be joined. At no penalty, its gain is NaN and loses too.
    const CLOSED: f64 = f64::INFINITY;

    fn new(level: Level<'a, W>, nodes: &'a [u32], places: &'a [u32]) -> Self {
        let masses = nodes.iter().map(|&node| level.masses[node as usize]);
        let masses: Vec<f64> = masses.chain([Self::CLOSED]).collect();
        Self {
            level,
            nodes,
            places,
            total_mass: masses[..nodes.len()].iter().sum(),
            labels: Groups::singletons(masses.len()).labels,
            cuts: vec![None; nodes.len()],
            tally: Tally::new(masses.len()),
            masses,
        }
    }

    /// For each member, the node that its part grew from.
    fn founders(mut self) -> impl Iterator<Item = u32> {
        let nodes = self.nodes;
        for (member, node) in self.level.network.prefetching(nodes).enumerate() {
            if self.cuts[member].is_none() {
                self.visit(member, node);
            }
        }
        self.labels.into_iter().take(nodes.len()).map(|part| nodes[part as usize])
    }

    /// Lets a member that is alone join the part with which it gains most, if there is one.
    ///
    /// Only that part is checked for being well connected. If it is not, it is closed for good and
    /// the member stays alone.
    fn visit(&mut self, member: usize, node: usize) {
        let (mass, labels) = (self.level.masses[node], &self.labels[..]);
        self.tally.add(self.links(node).map(|(other, weight)| (labels[other], weight)));
        self.tally.take(self.nodes.len() as u32);

        let (price, masses) = (self.level.penalty * mass, &self.masses[..]);
        let (mut target, mut best, mut own_cut) = (member, 0.0, 0.0);
        self.tally.drain(|part, link| {
            own_cut += link;
            let gain = link - price * masses[part as usize];
            target = std::hint::select_unpredictable(gain > best, part as usize, target);
            best = if gain > best { gain } else { best };
        });
        if target == member || !self.is_well_connected(mass, own_cut) {
            return;
        }

        let target_mass = self.masses[target];
        let target_cut = self.cuts[target].unwrap_or_else(|| self.cut_alone(target));
        if !self.is_well_connected(target_mass, target_cut) {
            self.masses[target] = Self::CLOSED;
            return;
        }
        let link = best + price * target_mass;
        self.cuts[target] = Some(target_cut + own_cut - 2.0 * link);
        self.masses[target] += mass;
        self.labels[member] = target as u32;
    }

    /// Whether a part does no worse within its community than it would alone.
    fn is_well_connected(&self, mass: f64, cut: f64) -> bool {
        cut >= self.level.penalty * mass * (self.total_mass - mass)
    }

    /// The weight between one member and all the others.
    fn cut_alone(&self, member: usize) -> f64 {
        let links = self.links(self.nodes[member] as usize);
        links.filter(|link| link.0 < self.nodes.len()).map(|link| link.1).sum()
    }

    /// One node's edges as `(member, weight)` pairs.
    fn links(&self, node: usize) -> impl Iterator<Item = (usize, f64)> + use<'a, W> {
        let (first, outside) = (self.places[self.nodes[0] as usize], self.nodes.len());
        let member = move |place: u32| outside.min(place.wrapping_sub(first) as usize);
        let links = self.level.network.links(node, self.places);
        links.map(move |(place, weight)| (member(place), weight))
    }
}
