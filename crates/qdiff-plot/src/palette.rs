//! The colours that do not stand for numbers.

use crate::shape::Rgb;

pub(crate) const INK: Rgb = [0x22; 3];
pub(crate) const MISSING: Rgb = [0xcc; 3];
/// A red that is not in viridis.
pub(crate) const BORDER: Rgb = [0xff, 0x33, 0x33];

/// Okabe and Ito's seven, then greedily the colour farthest in CIELAB from all before it, from
/// white and from [`MISSING`]. The distance is the least of those under simulated protanopia and
/// deuteranopia, and half that in normal vision.
#[expect(clippy::unreadable_literal, reason = "colours are read as six digits")]
const CATEGORIES: [u32; 48] = [
    0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0xf0e442, 0x3322aa, 0x443311,
    0x11ee77, 0xee1155, 0x9988ff, 0x552266, 0x881144, 0x446622, 0xaaddaa, 0xaa1199, 0x00ddee,
    0xbb9944, 0x665577, 0xaadd55, 0x1166cc, 0xaa1100, 0xff7788, 0x009911, 0xccaacc, 0x228888,
    0x777755, 0x77bb66, 0x661188, 0x0055dd, 0x88bbaa, 0x004433, 0xcc77cc, 0x88aaff, 0x774433,
    0xbb4433, 0x66cc33, 0xdd1188, 0x77ee99, 0x885566, 0x770011, 0xff8866, 0x991166, 0xcc6666,
    0xeecc77, 0x555599, 0x9966ee,
];

pub(crate) fn category(code: usize) -> Rgb {
    let [_, rgb @ ..] = CATEGORIES[code % CATEGORIES.len()].to_be_bytes();
    rgb
}
