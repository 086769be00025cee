//! What a seat can do. Casting and the engine ask this, and never which kind of seat they have.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    /// It works from the text of a prompt, so it gains from being told of mutants, and its tests may need repair.
    pub reads_prompts: bool,
    /// It works in a copy of the repo, and what it leaves there is its move.
    pub has_tools: bool,
    /// Its turns wait for a reply from the user, and it has no rating.
    pub needs_user: bool,
    /// A turn without a move is its own choice, and no sign that the seat is broken.
    pub may_give_up: bool,
    /// It neither proposes nor judges, and it attacks beside the other skeptics, not in the place of one.
    pub only_attacks: bool,
    /// It can rank patches and rule on any attack. Without this, it rules only on attacks of its own kind.
    pub judges_any_work: bool,
    /// It can look for an input on which two patches differ.
    pub separates_patches: bool,
    /// It finds little until there are two patches to tell apart.
    pub needs_two_patches: bool,
    /// A second seat of its kind can be told to propose another patch than the first.
    pub can_be_own_rival: bool,
}

impl Abilities {
    /// Those of a model, and of anything else that answers a prompt with text.
    pub const MODEL: Self = Self {
        reads_prompts: true,
        has_tools: false,
        needs_user: false,
        may_give_up: false,
        only_attacks: false,
        judges_any_work: true,
        separates_patches: true,
        needs_two_patches: false,
        can_be_own_rival: false,
    };

    pub const AGENT: Self = Self { has_tools: true, ..Self::MODEL };

    pub const HUMAN: Self = Self { needs_user: true, may_give_up: true, ..Self::MODEL };
}
