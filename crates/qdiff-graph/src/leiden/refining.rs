//! The second phase: dividing each community into well-connected parts.
//!
//! The parts, and not the communities, become the nodes of the next level. That lets a part leave
//! its community later, and keeps every community connected.

use super::level::Level;
use crate::{network::Weight, partition::Groups, tally::Tally};

/// A part of a community, numbered after the node it grew from.
#[derive(Clone, Copy)]
struct Part {
    mass: f64,
    community: u32,
    /// Whether other nodes have joined the first.
    has_grown: bool,
    /// Whether the part is well connected to the rest of its community, and so may be joined.
    is_open: bool,
}

/// Starts with every node alone, and lets each that is still alone at its turn join the part of
/// its community with which it gains most.
pub(super) fn refine(level: Level<'_, impl Weight>, communities: &Groups, order: &[u32]) -> Groups {
    let Level { network, masses, penalty } = level;
    let community_masses = communities.sum(masses.iter().copied());
    let is_well_connected = |part: &Part, cut: f64| {
        cut >= penalty * part.mass * (community_masses[part.community as usize] - part.mass)
    };

    let mut labels = Groups::singletons(masses.len()).labels;
    // The first phase has left each node no worse off than alone, which is to be well connected.
    let alone = |(&mass, &community)| Part { mass, community, has_grown: false, is_open: true };
    let mut parts: Vec<Part> = masses.iter().zip(&communities.labels).map(alone).collect();
    // The weight between each grown part and the rest of its community.
    let mut cuts = vec![0.0; masses.len()];
    let mut tally = Tally::new(masses.len());

    for node in order.iter().map(|&node| node as usize) {
        let own = parts[node];
        if own.has_grown {
            continue;
        }
        tally.add(network.links(node, &labels));
        let price = penalty * own.mass;
        let (mut target, mut best, mut own_cut) = (node, 0.0, 0.0);
        tally.drain(|candidate, link| {
            let part = &parts[candidate as usize];
            let is_kin = part.community == own.community;
            own_cut += link * f64::from(is_kin);
            let gain = (link - price * part.mass) * f64::from(is_kin & part.is_open);
            target = std::hint::select_unpredictable(gain > best, candidate as usize, target);
            best = if gain > best { gain } else { best };
        });
        if target == node || !is_well_connected(&own, own_cut) {
            continue;
        }

        let part = &mut parts[target];
        if !part.has_grown {
            cuts[target] = network.split_strength(target, &communities.labels).0;
        }
        let link = best + price * part.mass;
        cuts[target] += own_cut - 2.0 * link;
        part.mass += own.mass;
        part.has_grown = true;
        part.is_open = is_well_connected(part, cuts[target]);
        labels[node] = target as u32;
    }
    Groups::renumber(labels)
}
