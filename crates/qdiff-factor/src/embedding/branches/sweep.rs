//! Finding tips and forks by taking in the points from the farthest to the nearest.
//!
//! Seen from a root, the points beyond some distance fall into separate arms. As the distance
//! shrinks, an arm appears at each tip, and arms join at each fork.

use qdiff_core::random::Generator;
use rand::RngExt as _;

use super::skeleton::Skeleton;

/// Takes in the points, starting an arm at each, and joining it to the arms that it touches. `join`
/// is told the point and its distance from the root. Returns the one arm that is left.
fn sweep<A>(
    skeleton: &Skeleton,
    root: usize,
    start: impl Fn(usize) -> A,
    mut join: impl FnMut(A, A, (usize, f64)) -> A,
) -> Option<A> {
    let n = skeleton.n_points();
    let (mut parents, mut arms) = (vec![None; n], (0..n).map(|_| None).collect::<Vec<_>>());
    for (point, distance) in skeleton.inward(root) {
        let mut arm = start(point);
        parents[point] = Some(point);
        for mut other in skeleton.neighbors(point) {
            // The newest point heads its arm, so every point on the way up can be linked to it.
            while let Some(parent) = parents[other].filter(|_| other != point) {
                parents[other] = Some(point);
                if let Some(met) = arms[other].take() {
                    arm = join(met, arm, (point, distance));
                }
                other = parent;
            }
        }
        arms[point] = Some(arm);
    }
    arms[root].take()
}

/// The point, and its distance from the root, at which an arm first held enough points to count.
type Tip = (usize, f64);

/// The ends of the arms that hold `min_points` and then last for `min_length`, the farthest last.
fn tips_from(skeleton: &Skeleton, root: usize, min_points: usize, min_length: f64) -> Vec<usize> {
    let mut tips = Vec::new();
    let join = |a: (usize, Option<Tip>), b: (usize, Option<Tip>), here: Tip| {
        let (size, tip) = (a.0 + b.0, a.1.or(b.1));
        let (Some(a), Some(b)) = (a.1, b.1) else {
            return (size, tip.or((size >= min_points).then_some(here)));
        };
        let (longer, shorter) = if a.1 >= b.1 { (a, b) } else { (b, a) };
        if shorter.1 - here.1 >= min_length {
            tips.push(shorter.0);
        }
        (size, Some(longer))
    };
    let farthest = sweep(skeleton, root, |_| (1, None), join).and_then(|whole| whole.1);
    tips.push(farthest.map_or(root, |tip| tip.0));
    tips
}

/// The ends of all branches. A shape without forks has two.
pub(super) fn tips(skeleton: &Skeleton, min_points: usize, min_length: f64) -> Vec<usize> {
    // Whatever is farthest from anywhere is an end.
    let farthest = |from| tips_from(skeleton, from, min_points, f64::INFINITY)[0];
    let root = farthest(farthest(0));
    let mut tips = tips_from(skeleton, root, min_points, min_length);
    tips.push(root);
    tips
}

/// For each point, a code of its branch, or `None` where the views from the tips disagree.
///
/// A branch divides the tips into those on its one side and those on its other, and that does not
/// depend on the root. Near a fork it does, as arms are seen to join a little before they do.
pub(super) fn branch_codes(
    skeleton: &Skeleton,
    tips: &[usize],
    random: &mut Generator,
) -> Vec<Option<u64>> {
    // A set of tips is coded as the exclusive or of their keys.
    let mut keys = vec![0u64; skeleton.n_points()];
    for &tip in tips {
        keys[tip] = random.random();
    }
    let all = keys.iter().fold(0, |all, key| all ^ key);
    let view = |&root: &usize| {
        let mut codes = vec![None; keys.len()];
        let mut close = |(beyond, points): &mut (u64, Vec<usize>)| {
            points.drain(..).for_each(|point| codes[point] = Some((*beyond).min(*beyond ^ all)));
        };
        let start = |point| (if point == root { 0 } else { keys[point] }, vec![point]);
        let join = |mut a: (u64, Vec<usize>), mut b: (u64, Vec<usize>), _| {
            if a.0 != 0 && b.0 != 0 {
                close(&mut a);
                close(&mut b);
            }
            a.1.append(&mut b.1);
            (a.0 ^ b.0, a.1)
        };
        if let Some(mut last) = sweep(skeleton, root, start, join) {
            close(&mut last);
        }
        codes
    };
    let agree = |a: Vec<_>, b: Vec<_>| {
        a.into_iter().zip(b).map(|(a, b)| if a == b { a } else { None }).collect()
    };
    tips.iter().map(view).reduce(agree).unwrap_or_default()
}
