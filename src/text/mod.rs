//! Turns bytes into the lines that a reader would see, and answers questions about them.
//!
//! All of it is pure: nothing here does I/O, or reads the clock or the environment.

pub mod bytes;
pub mod document;
pub mod encoding;
pub mod glob;
pub mod keywords;
pub mod markdown;
pub mod mask;
mod o200k;
pub mod pattern;
pub mod screen;
pub mod secret_files;
pub mod shape;
pub mod tokens;
pub mod words;
