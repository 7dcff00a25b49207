//! How likely each line is to explain a failure.
//!
//! A line's score is a weighted sum of its own cues, of how rare it is and where it stands, and of the
//! cues of the lines around it. `scripts/fit/worth.py` fits the weights to logs that people labelled.

mod cues;
mod weights;

use rustc_hash::FxHashMap;

use self::cues::{Cue, Cues};
use self::weights::WEIGHTS;
use super::Piece;

/// What is known of one piece.
pub struct Worth {
    /// This is its share of the chance that the explanation has. All the shares sum to one.
    pub chance: f32,
    /// It is labelled as an error, and is the first that is worded so.
    pub is_new_error: bool,
}

/// What the weights after those of the cues are for.
#[derive(Clone, Copy)]
enum Standing {
    FirstOfItsWording = Cue::Numbered as isize + 1,
    LastOfItsWording,
    Commonness,
    Indented,
    Length,
    NearlyEmpty,
    Pinned,
    HasCounts,
    DistanceFromEnd,
    Position,
    /// The next exit status is a bad one, and no other command starts before it.
    InFailedStep,
    DistanceFromBadExit,
    AfterABadExit,
}

/// Lines with any cue of one of these sets give weight to the lines around them.
const NEIGHBOURS: &[&[Cue]] = &[
    &[Cue::Error, Cue::FailedRow],
    &[Cue::MentionsFailure, Cue::Complains],
    &[Cue::Compares, Cue::Numbered],
    &[Cue::ExitsBadly],
    &[Cue::CountsFailures],
    &[Cue::CountsTests],
    &[Cue::Place],
    &[Cue::Change],
    &[Cue::PassedRow, Cue::SkippedRow],
    &[Cue::Routine, Cue::Warns, Cue::Informs],
];
/// That weight fades by one of these factors with each line, so it reaches about 2, 15 and 70 lines.
const FADINGS: [f32; 3] = [0.6, 0.93, 0.985];
const SPREAD: [f32; 5] = [0.15, 0.2, 0.3, 0.2, 0.15];
/// Fading stops here. Much smaller numbers are slow to multiply.
const FAINTEST: f32 = 1e-6;

/// The lines that differ only in their numbers.
struct Wording {
    cues: Cues,
    first: usize,
    last: usize,
    lines: usize,
    /// The logarithm of that number.
    commonness: f32,
    /// The weight that each of its lines gives to those around it, for each set of [`NEIGHBOURS`].
    strengths: [f32; NEIGHBOURS.len()],
}

impl Wording {
    fn starting_at(at: usize, line: &str) -> Self {
        let strengths = [0.0; NEIGHBOURS.len()];
        Self { cues: Cues::of(line), first: at, last: at, lines: 0, commonness: 0.0, strengths }
    }

    /// What stands all over the output says little about one place in it.
    fn weigh(&mut self) {
        self.commonness = (self.lines as f32).ln();
        let strength = (self.lines as f32).sqrt().recip();
        self.strengths =
            std::array::from_fn(|set| f32::from(self.cues.has_any(NEIGHBOURS[set])) * strength);
    }
}

/// Takes a piece's position, a signal, and the values of that signal and of those after it.
trait Add: FnMut(usize, usize, &[f32]) {}
impl<F: FnMut(usize, usize, &[f32])> Add for F {}

pub fn of(pieces: &[Piece]) -> Vec<Worth> {
    let (wordings, wording_of) = wordings(pieces);
    let lines = Vec::from_iter(wording_of.iter().map(|&nth| &wordings[nth]));
    let mut scores = vec![0.0; pieces.len()];
    let mut add = |at: usize, first: usize, values: &[f32]| scores[at] += weighed(first, values);
    add_own_signals(pieces, &lines, &mut add);
    add_steps(&lines, &mut add);
    add_neighbours(&lines, &mut add);

    let chances = chances(&scores);
    let worth = |(at, line): (usize, &&Wording)| Worth {
        chance: chances[at],
        is_new_error: line.first == at
            && line.cues.has_any(&[Cue::Error, Cue::FailedRow, Cue::ExitsBadly]),
    };
    lines.iter().enumerate().map(worth).collect()
}

/// The weighted sum of the signals from `first` on. Four sums side by side are far quicker than one.
#[inline(always)]
fn weighed(first: usize, values: &[f32]) -> f32 {
    let (values, last_values) = values.as_chunks::<4>();
    let (weights, last_weights) = WEIGHTS[first..].split_at(values.len() * 4);
    let mut sums = [0.0; 4];
    for (values, weights) in values.iter().zip(weights.as_chunks::<4>().0) {
        sums = std::array::from_fn(|lane| sums[lane] + values[lane] * weights[lane]);
    }
    let last = last_values.iter().zip(last_weights).map(|(value, weight)| value * weight);
    sums.into_iter().chain(last).sum()
}

/// Turns scores into shares. Each line passes some of its own to its neighbours, as an explanation is a
/// passage and reads badly with holes in it.
fn chances(scores: &[f32]) -> Vec<f32> {
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    let odds = Vec::from_iter(scores.iter().map(|score| (score - best).exp()));
    let total: f32 = odds.iter().sum();
    let spread = |at: usize| {
        let around =
            (0..SPREAD.len()).map(|nth| odds.get((at + nth).wrapping_sub(SPREAD.len() / 2)));
        around.zip(SPREAD).map(|(odds, share)| odds.map_or(0.0, |odds| odds * share)).sum::<f32>()
    };
    (0..scores.len()).map(|at| spread(at) / total).collect()
}

/// Returns each wording once, and for each piece the position of its own.
fn wordings(pieces: &[Piece]) -> (Vec<Wording>, Vec<usize>) {
    let mut wordings: Vec<Wording> = Vec::new();
    let mut known = FxHashMap::default();
    let mut wording_of = Vec::with_capacity(pieces.len());
    for (at, piece) in pieces.iter().enumerate() {
        let nth = *known.entry(cues::wording(&piece.text)).or_insert(wordings.len());
        if nth == wordings.len() {
            wordings.push(Wording::starting_at(at, &piece.text));
        }
        wordings[nth].last = at;
        wordings[nth].lines += 1;
        wording_of.push(nth);
    }
    wordings.iter_mut().for_each(Wording::weigh);
    (wordings, wording_of)
}

fn add_own_signals(pieces: &[Piece], lines: &[&Wording], add: &mut impl Add) {
    for (at, (piece, line)) in pieces.iter().zip(lines).enumerate() {
        for cue in line.cues.positions() {
            add(at, cue, &[1.0]);
        }
        let length = piece.text.trim_ascii().len();
        for (standing, value) in [
            (Standing::FirstOfItsWording, f32::from(line.first == at)),
            (Standing::LastOfItsWording, f32::from(line.last == at)),
            (Standing::Commonness, line.commonness),
            (Standing::Indented, f32::from(piece.text.starts_with([' ', '\t']))),
            (Standing::Length, (1.0 + length as f32).ln()),
            (Standing::NearlyEmpty, f32::from(length < "word".len() || piece.lines == 0)),
            (Standing::Pinned, f32::from(piece.pinned)),
            (
                Standing::HasCounts,
                f32::from(piece.text.ends_with(']') && piece.text.contains(" [+")),
            ),
            (Standing::DistanceFromEnd, distance(pieces.len() - at)),
            (Standing::Position, at as f32 / pieces.len() as f32),
        ] {
            add(at, standing as usize, &[value]);
        }
    }
}

/// A difference of a few lines counts for little, near or far.
fn distance(lines: usize) -> f32 {
    (1.0 + lines as f32 / 10.0).ln()
}

fn add_steps(lines: &[&Wording], add: &mut impl Add) {
    let first_bad_exit = lines.iter().position(|line| line.cues.has(Cue::ExitsBadly));
    // Output that tells of no status ends in that of the command itself.
    let mut bad_exit = first_bad_exit.is_none().then_some(lines.len());
    for (at, line) in lines.iter().enumerate().rev() {
        if line.cues.has(Cue::ExitsBadly) {
            bad_exit = Some(at);
        } else if line.cues.has(Cue::ExitsWell) {
            bad_exit = None;
        }
        if let Some(exit) = bad_exit {
            add(at, Standing::InFailedStep as usize, &[1.0]);
            add(at, Standing::DistanceFromBadExit as usize, &[distance(exit - at)]);
        }
        if line.cues.has(Cue::Command) {
            bad_exit = None;
        }
        add(
            at,
            Standing::AfterABadExit as usize,
            &[f32::from(first_bad_exit.is_some_and(|it| it < at))],
        );
    }
}

/// Each set of cues has six signals: for what lies above the line and then for what lies below it,
/// one for each fading.
fn add_neighbours(lines: &[&Wording], add: &mut impl Add) {
    const ON_A_SIDE: usize = FADINGS.len() * NEIGHBOURS.len();
    let first_signal = Standing::AfterABadExit as usize + 1;
    for (side, is_from_above) in [true, false].into_iter().enumerate() {
        let mut weights = [[FAINTEST; NEIGHBOURS.len()]; FADINGS.len()];
        for nth in 0..lines.len() {
            let at = if is_from_above { nth } else { lines.len() - 1 - nth };
            let all = weights.as_flattened();
            let values: [f32; ON_A_SIDE] = std::array::from_fn(|nth| all[nth] / (1.0 + all[nth]));
            add(at, first_signal + side * ON_A_SIDE, &values);
            for (weights, fading) in weights.iter_mut().zip(FADINGS) {
                for (weight, strength) in weights.iter_mut().zip(lines[at].strengths) {
                    *weight = (*weight * fading + strength).max(FAINTEST);
                }
            }
        }
    }
}
