//! The widths that a plan can be tried at, the narrowest first.

/// The filters of a lone stage; and of two stages, with the channels between them.
pub(super) const WIDTHS: [(usize, [usize; 3]); 13] = [
    (8, [8, 8, 16]),
    (16, [16, 8, 32]),
    (24, [16, 16, 32]),
    (32, [16, 16, 48]),
    (48, [32, 16, 64]),
    (64, [32, 16, 96]),
    (80, [32, 16, 128]),
    (96, [32, 32, 128]),
    (128, [48, 32, 192]),
    (192, [64, 32, 320]),
    (256, [64, 32, 640]),
    (384, [64, 32, 1024]),
    (512, [64, 32, 1536]),
];
pub(super) const WIDEST: usize = WIDTHS.len() - 1;
pub(super) const SEARCH_WIDTH: usize = 7;
