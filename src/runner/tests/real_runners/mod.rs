//! Runs of tools that a fresh machine lacks. `.ci/install-runners` installs them.

mod compiled;
mod django;
mod javascript;
mod php;
mod python;
mod ruby;
mod workspaces;
