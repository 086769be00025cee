//! `rdebate mcp`: reviews, debates and trials as tools of a coding agent, over the Model Context Protocol.

mod arguments;
mod debates;
mod server;

pub use server::serve;
