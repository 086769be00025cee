//! rdebate as a coding agent's tool.

mod real_agents;
