//! The weight of each signal. `scripts/fit/worth.py` writes the numbers.
//!
//! They were fitted to half the projects of LogChunks, whose authors (Brandt, Panichella, Zaidman and
//! Beller, MSR 2020) labelled the lines that say why each build failed.

#[rustfmt::skip]
pub const WEIGHTS: [f32; 93] = [
    // These are the line's own cues.
    0.60, // OpensWithError
    1.34, // Error
    1.06, // MentionsFailure
    -0.16, // Warns
    0.65, // FailedRow
    -0.60, // PassedRow
    -0.61, // SkippedRow
    0.60, // Complains
    0.52, // Compares
    -0.70, // Routine
    -0.30, // Informs
    0.29, // ExitsBadly
    -0.20, // ExitsWell
    -0.62, // Command
    -0.40, // CountsFailures
    0.22, // CountsTests
    0.74, // Place
    -1.05, // Frame
    0.09, // Change
    0.92, // Numbered
    // These are its standing.
    0.40, // FirstOfItsWording
    -0.02, // LastOfItsWording
    -0.27, // Commonness
    0.26, // Indented
    0.01, // Length
    -1.17, // NearlyEmpty
    1.59, // Pinned
    -0.60, // HasCounts
    -0.15, // DistanceFromEnd
    0.59, // Position
    2.40, // InFailedStep
    -0.30, // DistanceFromBadExit
    -0.52, // AfterABadExit
    // Each column is one set of neighbours: errors, complaints, comparisons, bad exits, counts of
    // failures, counts of tests, places, changes, passes and skips, and routine.
    0.72, 0.15, 0.26, -0.18, 0.24, 0.35, 0.49, 0.05, -1.01, -0.16, // above, near
    0.46, 0.03, 0.25, -0.07, -0.50, 0.41, 0.35, 0.76, 0.45, 0.50, // above, further
    0.63, 0.70, 0.59, -0.23, -0.99, -0.08, 0.45, -0.22, 0.02, 0.85, // above, furthest
    0.39, 0.18, 0.34, 0.14, 0.00, 0.03, 0.64, -0.09, -0.76, -0.71, // below, near
    1.04, 0.20, 0.02, 1.77, 0.57, -0.19, 0.71, -0.02, 1.05, -0.90, // below, further
    1.09, 0.51, -0.08, 2.09, 0.55, -0.10, 0.60, -0.57, 1.57, -0.24, // below, furthest
];
