//! The plain data of a debate: [`Command`]s go in, [`Event`]s come out, and a [`Record`] is their fold.
//!
//! Whatever derives `Serialize` here is part of the journal's format.

mod ability;
mod command;
mod confinement;
mod difference;
mod difference_attacks;
mod event;
mod evidence;
mod files;
mod flag;
mod fold;
mod forecast;
mod function;
mod ids;
mod job;
mod moves;
mod opening;
mod outline;
mod scrutiny;
mod seats;
mod short_example;
mod standing;
mod subject;
mod turn;
mod usage;
mod verdict;

pub use ability::*;
pub use command::*;
pub use confinement::*;
pub use difference::*;
pub use difference_attacks::*;
pub use event::*;
pub use evidence::*;
pub use files::*;
pub use flag::*;
pub use fold::*;
pub use forecast::*;
pub use function::*;
pub use ids::*;
pub use job::*;
pub use moves::*;
pub use opening::*;
pub use scrutiny::*;
pub use seats::*;
pub use subject::*;
pub use turn::*;
pub use usage::*;
pub use verdict::*;
